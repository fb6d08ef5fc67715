//! `init --container`.

use crate::support::{Project, repository};

#[test]
fn a_new_project_gets_a_containerfile_that_both_matrices_name() {
    let project = Project::new();
    project.gatedrift(&["init", "--container"]).exits(0).prints("wrote Containerfile");
    let file = project.read("Containerfile");
    assert!(file.contains("@anthropic-ai/claude-code@") && !file.contains("codex"), "{file}");
    for matrix in ["matrices/demo.toml", "matrices/tiers.toml"] {
        assert!(project.read(matrix).contains("\ncontainer = { file = \"../Containerfile\" }\n"));
        project.gatedrift(&["lint", matrix]).exits(0);
    }
    project.gatedrift(&["init", "--container"]).exits(0).prints("has a container already");
    assert_eq!(project.read("Containerfile"), file);
}

#[test]
fn an_existing_project_keeps_its_files_and_gets_its_hosts_at_the_tested_versions() {
    let project = Project::new();
    let tiers = ["codex", "gemini", "opencode", "copilot"]
        .map(|it| format!("[[tier]]\r\nhost = '{it}'\r\n"));
    let rest = format!("scenarios = ['s']\r\n{}[judge]\r\nhost = 'claude'\r\n", tiers.concat());
    project.write("m.toml", format!("\u{feff}# Ours\r\n{rest}")).write("Containerfile", "FROM app");
    project.gatedrift(&["init", "--container"]).exits(0);

    let key = "container = { file = \"gatedrift.Containerfile\" }";
    assert_eq!(project.read("m.toml"), format!("\u{feff}# Ours\r\n{key}\r\n{rest}"));
    assert!(project.read("Containerfile") == "FROM app" && !project.path("scenarios").exists());
    let (file, tested) = (project.read("gatedrift.Containerfile"), repository().join(".ci/tools"));
    let packages = file.lines().filter_map(|line| line.strip_prefix("    ")?.split(' ').next());
    let tested = project.read(tested.as_str());
    assert_eq!(packages.filter(|it| tested.split_whitespace().any(|word| word == *it)).count(), 5);
}

#[test]
fn a_faulty_container_key_is_refused_with_its_place() {
    let project = Project::with_agent("");
    project.scenario("s", super::kit::DONE);
    for (key, fault) in [
        ("container = {}", "give one of `file` and `image`"),
        ("container.image = '--privileged'", "name an image"),
        ("container.file = 'Containerfil'", "does not exist"),
    ] {
        project.matrix(key, "").run(&["--dry-run"]).exits(2).warns(fault).warns("matrix.toml:2");
    }
}
