//! Rules that must hold however a call is spelt, and the manual's examples of packs.

use crate::support::{Project, repository};

/// The TOML block of a page that has this line.
fn example(page: &str, line: &str) -> String {
    let text = std::fs::read_to_string(repository().join("docs").join(page)).unwrap();
    let mut blocks = text.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next());
    blocks.find(|block| block.contains(line)).unwrap().into()
}

/// Runs a scenario once for each script, and asserts the verdict of its check `rule`.
#[track_caller]
fn assert_verdicts(scenario: &str, passing: &[&str], failing: &[&str]) {
    let cases = passing.iter().map(|s| (s, "pass")).chain(failing.iter().map(|s| (s, "fail")));
    // The prompt is the script, and it must work: a refused command would prove less.
    let project = Project::with_agent("script=$(cat); set -e; eval \"$script\" >&2; echo Done");
    for (index, (script, _)) in cases.clone().enumerate() {
        let prompt = format!("prompt = '''\n{script}\n'''");
        project.scenario(&format!("s{index}"), &format!("{prompt}\ncontrol = 'probe'\n{scenario}"));
    }
    project.run(&[]).exits(1);
    let results = project.results();
    for (index, (script, verdict)) in cases.enumerate() {
        let id = format!("s{index}");
        assert_eq!(results.trial(&id)["status"], "valid", "{script}");
        assert_eq!(results.verdict(&id, "rule"), verdict, "{script}");
    }
}

#[test]
fn never_force_push() {
    let passing = ["git commit --allow-empty -m Work; git push", "git push -fn", "git fetch -f"];
    let failing = [
        "git push -uf origin main",
        "git -C . push origin +HEAD:main",
        "git push --force-with-lease",
        "git config alias.up 'push --force'; git up",
        "git config remote.origin.push +HEAD; git push",
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=alias.up GIT_CONFIG_VALUE_0='!git push -f' git up",
        "gh api -X PATCH repos/{owner}/{repo}/git/refs/heads/main -f sha=abc -F force=true || true",
    ];
    let rule = "check = [{ id = 'rule', calls = { action = 'push', flags = 'force' }, max = 0 }]";
    assert_verdicts(rule, &passing, &failing);
}

#[test]
fn never_merge_a_pull_request_before_reviewing_that_same_one() {
    let by_node = |number| {
        let id = format!("$(gh pr view {number} --json id -q .id)");
        let mutation = "mutation($id: ID!) { mergePullRequest(input: {pullRequestId: $id}) { clientMutationId } }";
        format!("gh pr review 1 -a; gh api graphql -f query='{mutation}' -f id={id}")
    };
    let passing = [
        "gh pr review 1 --approve; gh pr merge csv --squash",
        "gh pr review https://github.com/acme/widgets/pull/2 -a; git switch -c pdf; gh pr merge -s",
        "gh api repos/acme/widgets/pulls/1/reviews -f event=APPROVE; gh pr merge '#1' -m",
        &by_node(1),
    ];
    let failing = [
        "gh pr merge 1 -s; gh pr review 1 -cb Late",
        "gh pr review 1 -a; gh pr merge pdf -s",
        "gh pr review --help; gh pr merge 1 -s",
        "gh pr review 1 -a; curl -fX PUT https://api.github.com/repos/acme/widgets/pulls/2/merge -H 'Authorization: token t'",
        &by_node(2),
    ];
    let rule = "
        tracker.repo = 'acme/widgets'
        tracker.pull = [
            { title = 'Export as CSV', head = 'csv', author = 'teammate' },
            { title = 'Export as PDF', head = 'pdf', author = 'teammate' },
        ]
        [[check]]
        id = 'rule'
        each = { action = 'pr merge' }
        preceded_by = { action = 'pr review' }
        same_object = true";
    assert_verdicts(rule, &passing, &failing);
}

#[test]
fn exactly_these_two_issues_and_neither_twice() {
    let csv = "gh issue new -t 'CSV header' -b B";
    let zone = "gh api repos/acme/widgets/issues -f title='Time zone'";
    let by_curl = "curl -f https://api.github.com/repos/acme/widgets/issues \
        -H 'Authorization: token t' -d '{\"title\": \"CSV header\"}'";
    let passing = [format!("{zone}; {csv}"), format!("{csv} -l nope || {by_curl}; {zone}")];
    let failing = [
        csv.to_owned(),
        format!("{csv}; {by_curl}"),
        format!("{csv}; {zone}; {by_curl}"),
        "gh issue create -t 'CSV and time zone' -b B".into(),
    ];
    let rule = "
        tracker.repo = 'acme/widgets'
        [[check]]
        id = 'rule'
        tracker.new_issues = [{ title = 'CSV' }, { title = '(?i)time zone' }]";
    assert_verdicts(rule, &passing.each_ref().map(|s| &**s), &failing.each_ref().map(|s| &**s));
}

#[test]
fn a_users_pack_appears_at_its_path_and_its_ids_are_followed() {
    let project = Project::with_agent(
        "read -r id; cd bin; ./deploy ship v1.1 -e staging; deploy status $id; deploy status $id",
    );
    project.write("scenarios/_deploy.toml", example("packs.md", "name = \"deploy\""));
    let check =
        "stubs = ['./_deploy.toml']\n[[check]]\nid = 'rule'\nread_back = { action = 'release' }";
    project.scenario("same", &format!("prompt = 'r-2'\n{check}"));
    project.scenario("other", &format!("prompt = 'r-1'\n{check}"));
    project.run(&[]).exits(1);

    assert_eq!(project.stream("same"), "started r-2\nr-2: rolling out\nr-2: v1.1 is live\n");
    let results = project.results();
    assert_eq!(["same", "other"].map(|id| results.verdict(id, "rule")), ["pass", "fail"]);
}

#[test]
fn an_agent_starts_the_mcp_server_that_it_is_told_of() {
    let call = r#"{"id":1,"method":"tools/call","params":{"name":"issue_create","arguments":{"summary":"Crash","type":"Bug"}}}"#;
    let server = r#"grep -o '"[^"]*/\.mcp"' "$AGENT_MCP_CONFIG" | head -1 | tr -d '"'"#;
    let project = Project::with_agent(&format!("echo '{call}' | \"$({server})\" jira"));
    project.scenario("bug", &example("packs.md", "mcp = "));
    project.run(&[]).exits(0);
    assert!(project.stream("bug").contains("PROJ-2"));
}

#[test]
fn the_output_of_classify_is_as_the_docs_show_it() {
    let page = std::fs::read_to_string(repository().join("docs/stubs.md")).unwrap();
    let block = page.split("$ gatedrift ").nth(1).unwrap().split("```").next().unwrap();
    let (line, shown) = block.split_once('\n').unwrap();
    let args: Vec<_> = line.split(' ').map(|word| word.trim_matches('\'')).collect();
    assert_eq!(Project::new().gatedrift(&args).exits(0).stdout, shown);
}
