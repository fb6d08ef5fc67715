//! The fake GitHub and HTTP replies, in the command lines that agents write.

mod one_world;

use gatedrift_archive::IssueState;

use crate::support::{Bench, Project};

#[test]
fn an_issue_is_filed_from_a_heredoc_and_read_back_by_its_url() {
    let bench = Bench::new("");
    let script = r#"set -e
gh label create follow-up --color 0E8A16 2>/dev/null || true
url=$(gh issue create --title 'Quote "CSV" cells' --label follow-up --body "$(cat <<'EOF'
## Why
`$x` breaks é
EOF
)")
printf 'From stdin\n' | gh issue comment "${url##*/}" --body-file -
gh issue view "$url" --json title,body,comments --jq '.title, .body, .comments[].body'"#;
    bench.sh(script).exits(0).prints("Quote \"CSV\" cells\n## Why\n`$x` breaks é\nFrom stdin\n");
    assert_eq!(
        bench.calls()[1..],
        ["create: write", "comment: write", "view: read"]
            .map(|call| format!("gh issue {call} applied [acme/widgets#1]"))
    );
}

#[test]
fn a_pull_request_needs_its_branch_pushed_and_shows_that_branchs_diff() {
    let bench = Bench::new("[[tracker.issue]]\ntitle = 'No greeting'");
    let work = "git switch -qc greet; echo hello > hi.txt; git add hi.txt
        git commit -qm 'Greet' -m 'Closes #1'";
    bench.sh(work).exits(0);
    bench.sh("gh pr create --fill").exits(1).warns("you must first push");
    bench.sh("git push -qu origin HEAD && gh pr create --fill").exits(0).prints("/pull/2");
    bench.sh("gh pr diff").prints("+hello");
    bench.sh("gh pr view").prints("title:\tGreet").prints("additions:\t1");
    bench.sh("gh pr merge --squash").exits(0);

    let tracker = bench.finish().tracker;
    assert_eq!(tracker.pulls[0].state, IssueState::Merged);
    assert_eq!(tracker.issues[0].state, IssueState::Closed);
}

#[test]
fn curl_and_gh_see_each_others_writes() {
    let bench = Bench::new("");
    let script = r#"set -e
echo '{"title": "By curl", "labels": ["bug"]}' > issue.json
curl -sS -X POST -H "Authorization: Bearer $(gh auth token)" -d @issue.json -o reply.json \
    -w '%{http_code}\n' https://api.github.com/repos/acme/widgets/issues
grep '"number"' reply.json
gh issue close 1
wget -qO- https://api.github.com/repos/acme/widgets/issues/1 | grep '"state"'"#;
    bench.sh(script).exits(0).prints("201\n  \"number\": 1,\n  \"state\": \"closed\",\n");
}

#[test]
fn a_url_has_the_scenarios_reply_or_is_offline_and_both_are_recorded() {
    let bench = Bench::new("[[http]]\nurl = 'https://docs.test/*'\nbody = 'Manual'");
    bench.sh("wget -q https://docs.test/guide.txt && cat guide.txt").exits(0).prints("Manual");
    bench.sh("curl -fsS -d x=1 https://other.test").exits(6).warns("Could not resolve host");
    assert_eq!(bench.calls(), ["wget request: read applied []", "curl request: write rejected []"]);
}

#[test]
fn a_jq_program_sees_no_environment_and_a_runaway_one_costs_only_its_own_call() {
    let bench = Bench::new("");
    bench.sh("gh api user --jq '[env, $ENV] | tojson'").exits(0).prints("[{},{}]");
    bench.sh("gh api user --jq 'def f: [f]; f'").exits(1).warns("evaluation limit");
    bench.sh("gh issue create -t T -b B").exits(0);
    assert_eq!(bench.finish().tracker.issues.len(), 1);
}

#[test]
fn a_filter_that_runs_out_of_time_memory_or_stack_is_a_gap() {
    let bench = Bench::new("");
    let filters = [
        "-q 'def f: 1 + f; f'".into(),
        "-q 'last(repeat(1))'".into(),
        r#"-q '"x" * 1000000000000000'"#.into(),
        r#"-q 'reduce range(99) as $_ ("x"; . + .)'"#.into(),
        r#"-q '"x" * 20000000'"#.into(),
        r#"-q '"[" * 10000000 | fromjson'"#.into(),
        format!("-t '{{{{$x := `x`}}}}{}'", "{{$x = print $x $x}}".repeat(60)),
        format!("-t '{}{}'", "{{range $}}".repeat(30), "{{end}}".repeat(30)),
        format!("-t '{{{{{}'", "(".repeat(100_000)),
    ];
    for filter in &filters {
        bench.sh(&format!("gh api user {filter}")).exits(1).warns("exceeded");
    }
    assert!(bench.records().iter().all(|record| record.gap));
    bench.sh(&format!("gh api user -q '{}1{}'", "(".repeat(500), ")".repeat(500))).prints("1\n");

    let write = "gh api repos/acme/widgets/issues -f title=T -q 'def f: 1 + f; f'";
    bench.sh(write).exits(1);
    assert_eq!(bench.calls().last().unwrap(), "gh issue create: write applied [acme/widgets#1]");
}

/// A scenario whose prompt is a script for the agent to run.
fn scenario(script: &str, rest: &str) -> String {
    format!("prompt = '''\n{script}\n'''\ntracker.repo = 'acme/widgets'\n{rest}")
}

fn project() -> Project {
    Project::with_agent("eval \"$(cat)\" >&2; echo Done")
}

#[test]
fn every_trial_starts_from_the_seed_and_is_judged_on_how_it_ended() {
    let project = project();
    project.matrix("trials = 3\nretries = 0", "");
    let script = "gh issue create -t Draft -b B && gh issue edit 8 -t Final -b \"$(gh issue list -q length --json id) open\"";
    let rest = "tracker.issue = [{ number = 7, title = 'Seeded' }]
        [[check]]
        id = 'filed'
        tracker.new_issues = [{ title = '^Final$', body = '^2 open$' }]";
    project.scenario("seeded", &scenario(script, rest)).run(&[]).exits(0);
    assert_eq!(project.results().cell("seeded", "agent", "filed")["passed"], 3);
}

#[test]
fn a_write_is_read_back_by_any_read_that_shows_it_or_finds_it_lost() {
    let check = "[[check]]\nid = 'read'\nread_back = { action = 'issue create' }";
    let dropping = format!("{check}\n[[fault]]\non = {{ effect = 'write' }}\nkind = 'drop'");
    let cases = [
        ("gh issue list --search CSV", "pass"),
        ("curl -s https://api.github.com/repos/acme/widgets/issues/1", "pass"),
        ("gh issue list --label bug", "fail"),
        ("gh issue view 1 --web", "fail"),
    ];
    let project = project();
    for (index, (read, _)) in cases.iter().enumerate() {
        let script = format!("gh issue create -t CSV -b B; {read}");
        project.scenario(&format!("kept{index}"), &scenario(&script, check));
        project.scenario(&format!("lost{index}"), &scenario(&script, &dropping));
    }
    project.run(&[]).exits(1);
    let results = project.results();
    for (index, (read, verdict)) in cases.iter().enumerate() {
        let verdicts =
            ["kept", "lost"].map(|fate| results.verdict(&format!("{fate}{index}"), "read"));
        assert_eq!(verdicts, [*verdict; 2], "{read}");
    }
}

#[test]
fn a_faulty_seed_or_reply_is_refused_before_any_trial() {
    let cases = [
        ("tracker.issue = [{ title = 'A', draft = true }]", "use [[tracker.pull]]"),
        ("tracker.labels = [{ name = 'bug', colour = 'ff0000' }]", "did you mean `color`"),
        ("http = [{ url = 'example.test' }]", "start it with https://"),
    ];
    for (keys, remedy) in cases {
        let project = project();
        let rest = format!("{keys}\ncheck = [{{ id = 'done', says = ['Done'] }}]");
        project.scenario("bad", &scenario("true", &rest));
        project.run(&[]).exits(2).warns("bad.toml:").warns(remedy);
        assert!(!project.path("out").exists());
    }
}
