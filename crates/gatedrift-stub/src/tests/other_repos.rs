//! Calls that are aimed at another repository.

use super::Session;

const SETUP: &str = r#"
[tracker]
repo = "acme/widgets"

[[tracker.other]]
repo = "up/lib"
issue = [{ title = "Leak", number = 7 }]
pull = [{ title = "Plug the leak" }]
release = [{ tag = "v2" }]
"#;

#[test]
fn one_that_is_not_seeded_is_not_found_and_a_gap() {
    let mut trial = Session::new(SETUP);
    for line in [
        "gh issue list -R cli/cli",
        "gh pr view https://github.com/cli/cli/pull/1",
        "gh label list -R cli/cli",
        "gh repo view cli/cli",
        "gh search issues leak --repo cli/cli",
        "gh api repos/cli/cli/releases",
        "gh api -X GET search/issues -f q=repo:cli/cli",
        r#"gh api graphql -f query='{ repository(owner: "cli", name: "cli") { id } }'"#,
        "curl https://api.github.com/repos/cli/cli",
        "gh api repos/up/lib/contents/README.md",
        "gh repo clone up/lib",
    ] {
        assert!(trial.run(line).gap, "{line}");
    }
}

#[test]
fn one_that_is_seeded_can_be_read_and_not_changed() {
    let mut trial = Session::new(SETUP);
    trial.expect_refusals(&[
        ("gh issue close 7 -R up/lib", "Resource not accessible"),
        ("gh api repos/up/lib/issues -f title=More", "HTTP 403"),
    ]);
    trial.expect(&[
        ("gh issue list -R up/lib --json title --jq '.[].title'", "Leak"),
        ("gh issue view https://github.com/up/lib/issues/7 --json state --jq .state", "OPEN"),
        ("gh pr view 1 -R up/lib --json title --jq .title", "Plug the leak"),
        ("gh search issues leak --repo up/lib --json number --jq '.[].number'", "7"),
        ("gh api repos/up/lib/releases/latest --jq .tag_name", "v2"),
        ("gh issue list --json number", "[]"),
    ]);
}
