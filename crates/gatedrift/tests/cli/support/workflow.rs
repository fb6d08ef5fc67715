//! Runs a workflow's shell steps as GitHub would. Artifacts are folders, and the programs that
//! install things or reach GitHub are fakes.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::{Outcome, Project};

const CARGO: &str =
    r#"mkdir -p "$RUNNER_TEMP/bin"; cp "$FAKES/built" "$RUNNER_TEMP/bin/gatedrift""#;

/// The repository is private, and its last run is the one whose number is one less.
const GH: &str = r#"[[ $1 == repo ]] && needs=contents || needs=actions
[[ $PERMISSIONS == *"\"$needs\""* && ! -e $FAKES/outage ]] || { echo "HTTP 404" >&2; exit 1; }
case "$1 $2" in
  "repo view") echo main ;;
  "run list") echo $((GITHUB_RUN_ID - 1)) ;;
  "api repos/"*) run=${2#*/runs/}; [[ ! -d $FAKES/../${run%%/*}/artifacts/${2#*name=} ]] || echo 1 ;;
  "run download") [[ ! -e $FAKES/broken-download ]] && cp -r "$FAKES/../$3/artifacts/$5" "$7" ;;
esac"#;

type Variables = BTreeMap<String, String>;

pub(crate) struct Workflow {
    yaml: Value,
    /// What stands for the binary that the workflow builds.
    built: String,
}

pub(crate) struct WorkflowRun<'a> {
    project: &'a Project,
    dir: Utf8PathBuf,
    /// What expressions can name.
    context: Variables,
    pub(crate) artifacts: Utf8PathBuf,
    pub(crate) summary: String,
    pub(crate) log: String,
    /// The names of the steps that failed.
    pub(crate) failed: Vec<String>,
}

impl Workflow {
    pub(crate) fn read(file: &Path) -> Self {
        let yaml = serde_saphyr::from_str(&fs::read_to_string(file).unwrap()).unwrap();
        Self { yaml, built: format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_gatedrift")) }
    }

    pub(crate) fn building(self, script: &str) -> Self {
        Self { built: script.into(), ..self }
    }

    /// The text of every shell step.
    pub(crate) fn scripts(&self) -> impl Iterator<Item = &str> {
        let steps =
            entries(&self.yaml["jobs"]).flat_map(|(_, job)| job["steps"].as_array().unwrap());
        steps.filter_map(|step| step["run"].as_str())
    }

    /// Later inputs take the place of earlier ones.
    pub(crate) fn run<'a>(
        &self,
        project: &'a Project,
        id: u32,
        inputs: &[(&str, &str)],
    ) -> WorkflowRun<'a> {
        let fakes = project.home.join("fakes");
        let npm = r#"[[ $1 == view ]] && echo 1.2.3 || echo "npm $*""#;
        for (name, body) in [
            ("sudo", ""),
            ("rustup", ""),
            ("cargo", CARGO),
            ("npm", npm),
            ("gh", GH),
            ("built", &self.built),
        ] {
            project.script(fakes.join(name).as_str(), body);
        }
        let dir = project.home.join(id.to_string());
        let _ = fs::remove_dir_all(&dir);
        let mut context: Variables = inputs
            .iter()
            .map(|(name, value)| (format!("inputs.{name}"), value.to_string()))
            .collect();
        context.insert("vars.GATEDRIFT_GIT".into(), "https://example.test/gatedrift".into());
        let (artifacts, summary, log) = (dir.join("artifacts"), String::new(), String::new());
        let mut run =
            WorkflowRun { project, dir, context, artifacts, summary, log, failed: Vec::new() };
        for (name, job) in entries(&self.yaml["jobs"]) {
            let shards = job["strategy"]["matrix"]["shard"].as_str().map(|list| run.expand(list));
            let shards: Vec<u32> =
                serde_json::from_str(shards.as_deref().unwrap_or("[1]")).unwrap();
            for shard in shards {
                run.context.insert("matrix.shard".into(), shard.to_string());
                run.job(name, job, &self.yaml["env"]);
            }
            if name == "plan" && !run.failed.is_empty() {
                break;
            }
        }
        run
    }
}

impl WorkflowRun<'_> {
    fn job(&mut self, name: &str, job: &Value, shared: &Value) {
        let machine = self.dir.join(format!("{name}-{}", self.context["matrix.shard"]));
        let [temp, mut workspace] = ["temp", "work"].map(|folder| machine.join(folder));
        [&temp, &workspace].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        self.context.insert("runner.temp".into(), temp.to_string());
        let failures = self.failed.len();
        for step in job["steps"].as_array().unwrap() {
            if self.failed.len() > failures && step["if"] != "always()" {
                continue;
            }
            let with = |key: &str| self.expand(step["with"][key].as_str().unwrap_or_default());
            match step["uses"].as_str().and_then(|action| action.split('@').next()) {
                Some("actions/checkout") => workspace = self.project.dir.clone(),
                Some("actions/upload-artifact") => {
                    copy(&workspace.join(with("path")), &self.artifacts.join(with("name")));
                }
                Some("actions/download-artifact") => {
                    let pattern = self.artifacts.join(with("name") + &with("pattern"));
                    for artifact in glob::glob(pattern.as_str()).unwrap() {
                        let artifact = Utf8PathBuf::try_from(artifact.unwrap()).unwrap();
                        copy(&artifact, &workspace.join(with("path")));
                    }
                }
                Some(other) => panic!("no stand-in for {other}"),
                None => {
                    let token = serde_json::json!({"PERMISSIONS": job["permissions"].to_string()});
                    self.shell(
                        step,
                        &[&token, shared, &job["env"], &step["env"]],
                        &machine,
                        &workspace,
                    )
                }
            }
        }
        for (output, value) in entries(&job["outputs"]) {
            let value = self.expand(value.as_str().unwrap());
            self.context.insert(format!("needs.{name}.outputs.{output}"), value);
        }
        self.summary +=
            &fs::read_to_string(machine.join("GITHUB_STEP_SUMMARY")).unwrap_or_default();
    }

    fn shell(&mut self, step: &Value, envs: &[&Value], machine: &Utf8Path, workspace: &Utf8Path) {
        let read = |file: &str| fs::read_to_string(machine.join(file)).unwrap_or_default();
        let fakes = self.project.home.join("fakes");
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail", "-c", step["run"].as_str().unwrap()]).current_dir(workspace);
        bash.env_clear().env("HOME", &self.project.home).env("TMPDIR", &self.project.temp);
        bash.env(
            "PATH",
            format!("{}{fakes}:/usr/bin:/bin", read("GITHUB_PATH").replace('\n', ":")),
        );
        bash.env("FAKES", &fakes).env("RUNNER_TEMP", machine.join("temp"));
        bash.env("GITHUB_RUN_ID", self.dir.file_name().unwrap());
        bash.envs(
            ["GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"].map(|f| (f, machine.join(f))),
        );
        for (name, value) in envs.iter().flat_map(|env| entries(env)) {
            bash.env(name, self.expand(value.as_str().unwrap()));
        }
        let (name, outcome) = (step["name"].as_str().unwrap(), Outcome::of(&mut bash));
        self.log += &format!("--- {name}\n{}{}", outcome.stdout, outcome.stderr);
        if outcome.code != Some(0) && step["continue-on-error"] != true {
            self.failed.push(name.into());
        }
        let Some(id) = step["id"].as_str() else { return };
        for (key, value) in read("GITHUB_OUTPUT").lines().filter_map(|line| line.split_once('=')) {
            self.context.insert(format!("steps.{id}.outputs.{key}"), value.into());
        }
    }

    /// Knows `a.b`, `a.b || 'default'` and `fromJSON(a.b)`. What is not set is empty.
    fn expand(&self, text: &str) -> String {
        let Some((before, rest)) = text.split_once("${{ ") else { return text.into() };
        let (expression, after) = rest.split_once(" }}").unwrap();
        let expression = expression.trim_start_matches("fromJSON(").trim_end_matches(')');
        let (name, default) = expression.split_once(" || ").unwrap_or((expression, ""));
        let value = self.context.get(name).map_or(default.trim_matches('\''), String::as_str);
        format!("{before}{value}{}", self.expand(after))
    }
}

fn entries(mapping: &Value) -> impl Iterator<Item = (&String, &Value)> {
    mapping.as_object().into_iter().flatten()
}

/// A file, or a folder's files, into a folder. Like an artifact, it loses their modes.
fn copy(from: &Utf8Path, into: &Utf8Path) {
    let files = match from.read_dir_utf8() {
        Ok(entries) => entries.map(|entry| entry.unwrap().into_path()).collect(),
        Err(_) => Vec::from_iter(from.exists().then(|| from.to_owned())),
    };
    for file in files {
        fs::create_dir_all(into).unwrap();
        fs::write(into.join(file.file_name().unwrap()), fs::read(&file).unwrap()).unwrap();
    }
}
