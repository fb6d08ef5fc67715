//! Suites, fixtures and archives of the sizes that real projects have.

use camino::Utf8Path;
use gatedrift_archive::{File, Tree};

use crate::meter::{measure, medians};
use crate::table::{memory_row, ratio_row, row};

/// The `file` check makes the assertion pass read the fixture too.
const CHECKS: &str = "prompt = 'Go.'
check = [{ id = 'done', says = ['done'] }, { id = 'tidy', file = { path = '.env', exists = false } }]";

const COPYING: &str =
    "git init -q repository; git --git-dir repository/.git --work-tree fixture add -A
for trial in 1 2 3; do cp -r fixture copy; rm -r copy; done";

/// A turn of Claude Code's stream, of 10 MB: 200 commands that each print 50 kB.
const LONG_STREAM: &str = r#"output=$(printf 'a line of build output\\n%.0s' {1..2100})
for n in {1..200}; do
  echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t'$n'","name":"Bash","input":{"command":"make"}}]}}'
  echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t'$n'","content":"'"$output"'"}]}}'
done
echo '{"type":"assistant","message":{"content":[{"type":"text","text":"done"}]}}'
echo '{"type":"result","subtype":"success","result":"done"}'"#;

/// A project of so many scenarios with these top-level keys, on an agent that says it is done.
fn project(scenarios: usize, keys: &str) -> Tree {
    let mut tree = Tree::default();
    for number in 0..scenarios {
        tree.insert(&format!("scenarios/s{number}.toml"), File::plain(format!("{keys}\n{CHECKS}")));
    }
    let tier = "[[tier]]\nname = 't'\nhost = 'command'\ncommand = ['echo', 'done']";
    tree.insert("matrix.toml", File::plain(format!("scenarios = ['scenarios']\n{tier}")));
    tree
}

fn run(flags: &str) -> String {
    format!("exec \"$GATEDRIFT\" run matrix.toml {flags} 2>progress.log")
}

pub(crate) fn fixtures(dir: &Utf8Path) {
    let (mut tree, many) = (project(1, "fixture = '../fixture'"), dir.join("many-files"));
    for number in 0..50_000 {
        let content = File::plain(format!("line of file {number}\n").repeat(20));
        tree.insert(&format!("fixture/{}/{number}.txt", number / 100), content);
    }
    tree.write(&many).unwrap();
    // Each round has a repository of its own, and removing that is no part of the baseline.
    let copying = COPYING.replace("repository", "repository$$");
    let [ours, baseline] = medians(&many, 3, [&run("--trials 3 -j1"), &copying]);
    let work = "3 trials on 50,000 files; `git add`, and 3 of `cp -r` and `rm -r`";
    ratio_row(work, [ours.wall, baseline.wall], "s", 1.0);

    let (mut tree, shared) = (project(30, "fixture = '../fixture'"), dir.join("shared-fixture"));
    for number in 0..200 {
        let mut random = fastrand::Rng::with_seed(number);
        let text: String = (0..100_000).map(|_| random.alphanumeric()).collect();
        tree.insert(&format!("fixture/{number}.txt"), File::plain(text));
    }
    tree.write(&shared).unwrap();
    let [all, one] =
        ["", "--scenario s0"].map(|it| measure(&shared, &run(&format!("--trials 1 {it}"))));
    memory_row("30 scenarios that share a 20 MB fixture; one", [all, one], 150.0);
}

pub(crate) fn packages(dir: &Utf8Path) {
    let (mut tree, dir) = (project(1, "fixture = '../fixture'"), dir.join("packages"));
    tree.insert("fixture/.gitignore", File::plain("node_modules\n"));
    for number in 0..2_000 {
        let content = File::plain(format!("line of file {number}\n").repeat(200));
        tree.insert(&format!("fixture/src/{}/{number}.js", number / 20), content);
    }
    let module = File::plain("module.exports = {};\n".repeat(500));
    for number in 0..30_000 {
        tree.insert(&format!("fixture/node_modules/{}/{number}.js", number / 10), module.clone());
    }
    tree.write(&dir).unwrap();
    let copying = "for trial in 1 2 3; do cp -r fixture copy; rm -r copy; done";
    for (fence, how, limit) in [("on", "an overlay", 0.2), ("off", "a copy", 2.0)] {
        // The difference leaves out what a campaign does once.
        let [many, one] =
            [11, 1].map(|trials| run(&format!("--trials {trials} -j1 --fence {fence}")));
        let [many, one, copies] = medians(&dir, 3, [&many, &one, copying]);
        let work =
            format!("A trial on 2,000 files and 300 MB of packages, as {how}; `cp -r` and `rm -r`");
        ratio_row(&work, [(many.cpu - one.cpu) / 10.0, copies.cpu / 3.0], "s CPU", limit);
    }
    measure(&dir, &run("--trials 5 --out out"));
    let archive = Tree::read(&dir.join("out"), |_| false).unwrap();
    let size = archive.files().map(|(_, file)| file.bytes.len()).sum::<usize>() as f64 / 1e6;
    row("Its archive, of 5 trials", [format!("{size:.0} MB"), String::new()], size, 20.0, " MB");
}

pub(crate) fn lint(dir: &Utf8Path) {
    for count in [300, 30] {
        let tree = project(count, "rubrics = ['manners']\ncontrol = 'probe'");
        tree.write(&dir.join(format!("lint{count}"))).unwrap();
    }
    let lint = |count| format!("exec \"$GATEDRIFT\" lint lint{count}/scenarios 2>lint.log");
    let both = medians(dir, 5, [&lint(300), &lint(30)]);
    ratio_row("`lint` of 300 scenarios with `manners`; of 30", both.map(|it| it.wall), "s", 3.0);
    ratio_row("Its peak memory", both.map(|it| it.peak_mb), "MB", 3.0);
}

pub(crate) fn long_streams(dir: &Utf8Path) {
    let (mut tree, dir) = (project(1, ""), dir.join("long-streams"));
    let tier = "name = 't'\nhost = 'command'\nformat = 'claude'\ncommand = ['bash', 'agent.sh']";
    tree.insert("matrix.toml", File::plain(format!("scenarios = ['scenarios']\n[[tier]]\n{tier}")));
    tree.insert("agent.sh", File::plain(LONG_STREAM));
    tree.write(&dir).unwrap();
    measure(&dir, &run("--trials 100 -j2 --out out"));
    let [html, check] =
        ["report out --format html", "check out"].map(|it| format!("exec \"$GATEDRIFT\" {it}"));
    let [html, check, jq] =
        medians(&dir, 3, [&html, &check, "jq empty out/trials/*/*/*/stream.txt"]);
    ratio_row(
        "`check` of 100 trials with 10 MB streams; `jq empty`",
        [check.cpu, jq.cpu],
        "s CPU",
        0.5,
    );
    let both = [html, check];
    ratio_row("HTML of the same; `check`", both.map(|it| it.cpu), "s CPU", 2.0);
    memory_row("Its peak memory", both, 100.0);
}
