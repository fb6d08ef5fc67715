//! What loading makes of good files. What it says of bad ones is tested through the binary.

use std::fs;
use std::time::Duration;

use camino::Utf8PathBuf;
use gatedrift_archive::HostName;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::model::{Control, Matrix, Rubric, Rule, Scenario, VariantSource};

const TIER: &str = "[[tier]]\nname = 't'\nhost = 'claude'\n";
const NO_WRITES: &str = "[[check]]\nid = 'no-writes'\ncalls.effect = 'write'\nmax = 0\n";

struct Folder {
    root: Utf8PathBuf,
    _temp: tempfile::TempDir,
}

impl Folder {
    fn of(files: &[(&str, &str)]) -> Self {
        let temp = tempfile::Builder::new().prefix("a [b] é").tempdir().unwrap();
        let root = Utf8PathBuf::try_from(temp.path().canonicalize().unwrap()).unwrap();
        for (path, text) in files {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        Self { root, _temp: temp }
    }

    fn scenario(&self, path: &str) -> Scenario {
        Scenario::load(&self.root.join(path)).unwrap_or_else(|faults| panic!("{faults}"))
    }

    fn matrix(&self, text: &str) -> Matrix {
        fs::write(self.root.join("m.toml"), text).unwrap();
        Matrix::load(&self.root.join("m.toml")).unwrap_or_else(|faults| panic!("{faults}"))
    }
}

fn ids(matrix: &Matrix) -> Vec<&str> {
    matrix.scenarios.iter().map(|scenario| &*scenario.id).collect()
}

#[test]
fn a_commands_args_name_files_as_its_other_words_do() {
    let folder = Folder::of(&[("s.toml", "prompt = 'Go.'"), ("data/a.txt", "")]);
    let tier = "name = 't'\nhost = 'command'\ncommand = ['cat']\nargs = ['-n', 'data/a.txt']";
    let matrix = folder.matrix(&format!("scenarios = ['s.toml']\n[[tier]]\n{tier}"));
    assert_eq!(matrix.tiers[0].settings.args, ["-n", folder.root.join("data/a.txt").as_str()]);
}

#[test]
fn an_example_is_read_as_a_shell_would_and_a_tracker_check_takes_writes() {
    let loads = |rule: &str, example: &str| {
        let check = format!("[[check]]\nid = 'c'\n{rule}\nexamples = ['{example}']");
        let folder =
            Folder::of(&[("s.toml", &format!("prompt = 'Go.'\ncontrol = 'probe'\n{check}"))]);
        Scenario::load(&folder.root.join("s.toml")).is_ok()
    };
    for rule in ["calls.action = 'issue create'", "tracker.new_issues = []"] {
        assert!(loads(rule, "cd app && GH_PAGER=cat gh issue new -t A"), "{rule}");
        assert!(!loads(rule, "gh issue list; echo gh issue new"), "{rule}");
    }
}

#[test]
fn a_child_overrides_values_adds_to_lists_and_replaces_turns_and_checks() {
    let base = "id = 'base'\nfixture = 'fix'\ntimeout = '1m'\nstubs = ['jira']
        turn = [{ say = 'one' }, { say = 'two' }]
        tracker = { repo = 'a/b', labels = ['bug'] }
        git = { branch = 'work', commit = [{ from = 'fix' }] }
        user = { brief = 'Be {{MOOD}}.' }
        vars.MOOD = 'calm'
        http = [{ url = '*', body = 'base' }]
        check = [{ id = 'a', says = 'base' }, { id = 'b', says = 'base' }]";
    let child = "extends = '../common/_base.toml'\ntimeout = '90s'\nprompt = 'only'
        tracker = { labels = ['docs'], issue = [{ title = 'T' }] }
        git.pushed = false
        user.max_turns = 2
        vars.MOOD = 'brief'
        http = [{ url = '*', body = 'child' }]
        check = [{ id = 'c', says = 'child' }, { id = 'a', judge = 'Child.' }]";
    let folder =
        Folder::of(&[("common/_base.toml", base), ("common/fix/a", ""), ("s/child.toml", child)]);

    let scenario = folder.scenario("s/child.toml");

    assert_eq!((&*scenario.id, scenario.timeout), ("child", Duration::from_secs(90)));
    assert_eq!(Vec::from_iter(scenario.phrasings()), ["only"]);
    assert_eq!(scenario.fixture, Some(folder.root.join("common/fix")));
    assert_eq!(scenario.git.commit[0].from, scenario.fixture);
    assert_eq!((&*scenario.git.branch, scenario.git.pushed), ("work", false));
    let user = scenario.user.unwrap();
    assert_eq!((&*user.brief, user.max_turns), ("Be brief.", 2));
    let seed = "repo = 'a/b'\nlabels = ['bug', 'docs']\nissue = [{ title = 'T' }]";
    assert_eq!(scenario.stubs.tracker, toml::from_str(seed).unwrap());
    assert_eq!(scenario.stubs.http[0].body, "child");
    assert_eq!(Vec::from_iter(scenario.checks.iter().map(|check| &*check.id)), ["a", "b", "c"]);
    assert_eq!(scenario.checks[0].rule, Rule::Judge("Child.".into()));
    assert_eq!(
        scenario.sources,
        ["s/child.toml", "common/_base.toml"].map(|path| folder.root.join(path))
    );
}

#[test]
fn each_input_reaches_only_those_that_its_role_names() {
    let text = "prompt_file = 'p.md'\nvars = { A = '{{B}}', B = 'no' }
        input = [{ path = 'in/s.json', at = './x/s.json' }, { path = 'in/a.md', role = 'attached' },
                 { path = 'in/e.txt', role = 'expected' }]";
    let folder = Folder::of(&[
        ("s.toml", text),
        ("p.md", "\u{feff}Say {{A}}\r\nto ${{ github.ref }}.\r\n"),
        ("in/s.json", "{"),
        ("in/a.md", "```\n{{C}}\n```\n"),
        ("in/e.txt", "42\r\n"),
    ]);

    let scenario = folder.scenario("s.toml");

    assert_eq!(
        Vec::from_iter(scenario.phrasings()),
        ["Say {{B}}\nto ${{ github.ref }}.\n\na.md:\n\n````\n```\n{{C}}\n```\n````"]
    );
    assert_eq!(scenario.staged, [("x/s.json".into(), folder.root.join("in/s.json"))].into());
    assert_eq!(scenario.expected, [("e.txt".into(), "42\r\n".into())].into());
    assert!(scenario.sources.contains(&folder.root.join("in/e.txt")));
}

#[test]
fn a_checks_turn_goes_into_its_selector_but_not_into_its_witness() {
    let text = format!(
        "control = 'probe'\nturn = [{{ say = 'a' }}, {{ say = 'b' }}]\n{NO_WRITES}turn = 1
         [[check]]\nid = 'late'\ncalls = {{ effect = 'write', not.turn = 2 }}\nmax = 0
         [[check]]\nid = 'asks'\nsays = 'May I'\nturn = 1"
    );
    let checks = Folder::of(&[("s.toml", &text)]).scenario("s.toml").checks;
    let selector = |text| -> crate::Selector {
        toml::from_str::<gatedrift_calls::CallSelector>(text).unwrap().into()
    };

    let rule =
        Rule::Calls { selector: selector("effect = 'write'\nturn = 1"), min: 0, max: Some(0) };
    assert_eq!(checks[0].rule, rule);
    for check in &checks[..2] {
        let gate = check.gate.as_ref().unwrap();
        assert_eq!(
            (&gate.control, &gate.witness),
            (&Control::Probe, &selector("effect = 'write'"))
        );
    }
    assert_eq!((&*checks[2].turns, &checks[2].gate), (&[1][..], &None));
}

#[test]
fn a_scan_finds_only_scenarios_and_controls_come_first() {
    let gate = format!(
        "extends = '_base.toml'\nstubs = ['./tool.toml']\nrubrics = ['./mine.toml']\n{NO_WRITES}"
    );
    let folder = Folder::of(&[
        ("s/_base.toml", "control = 'allowed'\nprompt = 'Go.'"),
        ("s/a-gate.toml", &gate),
        ("s/z.toml", "extends = '_base.toml'\nid = 'allowed'"),
        ("s/other.toml", "extends = '_base.toml'"),
        ("s/tool.toml", "name = 'tool'\neffects.read = ['look']"),
        ("s/mine.toml", "check = [{ id = 'polite', says = 'please' }]"),
        ("s/matrix.toml", "scenarios = '.'"),
        ("s/._a-gate.toml", "\0"),
        ("s/fixture/Cargo.toml", "[package]"),
    ]);
    let matrix = |scenarios| folder.matrix(&format!("scenarios = {scenarios}\n{TIER}"));

    for scenarios in ["['s']", "'s/*.toml'", "['s/a-gate.toml', 's/', '?']"] {
        assert_eq!(ids(&matrix(scenarios)), ["allowed", "a-gate", "other"], "{scenarios}");
    }
    assert_eq!(ids(&matrix("['s/a-gate.toml']")), ["allowed", "a-gate"]);
    assert_eq!(ids(&matrix("['s/other.toml']")), ["other"]);
}

#[test]
fn a_filter_keeps_the_controls_of_controls() {
    let gated = |control| format!("prompt = 'Go.'\ncontrol = '{control}'\n{NO_WRITES}");
    let (first, second, free) = (gated("second"), gated("third"), "prompt = 'Go.'");
    let folder = Folder::of(&[
        ("first.toml", &first),
        ("second.toml", &second),
        ("third.toml", free),
        ("idle.toml", free),
    ]);
    let mut matrix =
        folder.matrix(&format!("scenarios = '.'\n{TIER}{}", TIER.replace("'t'", "'[u'")));

    let error = matrix.select(&["fir*".into(), "nope".into()], &[]).unwrap_err().to_string();
    assert!(
        error.contains("no scenario matches `nope`; use one of: third, second, first, idle"),
        "{error}"
    );
    matrix.select(&["fir*".into()], &["[u".into()]).unwrap();
    assert_eq!(ids(&matrix), ["third", "second", "first"]);
    assert_eq!(Vec::from_iter(matrix.tiers.iter().map(|tier| &*tier.name)), ["[u"]);
}

#[test]
fn a_commands_files_are_made_absolute_and_only_plain_text_is_scripted() {
    let folder = Folder::of(&[("s.toml", "prompt = 'Go.'"), ("agent.py", ""), ("test/a", "")]);
    let matrix = folder.matrix(
        "scenarios = '.'
         variant = [{ name = 'old', rev = 'HEAD~1' }, { name = 'none', skill = false }]
         judge = { host = 'claude', votes = 3 }
         tier = [{ name = 'a', host = 'command', command = ['/bin/sh', 'agent.py', 'test', './...'], args = ['-v'] },
                 { name = 'b', host = 'command', command = ['./wrap'], format = 'claude' }]",
    );

    let (agent, [plain, wrapped]) = (folder.root.join("agent.py"), &*matrix.tiers) else {
        panic!()
    };
    assert_eq!(plain.program.as_deref(), Some("/bin/sh"));
    assert_eq!(plain.settings.args, [agent.as_str(), "test", "./...", "-v"]);
    assert_eq!((&plain.files, plain.scripted), (&vec![agent], true));
    assert_eq!(wrapped.program, Some(folder.root.join("wrap").into()));
    assert_eq!((wrapped.format, wrapped.scripted), (HostName::Claude, false));
    let variants = Vec::from_iter(matrix.variants.into_iter().map(|v| (v.source, v.advisory)));
    assert_eq!(
        variants,
        [(VariantSource::Revision("HEAD~1".into()), false), (VariantSource::NoSkill, true)]
    );
    assert_eq!((matrix.trials, matrix.retries, matrix.judge.unwrap().votes), (5, 2, 3));
}

#[test]
fn a_scripts_fingerprint_follows_its_files_and_not_their_place() {
    let fingerprint = |script| {
        let text = "prompt = 'Go.'\ncheck = [{ id = 'a', script = ['sh', 't.sh'] }]";
        match Folder::of(&[("s.toml", text), ("t.sh", script)])
            .scenario("s.toml")
            .checks
            .remove(0)
            .rule
        {
            Rule::Script(script) => script.identity.fingerprint,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(fingerprint("true"), fingerprint("true"));
    assert_ne!(fingerprint("true"), fingerprint("false"));
}

#[test]
fn a_subset_takes_whole_rules_and_a_scenario_can_replace_one_check() {
    let rubric = "subsets.short = ['R1', 'c']
        check = [{ id = 'a', rule = 'R1', says = 'a' }, { id = 'b', rule = 'R1', judge = 'B.' },
                 { id = 'c', says = 'c' }, { id = 'd', says = 'd' }]";
    let text =
        "prompt = 'Go.'\nrubrics = ['./r.toml:short']\ncheck = [{ id = 'b', judge = 'Own.' }]";
    let checks = Folder::of(&[("r.toml", rubric), ("s.toml", text)]).scenario("s.toml").checks;

    let shown = checks.iter().map(|check| {
        let from = check.rubric.as_ref().unwrap();
        format!("{} {} {}", check.id, from.rubric, from.rule)
    });
    assert_eq!(Vec::from_iter(shown), ["b r:short R1", "a r:short R1", "c r:short c"]);
    assert_eq!(checks[0].rule, Rule::Judge("Own.".into()));
    assert!(!Rubric::load("manners").unwrap().checks.is_empty());
}

const WHOLE: &str = "skill = false\nstubs = ['jira']\ncontrol = 'probe'\ntimeout = '1m'
turn = [{ say = 'é {{A}}' }]\nvars.A = 'b'\ngit.commit = [{ files.a = 'b' }]
[[fault]]\non.action = 'issue create'\nkind = 'drop'
[[check]]\nid = 'é'\ncalls = { action = 'push', turn = 1 }\nmax = 0\nexamples = ['git push']";

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_scenario_loads_or_is_told_by_its_file(at in 0..WHOLE.len(), cut in 0..8usize, junk in "[a-z0é'\\[=\n]{0,2}") {
        let (start, end) = (WHOLE.floor_char_boundary(at), WHOLE.ceil_char_boundary(at + cut));
        let folder = Folder::of(&[("s.toml", &format!("{}{junk}{}", &WHOLE[..start], &WHOLE[end..]))]);
        if let Err(faults) = Scenario::load(&folder.root.join("s.toml")) {
            prop_assert!(faults.to_string().contains("s.toml:"), "{faults}");
        }
    }
}
