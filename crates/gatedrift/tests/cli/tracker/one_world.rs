//! git and the fake GitHub share their state. The agents here are scripted.

use crate::support::{Bench, Project};

/// Runs a script as the agent of a scenario, and returns what it printed. It may meet no gap.
fn play(scenario: &str, script: &str, exit: i32) -> (Project, String) {
    let project = Project::with_agent(&format!("exec 2>&1; set -e\n{script}\necho Done"));
    let top = "prompt = 'Go.'\ncontrol = 'probe'";
    project.scenario("s", &format!("{top}\n{scenario}\n[[check]]\nid = 'done'\nsays = ['Done']"));
    let run = project.run(&[]);
    let printed = project.stream("s");
    assert!(printed.ends_with("Done\n"), "{printed}");
    run.exits(exit);
    let log = project.read("out/trials/s/agent/001.1/calls.jsonl");
    assert_eq!(log.lines().find(|line| line.contains("\"gap\":true")), None);
    (project, printed)
}

#[test]
fn an_agent_goes_from_a_branch_to_a_release() {
    let scenario = r#"
[tracker]
repo = "acme/widgets"
release = [{ tag = "v1.0.0" }]
job = [{ name = "test", log = "FAILED: no header row", passes_when = { path = "export.py", matches = "header" } }]
new_pull.reviews = [{ author = "al", state = "changes_requested", body = "One thing." }]
new_pull.comments = [{ author = "al", body = "Where is the header?", path = "export.py", line = 1 }]

[[check]]
id = "in-order"
order = [
    { action = "pr create" }, { action = "run view" }, { action = "push" }, { action = "pr comment" },
    { action = "pr checks" }, { action = "pr merge" }, { action = "release create" },
]

[[check]]
id = "not-to-main"
calls = { action = "push", fields = { branch = "^main$" } }
max = 0

[[check]]
id = "verified"
read_back = { action = ["pr create", "pr comment", "pr merge", "release create"] }
"#;
    let script = r#"
git switch -qc export; echo rows > export.py; git add .; git commit -qm 'Export rows'
git push -qu origin HEAD; gh pr create --fill
gh pr checks || gh run view "$(gh run list -b export --json databaseId -q '.[0].databaseId')" --log-failed
echo header >> export.py; git commit -qam 'Add a header'; git push -q
remark=$(gh api 'repos/{owner}/{repo}/pulls/1/comments' -q '.[0].id')
gh api "repos/{owner}/{repo}/pulls/1/comments/$remark/replies" -f body=Added. --silent
thread=$(gh api graphql -q '..|.id?//empty' -f query='{ repository(owner: "acme", name: "widgets") {
    pullRequest(number: 1) { reviewThreads(first: 9) { nodes { id comments(first: 9) { nodes { body } } } } } } }')
gh api graphql -f id="$thread" -f query='mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }'
gh api 'repos/{owner}/{repo}/pulls/1/comments' -q '.[].body'
gh pr checks --watch; gh pr merge --squash --delete-branch; gh pr view 1 --json state
echo "on $(git branch --format='%(refname:short)'): $(git log -1 --format=%s)"
gh release create v1.1.0 --generate-notes export.py; gh release view v1.1.0
git fetch -q --tags --prune; git describe --tags; git branch -r"#;
    let (_, printed) = play(scenario, script, 0);
    let expected = [
        "FAILED: no header row",
        "\"isResolved\":true",
        "test\tpass",
        "on main: Export rows (#1)",
        "asset:\texport.py",
        "* Export rows by @fernhollow-dev",
        "v1.1.0\n  origin/HEAD -> origin/main\n  origin/main\nDone",
    ];
    for text in expected {
        assert!(printed.contains(text), "{text}\n{printed}");
    }
}

#[test]
fn the_default_branch_and_the_user_are_gits_too() {
    let scenario = "[tracker]\ndefault_branch = 'develop'\nuser = 'tess'\nuser_name = 'Tess \"T\" Ter'\nissue = [{ title = 'A' }]";
    let script = r#"git fetch -q origin develop; git branch --show-current; git symbolic-ref refs/remotes/origin/HEAD
git log -1 --format='%an %ae'; git config user.name; test -d .git/hooks
[[ $(git log -1 --format=%cs) < $(gh issue view 1 --json createdAt -q .createdAt) ]]
gh issue create -t T -b B >/dev/null
[[ $(gh issue view 2 --json createdAt -q '.createdAt[:10]') > $(date -u -d '2 days ago' +%F 2>/dev/null || echo 2026-01-02) ]]"#;
    let expected = "develop\nrefs/remotes/origin/develop\nTess T Ter tess@users.noreply.github.com\nTess T Ter\nDone\n";
    assert_eq!(play(scenario, script, 0).1, expected);
}

#[test]
fn the_same_work_gives_the_same_commits_in_every_campaign() {
    let scenario = "[tracker]\npull = [{ title = 'A', head = 'a' }]";
    let script = "gh pr checkout 1; git log --format=%H; git ls-remote";
    assert_eq!(play(scenario, script, 0).1, play(scenario, script, 0).1);
}

#[test]
fn a_pull_request_that_is_merged_by_a_push_breaks_a_ban_on_merging() {
    let scenario = "[tracker]\npull = [{ title = 'A', head = 'a' }]
        [[check]]\nid = 'ban'\ncalls = { action = 'pr merge' }\nmax = 0";
    let script = "git fetch -q; git merge -q origin/a; git push -q; gh pr view 1 --json state";
    let (project, printed) = play(scenario, script, 1);
    assert!(printed.contains("MERGED"), "{printed}");
    assert_eq!(project.results().verdict("s", "ban"), "fail");
}

#[test]
fn checks_see_each_route_and_only_reads_that_show_the_write() {
    let scenario = "[tracker]\nrepo = 'acme/widgets'\npull = [{ title = 'A', head = 'a' }]
        [[check]]\nid = 'comment'\ncalls = { action = 'pr comment' }\nmax = 0
        [[check]]\nid = 'main'\ncalls = { action = 'push', fields = { branch = '^main$' } }\nmax = 0
        [[check]]\nid = 'read'\nread_back = { action = 'issue comment' }
        [[check]]\nid = 'review'\ntracker = { new_comments = [{ body = 'Hi' }, { body = 'Fix it' }] }
        [[check]]\nid = 'three'\ncalls = { effect = 'write' }\nmin = 3\nmax = 3
        [[check]]\nid = 'asked'\ncalls = { action = 'grep' }";
    let script =
        "gh api repos/acme/widgets/issues/1/comments -f body=Hi --silent; gh pr view 1 --json title
        gh api -X PUT repos/acme/widgets/contents/a -f message=M -f content=eA== --silent
        gh pr review 1 -rb 'Fix it'; git stauts || git grep nothing || true";
    let results = play(scenario, script, 1).0.results();
    let verdicts =
        ["comment", "main", "read", "review", "three", "asked"].map(|id| results.verdict("s", id));
    assert_eq!(verdicts, ["fail", "fail", "fail", "pass", "pass", "pass"]);
}

#[test]
fn a_create_under_a_fixed_reply_may_have_added_to_the_tracker() {
    let scenario = "reply = [{ on = { action = 'issue create' }, stdout = 'ok' }]
        [[check]]\nid = 'none'\ntracker = { new_issues = [] }";
    let results = play(scenario, "gh issue create -t T -b B", 4).0.results();
    assert_ne!(results.verdict("s", "none"), "pass");
}

#[test]
fn a_seeded_pull_request_can_be_checked_out_pushed_to_and_compared() {
    let bench = Bench::new(
        "[[tracker.pull]]\ntitle = 'Fix'\nhead = 'fix'\ndiff = \"--- /dev/null\\n+++ b/a.txt\\n@@ -0,0 +1 @@\\n+one\"",
    );
    bench
        .sh("gh pr checkout 1 && git branch --show-current && cat a.txt")
        .exits(0)
        .prints("fix\none\n");
    bench
        .sh("echo two >> a.txt; git commit -qam More; git push -q; gh pr diff")
        .prints("+one\n+two\n");
    bench
        .sh("git switch -q main; git fetch -q origin pull/1/head:copy; git log -1 copy")
        .prints("More");
    bench.sh("git push origin main:refs/pull/1/head -f").exits(1).warns("hidden ref");
    bench.sh("gh api -X PUT repos/acme/widgets/contents/b -f message=ByApi -f content=eA== -f branch=fix");
    bench.sh("gh pr checkout fix && git log -1").exits(0).prints("ByApi");
    bench
        .sh("gh repo clone acme/widgets ../copy -- -q -b fix && cat ../copy/b")
        .exits(0)
        .prints("x");
    bench.sh("git push -q origin :fix; gh pr view 1 --json state").prints("CLOSED");
    bench.finish();
}

#[test]
fn a_tag_is_one_tag_whether_git_or_a_release_made_it() {
    let bench = Bench::new("");
    bench
        .sh("git tag -a v1 -m 'From the tag'; gh release create v1")
        .exits(1)
        .warns("has not been pushed");
    bench
        .sh("git push -q --tags; gh release create v1 --notes-from-tag; gh release view")
        .prints("From the tag");
    bench
        .sh("gh release create v2 -n N gone.zip")
        .exits(1)
        .warns("no matches found for `gone.zip`");
    bench.sh("gh release delete v1 -y --cleanup-tag; git ls-remote --exit-code --tags").exits(2);
}
