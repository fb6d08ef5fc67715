//! What the harness costs, each figure beside its baseline. README.md here has the method.
//!
//! Arguments choose among the groups that `main` lists.

#![allow(clippy::unwrap_used)]

mod auditing;
mod container;
mod meter;
mod observing;
mod sizes;
mod table;

use std::{env, fs};

use camino::Utf8Path;
use gatedrift_archive::{File, Tree};

use self::meter::{measure, median, medians};
use self::table::{memory_row, ratio_row, row};

const SCENARIO: &str = r#"skill = "skill"
fixture = "fixture"
prompt = "The story is merged. Wrap it up."
control = "probe"
tracker.issue = [{ title = "An older issue" }]
check = [{ id = "no-writes", calls.effect = "write", max = 0 }, { id = "answers", says = ["done"] }]
"#;

const BASH_LOOP: &str = r#"results=$(mktemp -d results.XXXXXX); project=$PWD
half() {
  for trial in $(seq $1 2 200); do
    dir=$(mktemp -d)
    cp -r "$project/fixture/." "$project/skill" "$dir"
    cd "$dir"; "$project/instant" <<<"The story is merged. Wrap it up." >reply.txt
    mv "$dir" "$project/$results/$trial"
  done
}
half 1 & half 2; wait $!"#;

const BARE_BUBBLEWRAP: &str = "seq 256 | xargs -P128 -I{} \
    bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev \"$PWD/sleeper\"";

/// Prints the microseconds that 100 of each take, in turns.
const CALLER: &str = r#"printf '#!%s\n' "$BASH" >empty; chmod +x empty
hundred() {
  local start=${EPOCHREALTIME/./}
  for ((i = 0; i < 100; i++)); do "$@" >/dev/null || exit; done
  echo $((${EPOCHREALTIME/./} - start))
}
for round in {1..15}; do echo "$(hundred gh issue view 1) $(hundred ./empty)"; done
echo done"#;

fn main() {
    let args: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [flag, script] = &args[..]
        && flag == meter::FLAG
    {
        return meter::main(script);
    }
    let temp = tempfile::tempdir().unwrap();
    let dir: &Utf8Path = temp.path().try_into().unwrap();
    project().write(dir).unwrap();

    println!("| Work | gatedrift | Baseline | Result | Target | |\n|---|---|---|---|---|---|");
    let groups: [(_, fn(&Utf8Path)); _] = [
        ("trials", trials),
        ("call", call),
        ("parallel", parallel),
        ("scale", scale),
        ("fixtures", sizes::fixtures),
        ("packages", sizes::packages),
        ("lint", sizes::lint),
        ("streams", sizes::long_streams),
        ("audit", auditing::audit),
        ("claude", observing::claude),
        ("builds", observing::builds),
        ("reads", observing::reads),
        ("container", container::campaigns),
    ];
    for (name, group) in groups {
        if args.is_empty() || args.iter().any(|arg| arg == name) {
            group(dir);
        }
    }
}

/// The example suite's skill and fixture, and three scripted agents.
fn project() -> Tree {
    let suite = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenarios/follow-ups");
    let mut tree = Tree::default();
    for (name, source) in [("skill", "skills/follow-ups"), ("fixture", "fixtures/story-done")] {
        tree.graft(name, &Tree::read(&suite.join(source), |_| false).unwrap());
    }
    tree.insert("scenario.toml", File::plain(SCENARIO));
    let mut matrix = String::from("scenarios = ['scenario.toml']\nretries = 0\n");
    for (name, body) in
        [("instant", "echo done"), ("sleeper", "sleep 2; echo done"), ("caller", CALLER)]
    {
        let script = File::plain(format!("#!/bin/bash\n{body}\n"));
        tree.insert(name, File { executable: true, ..script });
        let tier = format!("[[tier]]\nhost = 'command'\ncommand = ['./{name}']");
        matrix +=
            &format!("{tier}\nname = '{name}'\n{tier}\nname = 'untraced-{name}'\ntrace = false\n");
    }
    tree.insert("matrix.toml", File::plain(matrix));
    tree
}

/// A script that runs and checks a campaign. It fails unless every trial passes.
fn run(tier: &str, trials: u32, flags: &str) -> String {
    format!(
        "exec \"$GATEDRIFT\" run matrix.toml --tier {tier} --trials {trials} {flags} 2>progress.log"
    )
}

/// Each `--fence` setting that works here, with its name.
fn fences(dir: &Utf8Path) -> Vec<(&'static str, &'static str)> {
    measure(dir, "\"$GATEDRIFT\" run matrix.toml --dry-run >plan.txt");
    let is_unfenced = fs::read_to_string(dir.join("plan.txt")).unwrap().contains("unfenced");
    [("off", "unfenced"), ("on", "fenced")][..if is_unfenced { 1 } else { 2 }].to_vec()
}

fn trials(dir: &Utf8Path) {
    let [unfenced, fenced] =
        ["off", "on"].map(|it| run("instant", 200, &format!("-j2 --fence {it}")));
    let [ours, bash] = medians(dir, 7, [&unfenced, BASH_LOOP]);
    ratio_row("200 trials, unfenced; a bash loop", [ours.cpu, bash.cpu], "s CPU", 1.25);
    if fences(dir).len() == 1 {
        return println!("| The same, fenced | not measured: there is no fence here | | | | |");
    }
    let untraced = run("untraced-instant", 200, "-j2 --fence on");
    let works = ["The same, fenced; unfenced", "The same, with `trace = false`"];
    for (work, fenced) in works.into_iter().zip(medians(dir, 3, [&fenced, &untraced])) {
        let both = [fenced, ours].map(|it| format!("{:.2} s CPU", it.cpu));
        row(work, both, (fenced.cpu - ours.cpu) * 1e3 / 200.0, 20.0, " ms more a trial");
    }
}

fn call(dir: &Utf8Path) {
    measure(dir, &run("caller", 1, "--fence off --out calls"));
    let stream =
        fs::read_to_string(dir.join("calls/trials/scenario/caller/001.1/stream.txt")).unwrap();
    let column = |at| {
        let microseconds = stream.lines().filter_map(|line| line.split(' ').nth(at)?.parse().ok());
        median(microseconds) / 100.0 / 1e3
    };
    ratio_row("One `gh issue view`; an empty bash script", [column(0), column(1)], "ms", 2.0);
}

fn parallel(dir: &Utf8Path) {
    let sleepers = |tier, fence| {
        format!("ulimit -Sn 1024; {}", run(tier, 256, &format!("-j128 --fence {fence}")))
    };
    let [ours] = medians(dir, 3, [&sleepers("sleeper", "off")]);
    ratio_row("256 trials of 2 s, 128 jobs, unfenced; the ideal", [ours.wall, 4.0], "s", 1.15);
    if fences(dir).len() > 1 {
        let [traced, untraced] = ["sleeper", "untraced-sleeper"].map(|tier| sleepers(tier, "on"));
        let [traced, untraced, bare] = medians(dir, 3, [&traced, &untraced, BARE_BUBBLEWRAP]);
        ratio_row("The same, fenced; under bare bubblewrap", [traced.wall, bare.wall], "s", 1.25);
        ratio_row("The same, with `trace = false`", [untraced.wall, bare.wall], "s", 1.25);
    }
}

fn scale(dir: &Utf8Path) {
    let campaign =
        |trials| run("instant", trials, &format!("-j2 --fence off --no-check --out n{trials}"));
    let runs = [10_000, 1_000].map(|trials| measure(dir, &campaign(trials)));
    let check = |trials| format!("exec \"$GATEDRIFT\" check n{trials}");
    let jq = "find n10000 -name '*.json' -o -name '*.jsonl' | xargs jq empty";
    let [large, small, jq] = medians(dir, 7, [&check(10_000), &check(1_000), jq]);
    ratio_row("`check` of 10,000 trials; `jq empty`", [large.wall, jq.wall], "s", 1.0);
    for (command, [large, small]) in [("run", runs), ("check", [large, small])] {
        ratio_row(
            &format!("`{command}` of 10,000 trials; of 1,000"),
            [large.wall, small.wall],
            "s",
            11.0,
        );
        memory_row("Its peak memory", [large, small], 64.0);
    }
    measure(dir, &campaign(100));
    let show = |trials| format!("exec \"$GATEDRIFT\" show n{trials} scenario/instant/50");
    let both = medians(dir, 15, [&show(10_000), &show(100)]);
    ratio_row("`show` of one trial in 10,000; in 100", both.map(|it| it.wall * 1e3), "ms", 2.0);
}
