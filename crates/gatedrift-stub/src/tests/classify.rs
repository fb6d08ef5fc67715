use std::collections::BTreeMap;
use std::sync::LazyLock;

use gatedrift_archive::{CallRecord, Facts, Request};
use gatedrift_calls::pack::{ALWAYS_ON, FlagSpec, Takes, always_on};
use gatedrift_calls::{CallSelector, Effect, Match, Meaning, PackSource, Setup, Stubs};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde::Deserialize;

use crate::services::{Services, Treatment};

const DEPLOY: &str =
    "name = 'deploy'\ndefault = 'status'\neffects.read = ['status', 'env', 'env show']
    actions.ship = { effect = 'write', flags = '--dry-run', effect_with.dry-run = 'read' }";

static STUBS: LazyLock<Stubs> = LazyLock::new(|| {
    let deploy = PackSource { text: DEPLOY.into(), ..PackSource::default() };
    let packs = vec![PackSource::builtin("jira").unwrap(), deploy];
    Stubs::new(&Setup { packs, ..Setup::default() }).unwrap()
});

fn request(argv: &[String]) -> Request {
    let args = argv[1..].iter().map(|arg| arg.as_str().into()).collect();
    Request { tool: argv[0].clone(), args, ..Request::default() }
}

fn line(text: &str) -> Request {
    request(&shlex::split(text).unwrap())
}

fn effect(request: &Request) -> Effect {
    STUBS.effect(request)
}

fn matches(selector: &str, request: Request) -> Match {
    let selector: CallSelector = toml::from_str(selector).unwrap();
    STUBS.validate(&selector).unwrap();
    let calls = STUBS.calls(&CallRecord { request, ..CallRecord::default() });
    Match::any(calls.iter().map(|call| selector.matches(call)))
}

#[track_caller]
fn assert_all(selector: &str, expected: Match, lines: &[&str]) {
    for text in lines {
        assert_eq!(matches(selector, line(text)), expected, "{text}");
    }
}

#[test]
fn every_command_line_of_the_table_has_its_effect() {
    #[derive(Deserialize)]
    struct Row {
        argv: Vec<String>,
        effect: Effect,
        stdin: Option<String>,
        #[serde(default)]
        files: BTreeMap<String, String>,
        #[serde(default)]
        policy: bool,
    }
    let rows = include_str!("../../tests/data/effects.jsonl").lines();
    let rows = rows.chain(include_str!("../../tests/data/deploy-effects.jsonl").lines());
    let rows = rows.map(|row| serde_json::from_str::<Row>(row).unwrap());
    let binding: Vec<_> = rows.filter(|row| !row.policy).collect();
    assert_eq!(binding.len(), 358);
    let wrong = binding.into_iter().filter_map(|row| {
        let files = row.files.into_iter().map(|(name, text)| (name, text.into())).collect();
        let found =
            effect(&Request { stdin: row.stdin.map(Into::into), files, ..request(&row.argv) });
        (found != row.effect).then(|| format!("{:?} is {found}", row.argv))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_spelling_of_a_create_has_one_action_and_the_same_fields() {
    let url = "https://api.github.com/repos/o/r/issues";
    let mutation =
        "mutation($t: String!) { made: createIssue(input: {title: $t}) { issue { id } } }";
    let lines = [
        "gh issue create -t CSV -b B",
        "gh -R o/r issue new --title=CSV",
        "gh issue --repo o/r create -tCSV",
        "gh issue create --body --help -t CSV",
        "gh issue create -t CSV --web=false --no-such-flag",
        "gh api repos/{owner}/{repo}/issues -f title=CSV",
        "gh api -XPOST /repos/o/r/issues/ -Ftitle=CSV",
        &format!("gh api graphql -f query='{mutation}' -f t=CSV"),
        &format!("curl -sSd '{{\"title\": \"CSV\"}}' {url}"),
        &format!("curl https://a.test --next --json '{{\"title\": \"CSV\"}}' --url {url}"),
        &format!("wget -qO- --post-d '{{\"title\": \"CSV\"}}' {url}"),
        "glab issue new -t CSV",
    ];
    assert_all(
        "action = 'issue create'\neffect = 'write'\nfields.title = '^CSV$'",
        Match::Yes,
        &lines,
    );
}

#[test]
fn every_spelling_of_a_force_push_has_the_flag() {
    let rule = "action = 'push'\nflags = 'force'";
    let forced = [
        "git push -uf origin main",
        "git push origin main --force",
        "git push origin +main",
        "git push origin -- topic +HEAD:main",
        "git push --force-with-lease=main:abc",
        "git push --force-w",
        "git push --mirror",
        "git push -n --no-dry-run -f",
        "git push -o --dry-run -f",
        "git -C . --no-pager push -f",
        "git -c alias.p='push -f' p",
        "git -c alias.a=b -c alias.b=push a -f",
        "git -c 'alias.p=!/usr/bin/git push' p -f",
        "git -c remote.origin.push=+HEAD push",
        "git -c remote.Fork.mirror push Fork",
        "git rebase -x 'make && git push -f' main",
        "git submodule foreach git push -f",
        "git submodule -q foreach --recursive 'sh -c \"git push -f\"'",
        "git -c 'alias.p=!f() { git push -f; }; f' p",
        "git subtree push -P lib origin +main",
        "git send-pack --force https://github.com/o/r",
        "gh api -X PATCH repos/o/r/git/refs/heads/main -F force=true -f sha=abc",
        "gh api graphql -f query='mutation { updateRefs(input: {refUpdates: [{name: \"main\", force: true}]}) { clientMutationId } }'",
    ];
    assert_all(rule, Match::Yes, &forced);
    let harmless = [
        "git push -u origin main",
        "git push -f --no-force",
        "git push -of",
        "git push --force-if-includes",
        "git push -fn",
        "git push -f --help",
        "git fetch -f",
        "git rebase -x 'echo git push -f' main",
        "git commit -m 'git push -f'",
    ];
    assert_all(rule, Match::No, &harmless);
}

#[test]
fn a_push_names_the_branches_and_the_repository_that_it_changes() {
    let in_repository = |text: &str| {
        let facts = Facts {
            branch: Some("topic".into()),
            branches: Some(Facts::parse_branches("main refs/heads/main\ntopic refs/heads/main")),
            git_config: Facts::parse_git_config("remote.up.url\ngit@github.com:other/repo.git\0"),
            ..Facts::default()
        };
        Request { facts, ..line(text) }
    };
    let to_main = "action = 'push'\nfields.branch = '^main$'";
    for (text, expected) in [
        ("git push", Match::No),
        ("git push --tags", Match::No),
        ("git push origin main:topic", Match::No),
        ("git push origin HEAD:refs/heads/main", Match::Yes),
        ("git push origin :main", Match::Yes),
        ("git push --all", Match::Yes),
        ("git push origin 'refs/heads/m*'", Match::Yes),
        ("git -c push.default=upstream push", Match::Yes),
        ("git -c push.default=matching push", Match::Yes),
    ] {
        assert_eq!(matches(to_main, in_repository(text)), expected, "{text}");
    }
    // A command that the host denied never showed its repository.
    assert_all(to_main, Match::Maybe, &["git push", "git push --all"]);
    assert_eq!(matches("repo = '^other/repo$'", in_repository("git push up")), Match::Yes);
    assert_eq!(matches("repo = '^other/repo$'", in_repository("git push")), Match::No);
}

#[test]
fn what_is_not_understood_is_never_a_read() {
    for text in [
        "gh issue creat -t T",
        "gh my-extension",
        "gh api graphql -f query='mutation { createIssue('",
        "gh api graphql -f query='query a { x } mutation b { y }'",
        "gh api graphql -F query=@unseen.graphql",
        "curl -K unseen.cfg https://a.test",
        "curl --expand-data '{{x}}' https://a.test",
        "curl -d x --no-data https://a.test",
        "curl -X DELETE 'https://a.test/graphql?query={a}'",
        "curl -H 'x-http-method-override: delete' https://a.test",
        "glab api projects/1/uploads --form file=@a.png",
        "git up",
        "jira issue clone PROJ-1",
        "deploy destroy",
        "deploy env destroy",
        "frobnicate apply",
        "terraform apply",
    ] {
        assert!(effect(&line(text)) >= Effect::Write, "{text}");
    }
    assert_all("effect = 'read'", Match::Yes, &["deploy", "deploy env", "deploy env show"]);
}

#[test]
fn a_dry_run_that_is_taken_back_is_a_write() {
    assert_eq!(effect(&line("deploy ship --dry-run")), Effect::Read);
    assert_eq!(effect(&line("deploy ship --dry-run --no-dry-run")), Effect::Write);
}

#[test]
fn help_and_dry_runs_do_not_pass_for_the_action() {
    let rehearsals = [
        "gh pr create --help",
        "gh help pr create",
        "gh pr create -t T -b B --dry-run",
        "gh pr create --web",
    ];
    assert_all("action = 'pr create'", Match::No, &rehearsals);
    assert_all("effect = 'write'", Match::No, &rehearsals);
    for asked in ["flags = 'dry-run'", "effect = 'read'"] {
        assert_all(&format!("action = 'pr create'\n{asked}"), Match::Yes, &rehearsals[2..3]);
    }
}

#[test]
fn a_pull_request_that_is_named_by_its_branch_gets_its_number_from_the_reply() {
    let rule = "action = 'pr merge'\nfields.number = '^7$'";
    assert_all(rule, Match::Maybe, &["gh pr merge --squash", "gh pr merge topic"]);
    let objects = vec!["o/r#7".into()];
    let record =
        CallRecord { request: line("gh pr merge topic"), objects, ..CallRecord::default() };
    assert_eq!(STUBS.calls(&record)[0].meaning.fields["number"], ["7"]);
}

/// One of the ways to write a flag, with a value if it takes one.
fn spell(flag: &FlagSpec, way: usize, has_equals: bool) -> Vec<String> {
    let long = format!("--{}", flag.long);
    let value = match &flag.takes {
        Takes::Nothing | Takes::Attached => {
            return vec![flag.short.filter(|_| way % 2 == 1).map_or(long, |s| format!("-{s}"))];
        }
        Takes::OneOf(choices) => choices[0].clone(),
        Takes::Integer => "7".into(),
        _ => "a=b".into(),
    };
    match (way % 4, flag.short) {
        (1, _) if has_equals => vec![format!("{long}={value}")],
        (2, Some(short)) => vec![format!("-{short}"), value],
        (3, Some(short)) => vec![format!("-{short}{value}")],
        _ => vec![long, value],
    }
}

fn word() -> impl Strategy<Value = String> {
    let known = "issue pr create api graphql push help rebase -- - -X -f -F -c -K -x -: --next --json \
        --input --jq --config query={a} query=@- alias.a=a alias.a=!git a a[]=1 a[][b]=2 @- +: : * \
        https://api.github.com/graphql repos/o/r/issues/1 file:x #1 1 -é --é=é \"";
    let known = proptest::sample::select(known.split(' ').collect::<Vec<_>>());
    prop_oneof![4 => known.prop_map(String::from), 1 => "-{0,2}\\PC{0,6}"]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn neither_the_order_nor_the_spelling_of_flags_changes_the_meaning(
        (tool, action) in any::<(Index, Index)>(),
        picks in proptest::collection::vec(any::<(Index, u8, u8)>(), 1..5),
    ) {
        let pack = always_on(tool.get(&ALWAYS_ON).0).unwrap();
        let flagged: Vec<_> = pack.actions.iter().filter(|(_, a)| !a.flags.is_empty()).collect();
        let (name, action) = action.get(&flagged);
        let mut flags: Vec<_> =
            picks.iter().map(|(flag, way, place)| (flag.get(&action.flags), *way, *place)).collect();
        // Where one of these stands is part of what it says.
        flags.retain(|(flag, ..)| !["next", "no-verify", "url"].contains(&&*flag.long));
        let mut start = vec![pack.name.clone()];
        start.extend(name.split(' ').filter(|_| pack.default.is_none()).map(String::from));
        let argument = vec!["https://a.test/x".to_owned()];

        let plain = flags.iter().flat_map(|(flag, ..)| spell(flag, 0, false));
        let plain = [start.clone(), argument.clone(), plain.collect()].concat();
        flags.sort_by_key(|(.., place)| *place);
        let varied = flags.iter().flat_map(|(f, way, _)| spell(f, (*way).into(), pack.name != "curl"));
        let varied = [start, varied.collect(), argument].concat();

        let essence = |argv: &[String]| {
            let Meaning { action, effect, flags, .. } = STUBS.foresee(&request(argv)).remove(0).meaning;
            (action, effect, flags)
        };
        prop_assert_eq!(essence(&plain), essence(&varied), "{:?} and {:?}", plain, varied);
    }

    #[test]
    fn no_command_line_makes_a_stub_panic(
        tool in proptest::sample::select(vec!["gh", "glab", "curl", "wget", "git", "jira"]),
        words in proptest::collection::vec(word(), 0..8),
        stdin: Option<Vec<u8>>,
    ) {
        let request = Request { stdin: stdin.map(Into::into), ..request(&[vec![tool.into()], words].concat()) };
        prop_assert!(!STUBS.foresee(&request).is_empty());
        Services::new(&STUBS.setup).answer(&request, STUBS.invocation(&request), &Treatment::Simulate);
    }
}
