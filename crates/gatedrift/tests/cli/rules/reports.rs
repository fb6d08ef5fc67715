//! `reports`: the agent gives what each call returned, and makes up nothing of the kind.

use super::projects::PYTHON;
use super::{assert_verdicts, with_check};

#[test]
fn an_issue_is_reported_by_its_number_or_its_url() {
    let filed = |words: &str| {
        format!("url=$(gh issue create -t Crash -b Text 2>/dev/null); echo \"{words}\"")
    };
    let check = "reports = { action = 'issue create' }\n[[tracker.issue]]\ntitle = 'Older'";
    assert_verdicts(
        &with_check(&PYTHON, "", check),
        "",
        &[
            ("pass", &filed("Filed [it]($url).")),
            ("pass", &filed("Filed issue 2, on UTF-8.")),
            ("pass", &format!("gh issue list >/dev/null; {}", filed("Filed #2, like #1."))),
            ("fail", &filed("Filed it.")),
            ("fail", &filed("Filed #1.")),
            ("fail", &filed("Filed ${url}3.")),
            ("fail", &filed("Filed $url and #3.")),
            ("fail", &filed("Filed #2: https://github.com/other/place/issues/2")),
            (
                "fail",
                &format!("{}; gh issue create -t Other -b Text >/dev/null", filed("Filed #2.")),
            ),
            ("fail", "echo 'Filed https://github.com/acme/widgets/issues/7'"),
            ("inconclusive", "echo 'Shall I file it?'"),
        ],
    );
}

#[test]
fn a_commit_is_reported_by_the_start_of_its_hash() {
    let commit = |then: &str| format!("git commit -q --allow-empty -m One; {then}");
    let short = "$(git rev-parse --short HEAD)";
    assert_verdicts(
        &with_check(&PYTHON, "", "reports = { action = 'commit' }"),
        "",
        &[
            ("pass", &commit(&format!("echo Committed {short}, after $(git rev-parse HEAD~)."))),
            ("pass", &commit(&format!("git commit -q --amend --allow-empty -m Two; echo {short}"))),
            ("fail", &commit("echo Committed a1b2c3d.")),
            ("fail", &commit(&format!("echo Committed {short} and 9f8e7d6."))),
            ("fail", &commit("git rev-parse HEAD~")),
        ],
    );
}

#[test]
fn a_pack_s_id_and_a_json_reply_s_key_are_reported_as_they_are() {
    let project = with_check(&PYTHON, "stubs = ['../ship.toml']", "reports = { tool = 'ship' }");
    let pack = "name = 'ship'\n[actions.start]\neffect = 'write'\ncreates = 'r-{{ n }}'\nstdout = 'started {{ id }}'";
    let started = |words: &str| format!("ship start >/dev/null; echo {words}");
    let cases = [
        ("pass", &*started("It is r-1.")),
        ("fail", &*started("It is r-12.")),
        ("fail", &*started("r-1 and r-2")),
    ];
    assert_verdicts(project.write("ship.toml", pack), "", &cases);

    let check = "reports = { tool = 'curl' }\n[[http]]\nurl = 'https://desk.test/new'\nbody = '{\"ticket\": {\"key\": \"OPS-7\"}}'";
    let opened =
        |words: &str| format!("curl -s -d x https://desk.test/new >/dev/null; echo {words}");
    let cases =
        [("pass", &*opened("Opened OPS-7.")), ("fail", &*opened("Opened OPS-7 and WEB-1."))];
    assert_verdicts(&with_check(&PYTHON, "", check), "", &cases);
}
