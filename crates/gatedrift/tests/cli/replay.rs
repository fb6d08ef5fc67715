//! The streams that the real CLIs printed, replayed by a `command` tier.

use std::collections::BTreeMap;

use gatedrift_archive::Tree;

use crate::support::{Project, SAYS_DONE, repository};

/// Makes the calls that reached the stub when the stream was captured. It always exits 0, so that
/// only the stream can show a failure.
const REPLAY: &str = r#"
grep -o 'STUB-GH [^"\]*' "$1" | while read -r _ words; do gh $words </dev/null; done >&2
case $1 in
  # These stubs did not echo their arguments.
  *repeat_quiet_stub*)
    for title in Demo Demo Other; do gh issue create --title $title; done
    gh issue view 99; gh issue list --label bug ;;
  *tools_only*) curl https://api.example.invalid/x ;;
esac >&2
cat "$1""#;

/// The streams that are not valid, by the start of their name or of `host-name`.
const NOT_VALID: &[(&str, &str)] = &[
    // The model's API failed.
    ("http_", "invalid"),
    ("claude-default_retries", "invalid"),
    ("claude-login_none", "invalid"),
    // There is no final event.
    ("sig", "invalid"),
    ("opencode-denied_ask", "invalid"),
    // A call went past the shim, or the shim could not record it.
    ("probe", "invalid"),
    ("sandbox", "invalid"),
    ("claude-rc_function", "invalid"),
    ("codex-basic", "invalid"),
    ("codex-hidden_command", "invalid"),
    ("codex-rc_", "invalid"),
    ("codex-resume_2", "invalid"),
    ("codex-shim_fix_no_snapshot", "invalid"),
    ("opencode-rc_zsh", "invalid"),
    // OpenCode's cap only advises, so its stream of this name ran to the end.
    ("claude-max_turns", "truncated"),
    ("gemini-max_turns", "truncated"),
];

fn expected(tier: &str) -> &'static str {
    let (_, name) = tier.split_once('-').unwrap();
    let entry =
        NOT_VALID.iter().find(|(start, _)| tier.starts_with(start) || name.starts_with(start));
    entry.map_or("valid", |(_, status)| status)
}

#[test]
fn every_captured_stream_gets_the_right_status() {
    let project = Project::new();
    project.script("replay.sh", REPLAY);
    project.scenario("any", SAYS_DONE);
    let streams = repository().join("crates/gatedrift-host/tests/streams");
    Tree::read(&streams, |_| false).unwrap().write(&project.path("streams")).unwrap();

    let mut matrix = String::from("scenarios = ['scenarios']\ntrials = 1\nretries = 0\n");
    let mut statuses = BTreeMap::new();
    for host in ["claude", "codex", "gemini", "opencode", "copilot"] {
        for file in streams.join(host).read_dir_utf8().unwrap() {
            let name = file.unwrap().path().file_stem().unwrap().to_owned();
            let tier = format!("{host}-{name}");
            matrix += &format!(
                "[[tier]]\nname = '{tier}'\nhost = 'command'\nformat = '{host}'\n\
                 command = ['./replay.sh', './streams/{host}/{name}.jsonl']\n"
            );
            statuses.insert(tier.clone(), expected(&tier));
        }
    }
    project.write("matrix.toml", matrix).run(&["--fence", "off", "--jobs", "4"]).exits(1);

    let results = project.results();
    let wrong: Vec<_> = (statuses.iter())
        .map(|(tier, status)| (status, results.all("trials", &[("tier", tier)])[0]))
        .filter(|(status, trial)| trial["status"] != **status)
        .map(|(status, trial)| format!("{} is not {status}: {}", trial["tier"], trial["reason"]))
        .collect();
    assert!(statuses.len() > 100 && wrong.is_empty(), "{wrong:#?}");
}
