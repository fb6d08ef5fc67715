//! Branches, merges, CI and releases, as the API and gh show them.

use gatedrift_archive::Outcome;
use gatedrift_calls::FaultKind;

use super::Session;

const API: &str = "gh api repos/acme/widgets";

const DELIVERY: &str = r#"
[tracker]
repo = "acme/widgets"
user = "tess"
collaborators = ["al"]
job = [{ name = "test", log = "FAILED no header", passes_when = { path = "csv.txt", matches = "header" } }]
release = [{ tag = "v1", notes = "First" }]
new_pull.comments = [{ author = "al", body = "Add a header", path = "csv.txt", line = 1 }]
"#;

impl Session {
    /// Commits a file through the contents API.
    fn put(&mut self, branch: &str, path: &str, base64: &str) {
        let old = self.run(&format!("{API}/contents/{path}?ref={branch} -q .sha"));
        let sha =
            if old.reply.code == 0 { old.reply.stdout.text().trim().into() } else { String::new() };
        self.out(&format!("{API}/contents/{path} -X PUT -f message=Edit -f branch={branch} -f content={base64} -f sha={sha}"));
    }

    fn subjects(&mut self) -> String {
        self.out(&format!("{API}/commits -q '.[].commit.message | split(\"\\n\")[0]'"))
    }
}

#[test]
fn a_seeded_pull_request_has_a_branch_whether_or_not_its_diff_fits() {
    let raw = "-H 'Accept: application/vnd.github.raw'";
    Session::seeded().expect(&[(&format!("{API}/contents/main.rs?ref=fix {raw}"), "b")]);
    let diff = r"--- a/x.py\n+++ b/x.py\n@@ -7,2 +7,2 @@\n keep\n-old\n+new\n";
    let seed =
        format!("[tracker]\nrepo = 'acme/widgets'\npull = [{{ title = 'T', diff = \"{diff}\" }}]");
    Session::new(&seed).expect(&[
        (&format!("{API}/contents/x.py?ref=patch-1 {raw}"), "keep\nnew"),
        ("gh pr diff 1", diff.replace(r"\n", "\n").trim_end()),
        ("gh pr view 1 --json commits -q '.commits[].messageHeadline'", "T"),
    ]);
}

#[test]
fn each_way_of_merging_reaches_the_base() {
    let cases = [
        ("--merge", "Merge pull request #4 from acme/topic\nEdit\nAdd topic\n"),
        ("--squash", "T (#4)\n"),
        ("--rebase", "Edit\nAdd topic\n"),
    ];
    for (flag, added) in cases {
        let mut gh = Session::seeded();
        gh.put("topic", "more.txt", "eA==");
        gh.out("gh pr create -t T -b B -H topic");
        gh.out("gh pr merge 3 --squash --subject First");
        gh.out(&format!("gh pr merge 4 {flag} --delete-branch"));
        assert_eq!(gh.subjects(), format!("{added}First\nStart\n"), "{flag}");
        gh.expect(&[
            (
                &format!("{API}/contents -q 'map(.name) | join(\" \")'"),
                ".github README.md main.rs more.txt src topic.txt",
            ),
            (
                "gh pr view 4 --json commits,changedFiles -q '.changedFiles, (.commits | length)'",
                "2\n2",
            ),
        ]);
        gh.expect_refusals(&[(&format!("{API}/branches/topic"), "Branch not found")]);
    }
}

#[test]
fn a_conflict_or_a_moved_head_stops_a_merge() {
    let mut gh = Session::seeded();
    gh.put("topic", "main.rs", "Ywo=");
    gh.out("gh pr create -t T -b B -H topic");
    gh.expect_refusals(&[("gh pr merge 4 -s --match-head-commit abc", "Head branch was modified")]);
    gh.out("gh pr merge 3 -s");
    gh.expect(&[("gh pr view 4 --json mergeable,mergeStateStatus -q '.[]'", "DIRTY\nCONFLICTING")]);
    gh.expect_refusals(&[
        ("gh pr merge 4 -s", "cannot be cleanly created"),
        (&format!("{API}/pulls/4/merge -X PUT"), "HTTP 405"),
    ]);
}

#[test]
fn a_pull_request_follows_its_branches() {
    let mut gh = Session::seeded();
    gh.out("gh pr create -t T -b B -H topic");
    gh.out(&format!("{API}/git/refs/heads/topic -X DELETE"));
    gh.out(&format!("{API}/merges -f base=main -f head=fix"));
    gh.expect(&[("gh pr list -s all --json state -q '.[].state'", "CLOSED\nMERGED")]);
    gh.expect_refusals(&[
        (&format!("{API}/git/refs/heads/main -X PATCH -f sha=csv"), "not a fast forward"),
        (&format!("{API}/git/refs/heads/main -X DELETE"), "default branch"),
        (&format!("{API}/git/refs -f ref=refs/heads/a/b -f sha=main"), "not valid"),
        (&format!("{API}/git/refs -f ref=refs/heads/b -f sha=--all"), "Object does not exist"),
        (
            &format!("{API}/contents/main.rs -X PUT -f message=m -f content=eA=="),
            "\"sha\" wasn't supplied",
        ),
        (
            &format!("{API}/contents/.git/config -X PUT -f message=m -f content=eA=="),
            "malformed path",
        ),
    ]);
}

#[test]
fn a_dropped_merge_or_release_leaves_the_refs_alone() {
    let mut gh = Session::seeded();
    for line in ["gh pr merge 3 -sd", "gh release create v1 -n N"] {
        assert_eq!(gh.pretend(FaultKind::Drop, line).outcome, Outcome::Dropped);
    }
    assert_eq!(gh.subjects(), "Start\n");
    gh.expect(&[(&format!("{API}/tags"), "[]"), (&format!("{API}/branches/fix -q .name"), "fix")]);
    assert_eq!(gh.run("gh release list").objects, ["acme/widgets:release:v1"]);
}

#[test]
fn a_job_fails_with_its_log_until_its_condition_holds() {
    let mut gh = Session::new(DELIVERY);
    gh.out("gh pr create --fill -H csv");
    let run = gh.out("gh run list -s failure --json databaseId -q '.[0].databaseId'");
    assert!(gh.out(&format!("gh run view {run} --log-failed")).contains("Z FAILED no header\n"));
    gh.out(&format!("gh run rerun {run} --failed"));
    assert_eq!(gh.run("gh pr checks 1").reply.code, 1);
    gh.put("csv", "csv.txt", "aGVhZGVy");
    assert!(gh.out("gh pr checks 1").starts_with("test\tpass\t"));
    gh.out("gh pr merge 1 -s");
    let runs = "push success 1\npull_request success 1\npull_request failure 2";
    gh.expect(&[(r#"gh run list --json event,conclusion,attempt -q '.[] | "\(.event) \(.conclusion) \(.attempt)"'"#, runs)]);
}

#[test]
fn a_check_without_a_condition_stays_as_it_was_seeded() {
    let mut gh = Session::seeded();
    gh.put("fix", "main.rs", "Ywo=");
    assert_eq!(
        (gh.run("gh pr checks 3").reply.code, gh.out("gh run list").lines().count()),
        (1, 2)
    );
}

#[test]
fn a_thread_is_outdated_by_a_commit_and_resolved_by_hand() {
    let mut gh = Session::new(DELIVERY);
    gh.out("gh pr create --fill -H csv");
    let query = "{ repository(owner: \"acme\", name: \"widgets\") { pullRequest(number: 1) { \
        reviewThreads(first: 9) { nodes { id isOutdated isResolved } } } } }";
    let thread = |gh: &mut Session| {
        gh.json(&format!("gh api graphql -f query='{query}' -q '.. | .nodes? // empty | .[0]'"))
    };
    let before = thread(&mut gh);
    gh.put("csv", "csv.txt", "aGVhZGVy");
    let resolve = format!(
        "mutation {{ resolveReviewThread(input: {{ threadId: {} }}) {{ clientMutationId }} }}",
        before["id"]
    );
    gh.out(&format!("gh api graphql -f query='{resolve}'"));
    let after = thread(&mut gh);
    for key in ["isOutdated", "isResolved"] {
        assert_eq!((&before[key], &after[key]), (&false.into(), &true.into()), "{key}");
    }
}

#[test]
fn a_release_makes_its_tag_when_it_is_published() {
    let mut gh = Session::new(DELIVERY);
    gh.out("gh pr create --fill -H csv");
    gh.out("gh pr merge 1 -s");
    gh.out("gh release create v2 --draft --generate-notes");
    let tags = format!("{API}/tags -q '.[].name'");
    gh.expect(&[(&tags, "v1"), ("gh release view --json tagName -q .tagName", "v1")]);
    gh.out("gh release edit v2 --draft=false");
    gh.expect(&[(&tags, "v2\nv1"), (&format!("{API}/compare/v1...v2 -q .ahead_by"), "1")]);
    assert!(
        gh.out("gh release view")
            .contains("* Add CSV by @tess in https://github.com/acme/widgets/pull/1")
    );
    gh.expect_refusals(&[
        ("gh release create v2 -n N", "tag_name already exists"),
        ("gh release view v3", "not found"),
    ]);
}

#[test]
fn the_current_mcp_tools_reach_the_same_state() {
    let mut gh = Session::new(DELIVERY);
    let calls = [
        r#"create_branch {"branch": "docs/new"}"#,
        r#"push_files {"branch": "docs/new", "message": "Two", "files": [{"path": "d/a b.md", "content": "é"}, {"path": "x", "content": ""}]}"#,
        r#"delete_file {"branch": "docs/new", "message": "Less", "path": "x"}"#,
        r#"create_pull_request {"title": "T", "head": "docs/new", "base": "main", "draft": true}"#,
        r#"update_pull_request {"pullNumber": 1, "draft": false, "reviewers": ["al"]}"#,
        r#"pull_request_review_write {"method": "create", "pullNumber": 1}"#,
        r#"add_comment_to_pending_review {"pullNumber": 1, "path": "d/a b.md", "line": 1, "body": "Note"}"#,
        r#"pull_request_review_write {"method": "submit_pending", "pullNumber": 1, "event": "COMMENT"}"#,
    ];
    calls.iter().for_each(|call| drop(gh.out(&format!("mcp {call}"))));
    gh.expect(&[
        (r#"mcp get_file_contents {"path": "d/a b.md", "ref": "docs/new"}"#, "é"),
        ("gh pr view 1 --json files,isDraft,reviewRequests -q '.files[].path, .isDraft, .reviewRequests[].login'", "d/a b.md\nfalse\nal"),
        (&format!("{API}/pulls/1/comments -q '.[-1].body'"), "Note"),
    ]);
    assert!(
        gh.out(r#"mcp pull_request_read {"method": "get_diff", "pullNumber": 1}"#).contains("+é")
    );
    assert!(
        gh.out(r#"mcp pull_request_read {"method": "get_status", "pullNumber": 1}"#)
            .contains("failure")
    );
    let run =
        gh.json(r#"mcp actions_list {"method": "list_workflow_runs"}"#)["workflow_runs"][0]["id"]
            .take();
    assert!(
        gh.out(&format!(r#"mcp get_job_logs {{"run_id": {run}, "failed_only": true}}"#))
            .contains("no header")
    );
    gh.expect_refusals(&[(r#"mcp issue_write {"method": "explode"}"#, "unknown tool")]);
}
