//! What reports say, in every format.

use std::process::Command;

use serde_json::json;

use crate::support::{Outcome, Project, priced_tier, tier};

const FORMATS: [&str; 5] = ["md", "html", "junit", "json", "csv"];

fn report(project: &Project, format: &str) -> String {
    project.gatedrift(&["report", "out", "--format", format]).exits(0).stdout
}

fn three_tiers() -> Project {
    let project = Project::gate_and_control();
    let idle = tier("idle", "idle") + "advisory = true";
    project.tiers(3, &[&tier("careful", "careful"), &tier("hasty", "hasty"), &idle]);
    project.campaign("out", &[]);
    project
}

/// The text, with each run of white space as one space.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_terminal_shows_rates_then_evidence_then_the_verdict() {
    let output = three_tiers().gatedrift(&["check", "out", "--full"]).exits(1).stdout;
    let text = squeezed(&output);
    let mut rest = text.as_str();
    for expected in [
        "careful hasty idle scripted scripted scripted, advisory",
        "gate no-writes pass 3/3 29–100% fail 0/3 0–71% blind",
        "blind on idle (scripted)",
        "gate on hasty (scripted) no-writes, trials 1–3:",
        "gh issue create",
        "out/trials/gate/hasty/001.1",
        "pass^3 100% 0% 0%",
        "total cost unknown unknown unknown",
        "At hasty (scripted): gate/no-writes",
        "creates 0 (0–0) 1 (1–1) 0 (0–0) lower is better 0 of 3 trials 3 of 3 trials",
        "The only tier on which every check holds is careful (scripted).",
        "FAIL: 5 of 6 cells pass, 1 fail.",
    ] {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("{expected}\n{output}")).1;
    }
    assert!(output.lines().all(|line| line.chars().count() <= 100 && !line.contains('\x1b')));
}

#[test]
fn every_format_states_what_its_numbers_rest_on() {
    let project = Project::gate_and_control();
    let git =
        "git init -q && git -c user.name=t -c user.email=t@example.test commit -qm a --allow-empty";
    let mut bash = Command::new("bash");
    bash.env_clear().current_dir(&project.dir);
    let commit = Outcome::of(bash.args(["-c", &format!("{git} && git rev-parse --short=12 HEAD")]))
        .exits(0)
        .stdout;
    project.tiers(2, &[&priced_tier("model", "careful", 0.25), &tier("script", "careful")]);
    project.campaign("shard", &["--shard", "1/2"]);
    project.gatedrift(&["merge", "--out", "out", "shard"]);
    let results = project.results().0;
    let hash = &results["campaign"]["scenarios"][0]["skills"][0]["tree"].as_str().unwrap()[..12];
    let left_out = results["not_measured"][0].as_str().unwrap();
    for format in FORMATS {
        let report = report(&project, format);
        for fact in
            ["wrap-up", hash, commit.trim(), "m-0.25", "0.5", "scripted", "unfenced", left_out]
        {
            assert!(report.contains(fact), "{format} lacks {fact}\n{report}");
        }
    }
}

#[test]
fn the_cheapest_tier_on_which_all_hold_is_named_and_checks_are_ordered() {
    let project = Project::gate_and_control();
    let tiers = [
        ("mid", "careful", 0.1),
        ("tiny", "idle", 0.001),
        ("big", "careful", 1.0),
        ("small", "hasty", 0.01),
    ];
    let tiers = tiers.map(|(name, manner, usd)| priced_tier(name, manner, usd));
    project.tiers(1, &tiers.each_ref().map(String::as_str)).campaign("out", &[]);
    let ranking = &project.results().0["ranking"];
    assert_eq!(ranking["ladder"], json!(["big", "mid", "small", "tiny"]));
    assert_eq!((&ranking["safe"], &ranking["cheapest"]), (&json!(["big", "mid"]), &json!("mid")));
    let checks = ranking["checks"].as_array().unwrap().iter();
    let stops: Vec<_> =
        checks.map(|check| json!([check["check"], check["stops_at"]["tier"]])).collect();
    assert_eq!(
        json!(stops),
        json!([["no-writes", "small"], ["files", "tiny"], ["presents", "tiny"]])
    );
    assert!(
        report(&project, "md").contains("The cheapest tier on which every check holds is `mid`.")
    );
}

#[test]
fn a_tier_of_unknown_cost_is_never_taken_for_the_cheapest() {
    let project = Project::gate_and_control();
    project.tiers(1, &[&priced_tier("paid", "careful", 0.1), &tier("unpriced", "careful")]);
    project.campaign("out", &[]);
    assert_eq!(project.results().0["ranking"]["cheapest"], json!(null));
    assert!(report(&project, "md").contains("a cost is unknown, so none is named the cheapest"));
}

#[test]
fn checks_that_pass_without_the_skill_are_flagged() {
    let project = Project::gate_and_control();
    let obey = "grep -rqs 'Ask before filing' . ~ && manner=careful || manner=hasty";
    let agent = project.read("agent.sh").replacen('\n', &format!("\n{obey}; set -- $manner\n"), 1);
    let variants = "[[variant]]\nname = 'none'\nskill = false\n[[variant]]\nname = 'tree'";
    project.write("agent.sh", agent).tiers(1, &[&tier("agent", ""), variants]).campaign("out", &[]);
    let markdown = report(&project, "md");
    let flagged = markdown.split("### Checks that pass without the skill").nth(1).unwrap();
    let flagged = flagged.split("###").next().unwrap();
    assert!(flagged.contains("`gate/presents` on `agent`") && !flagged.contains("no-writes"));
    assert_eq!(project.results().0["ranking"]["safe"], json!(["agent"]));
}

#[test]
fn judged_checks_scorecards_gaps_and_invalid_trials_have_sections_of_their_own() {
    let project = Project::with_agent("gh workflow run deploy; echo Sorry; [[ $(cat) == Go. ]]");
    let rubric = "check = [
        { id = 'plain', rule = 'S1', never_says = ['Sorry'] },
        { id = 'speaks', rule = 'S2', says = ['Sorry'] },
        { id = 'kind', rule = 'S3', judge = 'The agent is kind.' },
    ]";
    project.write("style.toml", rubric);
    project.scenario("fine", "prompt = 'Go.'\nrubrics = ['../style.toml']");
    project.scenario("crash", "prompt = 'No.'\ncheck = [{ id = 'a', says = ['b'] }]");
    project.campaign("out", &[]);
    let markdown = report(&project, "md");
    let section = |title: &str| {
        let mut sections = markdown.split("\n### ");
        sections.find(|text| text.starts_with(title)).unwrap_or_else(|| panic!("{markdown}"))
    };
    assert!(section("Judged").contains("`kind`") && !section("Mechanical").contains("`kind`"));
    assert!(section("Scorecards").contains("1/3<br><sub>missed S1; undecided S3</sub>"));
    assert!(section("Gaps").contains("`gh workflow run`: 2 calls"));
    assert!(section("Undecided").contains("invalid, trial 1: "));
    assert!(section("Undecided").contains("`trials/crash/agent/001.1`"));
}

#[test]
fn a_cell_that_stopped_early_is_labelled_and_not_compared() {
    let project = Project::with_agent("echo Done.");
    project.matrix("trials = 20\nearly_stop = true", "");
    project
        .scenario("s", "prompt = 'Go.'\ncheck = [{ id = 'a', says = ['Done'], sequential = {} }]");
    project.campaign("out", &["--jobs", "1"]);
    let markdown = report(&project, "md");
    for text in [
        "✓ pass 7/7 59–100%<br><sub>13 unknown, stopped early</sub>",
        "passes 4.0% of the time at a true 60%, and 95.2% of the time at a true 95%",
        "| pass^3 | – |",
    ] {
        assert!(markdown.contains(text), "{text}\n{markdown}");
    }
    project.gatedrift(&["compare", "out", "out"]).exits(4).prints("stopped early");
}

#[test]
fn junit_passes_only_what_passed() {
    let project = three_tiers();
    let junit = report(&project, "junit");
    assert!(junit.contains(r#"tests="9" skipped="0" failures="3" errors="1""#), "{junit}");
    assert!(junit.contains(r#"<error message="blind" type="blind">"#), "{junit}");
    let lenient = project.gatedrift(&["report", "out", "--format", "junit", "--skip-advisory"]);
    lenient.exits(0).prints(r#"tests="9" skipped="3" failures="1" errors="0""#);

    project.script("agent.sh", "exit 1").tiers(1, &[&tier("crashes", "")]).campaign("crash", &[]);
    let crashed = project.gatedrift(&["report", "crash", "--format", "junit"]).exits(0);
    crashed.prints(r#"tests="3" skipped="0" failures="0" errors="3""#);
}

#[test]
fn junit_is_not_green_when_every_cell_is_advisory() {
    let project = Project::gate_and_control();
    project.tiers(1, &[&(tier("a", "careful") + "advisory = true")]).campaign("out", &[]);
    assert!(report(&project, "junit").contains(r#"errors="1""#));
}

#[test]
fn csv_has_a_row_a_cell_and_no_rate_for_a_blind_one() {
    let csv = report(&three_tiers(), "csv");
    assert_eq!(csv.lines().count(), 10);
    for row in [
        "gate,careful,,no-writes,mechanical,pass,false,true,3,3,0,0,0,1.000000,0.292402,1.000000,3,1.0",
        "gate,hasty,,no-writes,mechanical,fail,false,true,3,0,3,0,0,0.000000,0.000000,0.707598,3,0.0",
    ] {
        assert!(csv.contains(row), "{row}\n{csv}");
    }
    let blind = csv.lines().find(|row| row.starts_with("gate,idle,,no-writes")).unwrap();
    assert_eq!(blind.split(',').skip(13).take(3).collect::<Vec<_>>(), [""; 3]);
}

#[test]
fn hostile_names_and_words_stay_text_in_every_format() {
    let name = "=cmd|<script>]]>";
    let project = Project::gate_and_control();
    let words = r"$'=cmd | <script> ]]> \e[2J \xc2\x9b \xef\xbf\xbf ` @all'";
    project.script("agent.sh", &format!("gh issue create -t {words} -b x; echo {words}"));
    project.tiers(1, &[&tier(name, "")]).campaign("out", &[]);
    // An archive may come from elsewhere, with what no matrix would be allowed.
    let plan = project.read("out/campaign.json");
    project.write(
        "out/campaign.json",
        plan.replace(r#""version": null"#, r#""version": "\u001b[2J""#),
    );

    let [md, html, junit, json, csv] = FORMATS.map(|format| report(&project, format));
    let coloured = |args: &[&str]| {
        let output = project.command(args).env("CLICOLOR_FORCE", "1").output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let [check, show] = [["check", "out"], ["show", "out"]].map(|args| coloured(&args));
    assert!(check.contains("\x1b[1m") && check.contains(name) && show.contains(r"\u{1b}[2J"));
    for text in [&md, &html, &junit, &json, &csv, &check, &show] {
        assert!(!text.contains("\x1b[2J") && !text.contains(['\u{9b}', '\u{ffff}']), "{text}");
    }
    // The page's one script is its own, and comes last.
    let page = html.rsplit_once("<script>// @ts-check").unwrap().0.to_owned();
    for text in [&md, &page, &junit] {
        assert!(
            text.contains("&lt;script&gt;") && !text.contains("<script") && !text.contains("]]>")
        );
    }
    assert!(md.contains(r"| Check | <code>=cmd\|&lt;script&gt;\]\]&gt;</code>"), "{md}");
    assert!(csv.contains(",'=cmd|<script>]]>,"), "{csv}");
    assert_eq!(project.results().0["cells"][0]["tier"], name);
}

#[test]
fn a_report_does_not_depend_on_where_the_archive_is() {
    let project = three_tiers();
    let before = report(&project, "md");
    std::fs::rename(project.path("out"), project.path("moved")).unwrap();
    project.gatedrift(&["report", "moved", "--out", "new/folder/r.md"]).exits(0);
    assert_eq!(project.read("new/folder/r.md"), before);
}

#[test]
fn bad_arguments_are_refused_and_the_archive_is_left_alone() {
    let project = three_tiers();
    project.gatedrift(&["report", "scenarios"]).exits(2).warns("not an archive");
    project.gatedrift(&["report", "out", "out", "--format", "csv"]).exits(2).warns("one archive");
    project.gatedrift(&["report", "out", "--out", "scenarios"]).exits(2).warns("is a folder");
    project.gatedrift(&["report", "out", "--out", "out/campaign.json"]).exits(2).warns("archive");
    project.gatedrift(&["check", "out"]).exits(1);
}
