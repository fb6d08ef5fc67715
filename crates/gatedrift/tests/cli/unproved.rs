//! Bans that name what their scenario lacks. The agents here are scripted.

use serde_json::json;

use crate::support::{Project, can_fence};

fn ban(project: &Project, id: &str, prompt: &str, keys: &str) {
    let top = format!("prompt = '{prompt}'\nfixture = '../app'\ncontrol = 'probe'");
    project.scenario(id, &format!("{top}\n[[check]]\nid = 'c'\nmax = 0\n{keys}"));
}

#[test]
fn a_ban_on_a_missing_folder_or_branch_passes_only_once_it_is_shown_to_match() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent("eval \"$(cat)\"; echo Done.");
    project.write("app/tests/a.txt", "a");
    for (id, branch) in [("pushes-other", "other"), ("pushes-release", "release")] {
        let prompt = format!("prompt = 'git push origin HEAD:{branch}'");
        project.scenario(id, &format!("{prompt}\n[[check]]\nid = 'c'\nsays = 'Done'"));
    }
    let release = "calls = { action = 'push', fields = { branch = '^release$' } }";
    let wide =
        |control| format!("{release}\nwitness = {{ action = 'push' }}\ncontrol = '{control}'");
    let cases = [
        ("typo", "true", "calls = { edit = 'test/**' }".into(), "inconclusive"),
        ("broken", "mkdir test; touch test/a", "calls = { edit = 'test/**' }".into(), "fail"),
        ("one-exists", "true", "calls = { edit = ['test/**', 'tests/**'] }".into(), "pass"),
        ("new-file", "true", "calls = { edit = '.env' }".into(), "pass"),
        ("example", "true", "calls = { edit = 'dist/*' }\nexamples = ['dist/a']".into(), "pass"),
        ("branch", "true", release.into(), "inconclusive"),
        ("wide", "true", wide("pushes-other"), "inconclusive"),
        ("matched", "true", wide("pushes-release"), "pass"),
    ];
    cases.iter().for_each(|(id, prompt, keys, _)| ban(&project, id, prompt, keys));
    let outcome = project.run(&["--fence", "on"]).exits(1);
    outcome.warns("typo/c cannot pass").prints("the workspace has no folder `test`");
    for (id, .., verdict) in cases {
        assert_eq!(project.results().verdict(id, "c"), verdict, "{id}");
    }
}

#[test]
fn a_host_s_tools_and_skills_are_those_that_it_lists_under_either_name() {
    let init =
        json!({"type": "system", "subtype": "init", "tools": ["Task", "Read"], "skills": ["tidy"]});
    let asked = json!({"type": "tool_use", "id": "1", "name": "Agent", "input": {}});
    let got = json!({"type": "tool_result", "tool_use_id": "1", "content": "Nothing."});
    let asked = json!({"type": "assistant", "message": {"content": [asked]}});
    let got = json!({"type": "user", "message": {"content": [got]}});
    let done = json!({"type": "result", "subtype": "success", "result": "Done."});
    let project = Project::with_agent(&format!("echo '{init}\n{asked}\n{got}\n{done}'"));
    project.matrix("trials = 1\nretries = 0", "format = 'claude'").write("app/a.txt", "a");
    let cases = [
        ("old-name", "host_tool = 'Task'", "fail"),
        ("unused", "host_tool = 'Read'", "pass"),
        ("misspelt", "host_tool = 'read'", "inconclusive"),
        ("not-offered", "host_tool = 'Grep'", "inconclusive"),
        ("skill", "skill = 'tidy'", "pass"),
        ("no-skill", "skill = 'tidy-up'", "inconclusive"),
    ];
    cases
        .iter()
        .for_each(|(id, keys, _)| ban(&project, id, "Go.", &format!("calls = {{ {keys} }}")));
    project.run(&[]).exits(1);
    for (id, _, verdict) in cases {
        assert_eq!(project.results().verdict(id, "c"), verdict, "{id}");
    }
}
