//! What the harness costs, each figure beside its baseline. docs/performance.md has the method.
//!
//! Arguments choose among the groups `trials`, `call`, `parallel`, `scale`, `claude` and `builds`.

#![allow(clippy::unwrap_used)]

mod meter;
mod observing;

use std::{env, fs};

use camino::Utf8Path;
use gatedrift_archive::{File, Tree};

use self::meter::{measure, median, medians};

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
    let groups: [(_, fn(&Utf8Path)); 6] = [
        ("trials", trials),
        ("call", call),
        ("parallel", parallel),
        ("scale", scale),
        ("claude", observing::claude),
        ("builds", observing::builds),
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
        matrix += &format!("[[tier]]\nname = '{name}'\nhost = 'command'\ncommand = ['./{name}']\n");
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

fn row(work: &str, [ours, baseline]: [String; 2], result: f64, limit: f64, unit: &str) {
    let verdict = if result <= limit { "met" } else { "missed" };
    println!("| {work} | {ours} | {baseline} | {result:.2}{unit} | {limit}{unit} | {verdict} |");
}

fn ratio_row(work: &str, both: [f64; 2], unit: &str, limit: f64) {
    row(work, both.map(|it| format!("{it:.2} {unit}")), both[0] / both[1], limit, "×");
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
    let [fenced] = medians(dir, 3, [&fenced]);
    let both = [fenced, ours].map(|it| format!("{:.2} s CPU", it.cpu));
    row(
        "The same, fenced; unfenced",
        both,
        (fenced.cpu - ours.cpu) * 1e3 / 200.0,
        20.0,
        " ms more a trial",
    );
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
    for (fence, name) in fences(dir) {
        let campaign = run("sleeper", 256, &format!("-j128 --fence {fence}"));
        let [ours] = medians(dir, 3, [&format!("ulimit -Sn 1024; {campaign}")]);
        ratio_row(
            &format!("256 trials of 2 s, 128 jobs, {name}; the ideal"),
            [ours.wall, 4.0],
            "s",
            1.15,
        );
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
        let both = [large, small].map(|it| format!("{:.0} MB", it.peak_mb));
        row("Its peak memory", both, large.peak_mb, 64.0, " MB");
    }
}
