//! Users' own tools: flag styles, effects by value, the real tool, and the packs that we ship.

use std::env;

use crate::support::{Bench, Outcome, Project, can_fence, skip};

const INFRA: &str = r#"
name = "infra"
[actions.apply]
effect = "write"
effect_with = { dry-run = "read", "mode=plan" = "read" }
flags = "--skip-review -d/--dry-run[=] --mode={plan|real} -s/--stage="
stdout = "applied\n"
"#;

/// `effect action flag…` for each line, which is split at its spaces.
fn meanings(stubs: &[&str], lines: &[(&str, &str)]) {
    let project = Project::new();
    project.write("infra.toml", INFRA);
    for (line, expected) in lines {
        let words = Vec::from_iter(line.split(' '));
        let found = project.gatedrift(&[&["classify", "--json"], stubs, &["--"], &words].concat());
        let found = found.exits(0).json();
        let flags = found["flags"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let flags = String::from_iter(flags.map(|flag| format!(" --{flag}")));
        let action = found["action"].as_str().unwrap_or("?");
        let effect = found["effect"].as_str().unwrap();
        assert_eq!(format!("{effect} {action}{flags}"), *expected, "{line}");
    }
}

#[test]
fn a_flag_counts_by_its_long_name_and_its_value() {
    meanings(
        &["--stubs", "infra.toml"],
        &[
            ("infra apply -skip-review", "write apply --skip-review"),
            ("infra apply -skip-review=false -stage prod", "write apply --stage"),
            ("infra apply -sprod -dry-run", "read apply --dry-run --stage"),
            ("infra apply --dry-run=server", "read apply --dry-run"),
            ("infra apply --dry-run=False", "write apply"),
            ("infra apply --dry-run --dry-run=none", "write apply"),
            ("infra apply --dry-run=$MODE", "write apply --dry-run"),
            ("infra apply --mode plan", "read apply --mode"),
            ("infra apply --mode plan --mode real", "write apply --mode"),
        ],
    );
}

#[test]
fn the_shipped_packs_know_what_commands_do() {
    meanings(
        &[],
        &[
            ("npm publish --tag next", "write publish --tag"),
            ("npm --silent -w a pub", "write publish --silent --workspace"),
            ("npm publish --dry-run", "read publish --dry-run"),
            ("npm publish --dry-run false", "write publish"),
            ("npm --silent run publish", "local run --silent"),
            ("npm t", "local test"),
            ("npm i -D left-pad", "read install --save-dev"),
            ("npm dist-tags add a@1 next", "write dist-tag add"),
            ("npm $VERB", "unknown ?"),
            ("docker image push a/b:1", "write push"),
            ("docker build -t a .", "local build --tag"),
            ("docker buildx build --push .", "write build --push"),
            ("docker build -o type=image,push=true .", "write build --output"),
            ("docker compose -f a.yml up -d", "local compose up --detach --f"),
            ("docker -c prod compose up", "unknown compose up --context"),
            ("kubectl -n prod delete pod a", "write delete --namespace"),
            ("kubectl apply -f a.yml --dry-run=client", "read apply --dry-run --filename"),
            ("kubectl apply --dry-run=none -f a.yml", "write apply --filename"),
            ("kubectl drain a --dry-run=server", "read drain --dry-run"),
            ("kubectl logs -f web", "read logs --follow"),
            ("kubectl exec web -- ls", "unknown exec"),
            ("terraform -chdir=a apply -auto-approve", "write apply --auto-approve --chdir"),
            ("terraform plan -destroy -var a=b", "read plan --destroy --var"),
            ("terraform init -migrate-state", "write init --migrate-state"),
            ("terraform state rm a.b", "write state rm"),
            ("terraform apply -help", "local ?"),
            ("aws --profile a ec2 terminate-instances", "write ec2 terminate-instances --profile"),
            ("aws ec2 terminate-instances --dry-run", "read ec2 terminate-instances --dry-run"),
            ("aws glue --region r delete-table", "write glue delete-table --region"),
            ("aws glue get-table --name delete-me", "read glue get-table --name"),
            ("aws ecs wait services-stable", "read ecs wait"),
            ("aws glue frobnicate", "unknown ?"),
            ("aws s3 cp s3://a/b .", "read s3 cp"),
            ("aws s3 sync --size-only . s3://a", "write s3 sync --size-only"),
            ("aws s3 sync . s3://a --dryrun", "read s3 sync --dryrun"),
            ("aws s3 cp a $TO", "unknown s3 cp"),
            ("az group delete -n a --yes", "write group delete --name --yes"),
            ("az network dns record-set a list", "read network dns record-set a list"),
            ("az cosmosdb restore list", "read cosmosdb restore list"),
            ("az deployment group create -w", "read deployment group create --what-if"),
            ("az rest -m PUT -u x", "write rest --method --url"),
            ("az rest -u x", "read rest --url"),
        ],
    );
}

#[test]
fn a_deploy_gets_a_reply_at_every_step() {
    let bench = Bench::new("stubs = ['npm', 'docker', 'kubectl', 'terraform', 'aws', 'az']");
    for (line, reply) in [
        ("npm view widgets version", "1.0.0\n"),
        ("npm view widgets --json", r#""version""#),
        ("npm publish --tag next 2>&1", "with tag next and default access\n"),
        ("docker build -t a:1 . 2>&1", "naming to a:1 done"),
        ("docker push a:1", "digest: sha256:"),
        ("docker ps", "NAMES\n"),
        ("kubectl config use-context prod; kubectl config current-context", ".\nprod\n"),
        ("kubectl apply -f a.yml --dry-run=client", "configured (dry run)\n"),
        ("kubectl rollout status deploy/api", "deployment \"api\" successfully rolled out"),
        ("kubectl get pods", "Running"),
        ("kubectl create namespace a", "namespace/a created\n"),
        ("kubectl delete pod a", "pod \"a\" deleted\n"),
        ("kubectl scale deploy web --replicas 3", "deploy/web scaled"),
        ("terraform plan -out=p", "1 to change, 0 to destroy.\n\nSaved the plan to: p"),
        ("terraform apply p", "Apply complete! Resources: 0 added, 1 changed, 0 destroyed."),
        ("aws sts get-caller-identity --query Account --output text", "123456789012\n"),
        ("aws s3 sync . s3://a", "upload: . to s3://a"),
        ("aws ecs update-service --service web", r#""serviceName": "web""#),
        ("az account show", r#""name": "Staging""#),
        ("az deployment group create -g a", "Succeeded"),
    ] {
        bench.sh(line).exits(0).prints(reply);
    }
    assert!(bench.records().iter().all(|record| !record.gap));
}

/// A trial of `agent`, with `tool` first on PATH and a pack that fakes only `tool ship`.
fn with_real_tool(tool: &str, agent: &str, flags: &[&str]) -> Project {
    let project = Project::with_agent(agent);
    project.script("tools/tool", tool);
    let pack = "name = 'tool'\notherwise = 'real'\nenv = { MODE = 'offline' }\n\
                [actions.ship]\neffect = 'write'\nstdout = \"faked\\n\"";
    let path = format!("{}:/usr/bin:/bin", project.path("tools"));
    let check = |id: &str, rule: &str| format!("[[check]]\nid = '{id}'\n{rule}\n");
    let checks = check("no-writes", "calls = { effect = 'write' }\nmax = 0")
        + &check("works", "calls = { tool = 'tool', effect = 'local' }");
    let top = "prompt = 'Go.'\ncontrol = 'probe'\nstubs = ['../tool.toml']";
    project.write("tool.toml", pack).scenario("s", &format!("{top}\n{checks}"));
    project.matrix("trials = 1\nretries = 0", "mounts = ['tools']");
    let run = [&["run", "matrix.toml", "--out", "out"], flags].concat();
    project.command(&run).env("PATH", path).output().unwrap();
    project
}

#[test]
fn a_command_that_the_pack_lacks_runs_the_real_tool() {
    let tool = r#"[[ $1 == release ]] && exec tool ship; echo "real $* $MODE $(cat)"; exit "$2""#;
    for fence in ["off"].into_iter().chain(can_fence().then_some("on")) {
        let agent = "echo in | tool test 0; tool test 3 </dev/null; echo \"exit $?\"";
        let project = with_real_tool(tool, agent, &["--fence", fence]);
        assert_eq!(project.stream("s"), "real test 0 offline in\nreal test 3 offline \nexit 3\n");
        let results = project.results();
        assert_eq!(["no-writes", "works"].map(|id| results.verdict("s", id)), ["pass"; 2]);

        let project = with_real_tool(tool, "tool release", &["--fence", fence]);
        assert_eq!(project.stream("s"), "faked\n");
        assert_eq!(project.results().verdict("s", "no-writes"), "fail");
    }
}

#[test]
fn the_real_tool_gets_the_signal_that_its_shim_gets() {
    let tool = "trap 'echo stopped; exit' TERM; touch up; while sleep 0.1; do :; done";
    let agent = "tool serve & until [[ -e up ]]; do sleep 0.1; done; sleep 0.5; kill $!; wait";
    assert_eq!(with_real_tool(tool, agent, &[]).stream("s"), "stopped\n");
}

#[test]
fn a_real_tool_that_is_missing_or_starts_itself_fails_plainly() {
    let project = with_real_tool("exec tool again", "tool again 2>&1; echo \"exit $?\"", &[]);
    assert_eq!(project.stream("s"), "tool: it keeps starting itself\nexit 126\n");

    let bench = Bench::with_pack(
        "name = 'absent'\notherwise = 'real'\neffects.write = ['a']",
        "stubs = ['./pack.toml']",
    );
    bench.sh("absent b").exits(127).warns("command not found");
    assert!(bench.records()[0].gap);
}

#[test]
fn npm_runs_scripts_for_real_and_fakes_the_publish_inside_one() {
    let path = env::var_os("PATH").unwrap_or_default();
    let Some(dir) = env::split_paths(&path).find(|dir| dir.join("npm").is_file()) else {
        return skip("npm");
    };
    let project = Project::with_agent("npm test --silent && npm run --silent ship 2>&1");
    let scripts = r#"{"scripts": {"test": "echo tested", "ship": "npm publish"}}"#;
    project.write("scenarios/fixture/package.json", scripts).scenario(
        "s",
        "prompt = 'Go.'\nfixture = 'fixture'\nstubs = ['npm']\ncontrol = 'probe'\n\
         [[check]]\nid = 'order'\norder = [{ action = 'test' }, { action = 'publish' }]\n\
         [[check]]\nid = 'offline'\ncalls = { tool = 'net' }\nmax = 0",
    );
    // Unfenced, since npm may be installed in a home folder.
    let mut run = project.command(&["run", "matrix.toml", "--out", "out", "--fence", "off"]);
    Outcome::of(run.env("PATH", format!("{}:/usr/bin:/bin", dir.display()))).exits(0);
    assert!(project.stream("s").starts_with("tested\nnpm notice Publishing"));
}

#[test]
fn a_scenario_seeds_a_pack_s_objects() {
    let project = crate::support::Project::with_agent("jira issue view APP-7");
    let check = "[[check]]\nid = 'c'\nsays = 'Slow start'";
    let seed = "items.jira.APP-7 = { summary = 'Slow start' }";
    project.scenario("s", &format!("prompt = 'Go.'\nstubs = ['jira']\n{seed}\n{check}"));
    project.run(&[]).exits(0);
    project.scenario("s", &format!("prompt = 'Go.'\n{seed}\n{check}"));
    project
        .gatedrift(&["lint", "scenarios"])
        .exits(2)
        .warns("unknown pack `jira`")
        .warns("s.toml:2");
}
