//! What observing costs: a real host's sessions, and the builds and tests that agents run.

use std::process::Command;
use std::{env, fs};

use camino::Utf8Path;
use gatedrift_archive::{File, HostName, Tree};
use gatedrift_run::mock::{MockModel, Script, Step};

use crate::fences;
use crate::meter::{measure, median, medians};
use crate::table::ratio_row;

/// Set once the benchmark is in a network namespace that has only loopback.
const OFFLINE: &str = "GATEDRIFT_BENCH_OFFLINE";

/// The same sessions as a trial's, two at a time, each with a workspace and a HOME of its own.
const CLAUDE_LOOP: &str = r#"results=$(mktemp -d results.XXXXXX); project=$PWD
export ANTHROPIC_API_KEY=unused DISABLE_AUTOUPDATER=1
export CLAUDE_CODE_DISABLE_AUTO_MEMORY=1 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
tools=Agent,Bash,Edit,Glob,Grep,NotebookEdit,Read,Skill,TodoWrite,WebFetch,WebSearch,Write
half() {
  for trial in $(seq $1 2 20); do
    dir=$(mktemp -d); mkdir -p "$dir/home" "$dir/work/.claude/skills"
    cp -r "$project/fixture/." "$dir/work"; cp -r "$project/skill" "$dir/work/.claude/skills/follow-ups"
    cd "$dir/work"; git init -q
    HOME=$dir/home "$CLAUDE" --print --verbose --output-format=stream-json --model haiku \
      --setting-sources=project --strict-mcp-config --settings '{"disableBundledSkills": true}' \
      --permission-mode=dontAsk --tools $tools --allowedTools $tools \
      <<<"The story is merged. Wrap it up." >../stream.txt
    grep -q '"result":"done"' ../stream.txt
    mv "$dir" "$project/$results/$trial"
  done
}
half 1 & first=$!; half 2; wait $first"#;

/// Prints the microseconds that `npm test` and then `make` take.
const BUILDER: &str = r#"#!/bin/bash -e
time_of() { local start=${EPOCHREALTIME/./}; "$@" >/dev/null; echo $((${EPOCHREALTIME/./} - start)); }
export npm_config_update_notifier=false
echo "$(time_of npm test) $(time_of make -j2)"
echo done
"#;

/// 20 fenced trials of the pinned Claude Code, on the scripted model.
pub(crate) fn claude(dir: &Utf8Path) {
    let work = "20 trials of Claude Code, traced; a bash loop";
    let repository = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let program = repository.join("target/tools/hosts/node_modules/.bin/claude");
    if !program.exists() || fences(dir).len() == 1 {
        return println!("| {work} | not measured: it needs the fence and `just tools` | | | | |");
    }
    if env::var_os(OFFLINE).is_none() {
        return run_again_offline();
    }
    let steps =
        [Step::skill("follow-ups"), Step::shell("cat STORY.md REVIEW.md"), Step::say("done")];
    let model = MockModel::start(Script::default().on("Wrap it up.", steps)).unwrap();
    let url = model.base_url(HostName::Claude);
    let tier = format!("name = 'claude', host = 'claude', model = 'haiku', program = '{program}'");
    let matrix =
        format!("scenarios = ['scenario.toml']\ntier = [{{ {tier}, base_url = '{url}' }}]");
    fs::write(dir.join("claude.toml"), matrix).unwrap();
    let ours = "exec \"$GATEDRIFT\" run claude.toml --trials 20 -j2 --fence on 2>progress.log";
    let bash = format!("export CLAUDE='{program}' ANTHROPIC_BASE_URL={url}\n{CLAUDE_LOOP}");
    let [ours, bash] = medians(dir, 3, [ours, &bash]);
    ratio_row(work, [ours.cpu, bash.cpu], "s CPU", 1.15);
}

/// The baseline has no fence, so the namespace is what keeps its sessions off the network.
fn run_again_offline() {
    let mut bwrap = Command::new("bwrap");
    bwrap.args(["--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"]).env(OFFLINE, "1");
    if Utf8Path::new("/etc/claude-code").is_dir() {
        bwrap.args(["--tmpfs", "/etc/claude-code"]);
    }
    let output = bwrap.arg(env::current_exe().unwrap()).arg("claude").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    println!("{}", String::from_utf8_lossy(&output.stdout).lines().last().unwrap());
}

/// `npm test` and `make` in a traced trial, against the same commands outside gatedrift.
pub(crate) fn builds(dir: &Utf8Path) {
    let bare = |dir: &Utf8Path, _: usize| {
        measure(dir, "rm -rf bare; cp -r fixture bare; cd bare; ../builder >../bare.txt");
        fs::read_to_string(dir.join("bare.txt")).unwrap()
    };
    compare_builds(&dir.join("builds"), "plain", bare, "traced; outside gatedrift", 1.25);
}

/// The same commands in a scenario that has a `read` check, against one that has none.
pub(crate) fn reads(dir: &Utf8Path) {
    let plain = |dir: &Utf8Path, round| build_in_a_trial(dir, "plain", round);
    compare_builds(&dir.join("reads"), "reads", plain, "with a `read` check; without", 2.0);
}

fn compare_builds(
    dir: &Utf8Path,
    scenario: &str,
    baseline: fn(&Utf8Path, usize) -> String,
    how: &str,
    limit: f64,
) {
    let has_tools = ["npm", "make", "cc"].iter().all(|tool| which::which(tool).is_ok());
    if !has_tools || fences(dir.parent().unwrap()).len() == 1 {
        return println!(
            "| `npm test`, `make` | not measured: they need the fence, npm and cc | | | | |"
        );
    }
    write_project(dir);
    let rounds = Vec::from_iter(
        (0..7).map(|round| [build_in_a_trial(dir, scenario, round), baseline(dir, round)]),
    );
    for (column, work) in ["`npm test` of 10 files", "`make -j2` of 100 files"].iter().enumerate() {
        let seconds = |side: usize| {
            let words = rounds.iter().map(|round| round[side].split_whitespace().nth(column));
            median(words.map(|word| word.unwrap().parse().unwrap())) / 1e6
        };
        ratio_row(&format!("{work}, {how}"), [seconds(0), seconds(1)], "s", limit);
    }
}

/// What the builder printed.
fn build_in_a_trial(dir: &Utf8Path, scenario: &str, round: usize) -> String {
    let flags = format!("--fence on --scenario {scenario} --out {scenario}{round}");
    measure(dir, &format!("\"$GATEDRIFT\" run matrix.toml {flags} 2>log"));
    fs::read_to_string(
        dir.join(format!("{scenario}{round}/trials/{scenario}/builder/001.1/stream.txt")),
    )
    .unwrap()
}

fn write_project(dir: &Utf8Path) {
    let mut tree = Tree::default();
    let mut add = |path: &str, text: &str| tree.insert(path, File::plain(text));
    add("fixture/package.json", r#"{"scripts": {"test": "node --test"}}"#);
    add("fixture/Makefile", "all: $(patsubst %.c,%.o,$(wildcard *.c))\n");
    for n in 0..10 {
        add(&format!("fixture/test/{n}.js"), "require('node:test')('adds', () => 1 + 1);\n");
    }
    for n in 0..100 {
        add(
            &format!("fixture/{n}.c"),
            &format!("#include <stdio.h>\nvoid f{n}() {{ puts(\"\"); }}\n"),
        );
    }
    for (id, check) in [("plain", "says = ['done']"), ("reads", "calls = { read = 'Makefile' }")] {
        add(
            &format!("{id}.toml"),
            &format!("fixture = 'fixture'\nprompt = 'Go.'\ncheck = [{{ id = 'c', {check} }}]"),
        );
    }
    let tier = "tier = [{ name = 'builder', host = 'command', command = ['./builder'] }]";
    add("matrix.toml", &format!("scenarios = ['plain.toml', 'reads.toml']\ntrials = 1\n{tier}"));
    tree.insert("builder", File { executable: true, ..File::plain(BUILDER) });
    tree.write(dir).unwrap();
}
