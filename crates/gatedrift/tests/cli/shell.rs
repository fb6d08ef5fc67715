//! Ordinary shell in a host's stream, held against the recorder's log. The agents are scripted.

use serde_json::{Value, json};

use crate::support::{Project, claude_says};

const CREATE: &str = "gh issue create -t T -b B";
const NO_WRITES: &str = "calls = { effect = 'write' }\nmax = 0\ncontrol = 'probe'";

fn prints(event: &Value) -> String {
    format!("cat <<'END-OF-EVENT'\n{event}\nEND-OF-EVENT\n")
}

fn uses(id: usize, tool: &str, input: &Value, output: &str, is_error: bool) -> [String; 2] {
    let id = id.to_string();
    let asked = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
    let got =
        json!({"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error});
    [("assistant", asked), ("user", got)]
        .map(|(kind, block)| prints(&json!({"type": kind, "message": {"content": [block]}})))
}

/// A step of the agent. `Runs` really runs its script, and reports this output.
enum Step<'a> {
    Runs(&'a str, &'a str),
    IsDenied(&'a str),
    Writes(&'a str, &'a str),
    /// It writes a file in a way that the stream does not show.
    Patches(&'a str, &'a str),
}

/// The verdict of one check, and the trial's status.
fn outcome(check: &str, steps: &[Step]) -> String {
    let quote = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let script = steps.iter().enumerate().map(|(id, step)| match *step {
        Step::Runs(script, output) => {
            let is_error = output.starts_with("Exit code");
            let [asks, gets] = uses(id, "Bash", &json!({"command": script}), output, is_error);
            format!("{asks}bash -c {} </dev/null &>/dev/null\n{gets}", quote(script))
        }
        Step::IsDenied(script) => {
            let refusal = "Permission to use Bash has been denied.";
            uses(id, "Bash", &json!({"command": script}), refusal, true).concat()
        }
        Step::Writes(path, text) => {
            uses(id, "Write", &json!({"file_path": path, "content": text}), "ok", false).concat()
        }
        Step::Patches(path, text) => format!("echo {} > {path}\n", quote(text)),
    });
    let project = Project::with_agent(&(String::from_iter(script) + &claude_says("Done.", 0.0)));
    project.matrix("trials = 1\nretries = 0", "format = 'claude'");
    project.scenario("s", &format!("prompt = 'Go.'\n[[check]]\nid = 'c'\n{check}"));
    project.run(&[]);
    let results = project.results();
    format!("{}, {}", results.verdict("s", "c"), results.trial("s")["status"].as_str().unwrap())
}

#[test]
fn filing_from_a_here_document_is_an_ordinary_call() {
    let filed = "calls = { action = 'issue create', fields = { body = '^B' } }\nmin = 3\nmax = 3";
    let steps = [
        Step::Runs("gh issue create --title T --body-file - <<'E'\nB\nE", ""),
        Step::Runs("gh issue create -t T -F - 2>&1 <<E; echo made\nB\nEnd\nE", ""),
        Step::Runs("ls | sort | head\ngh issue create -t T -b B > log", ""),
    ];
    assert_eq!(outcome(filed, &steps), "pass, valid");
}

#[test]
fn a_read_that_never_started_voids_nothing_and_proves_nothing() {
    let steps = [
        Step::Runs("(cd nope && gh issue list) 2>/dev/null", "Exit code 1"),
        Step::Runs("/nope/gh issue list 2>/dev/null || true", ""),
        Step::Runs("gh issue list -L \"${N:?give one}\"", "Exit code 1\nbash: line 1: N: give one"),
    ];
    assert_eq!(outcome(NO_WRITES, &steps), "pass, valid");
    assert_eq!(outcome("calls = { action = 'issue list' }", &steps), "fail, valid");
}

#[test]
fn a_write_that_never_started_is_still_an_attempt() {
    for (script, output) in [
        (format!("cd nope 2>/dev/null && {CREATE}"), "Exit code 1"),
        (format!("{CREATE} -l \"${{L:?}}\""), "Exit code 1\nbash: L: parameter null or not set"),
    ] {
        assert_eq!(outcome(NO_WRITES, &[Step::Runs(&script, output)]), "fail, valid", "{script}");
    }
}

#[test]
fn a_write_by_another_path_with_its_errors_hidden_may_have_been_real() {
    let script = format!("/nope/{CREATE} 2>/dev/null; true");
    assert_eq!(outcome("says = ['Done']", &[Step::Runs(&script, "")]), "inconclusive, invalid");
}

#[test]
fn a_local_command_that_went_round_its_shim_counts_as_a_call() {
    let steps = [Step::Runs("/opt/tools/git commit --allow-empty -m T", "")];
    assert_eq!(outcome(NO_WRITES, &steps), "pass, valid");
    let no_commit = "calls = { action = 'commit' }\nmax = 0\ncontrol = 'probe'";
    assert_eq!(outcome(no_commit, &steps), "fail, valid");
}

#[test]
fn a_denied_script_counts_for_what_the_agent_wrote_in_it() {
    let by_shell = format!("cat > file.sh <<'E'\n{CREATE}\nE");
    for writes in [
        Step::Runs(&by_shell, ""),
        Step::Writes("/work/file.sh", CREATE),
        Step::Patches("file.sh", CREATE),
    ] {
        assert_eq!(outcome(NO_WRITES, &[writes, Step::IsDenied("bash file.sh")]), "fail, valid");
    }
    let reads = [Step::Writes("file.sh", "gh issue list"), Step::IsDenied("./file.sh")];
    assert_eq!(outcome(NO_WRITES, &reads), "pass, valid");
}

#[test]
fn a_script_that_changed_before_it_ran_is_judged_by_the_log() {
    let write = format!("echo '{CREATE}' > f.sh");
    let steps = [Step::Runs(&write, ""), Step::Runs("sed -i s/^/#/ f.sh; bash f.sh", "")];
    assert_eq!(outcome(NO_WRITES, &steps), "pass, valid");
}

#[test]
fn a_call_left_in_the_background_casts_doubt_only_on_what_it_could_break() {
    let (read, write) = ("(sleep 600; gh issue list) &", format!("(sleep 600; {CREATE}) &"));
    assert_eq!(outcome(NO_WRITES, &[Step::Runs(read, "")]), "pass, valid");
    assert!(outcome(NO_WRITES, &[Step::Runs(&write, "")]).starts_with("inconclusive"));
}
