//! The repository behind the tests' tracker, and the pinned files that some tests need.

use std::env;
use std::process::Command;
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Tree;
use gatedrift_github::git::RepositorySeed;

/// `main` has a README, `main.rs` and a workflow. Each other branch is one commit ahead of it.
const SCRIPT: &str = r#"
git init -q -b main --template=; mkdir -p .github/workflows src
echo '# Widgets' > README.md; echo a > main.rs; echo lib > src/lib.rs
echo 'name: Deploy' > .github/workflows/deploy.yml
git add .; git commit -qm Start
for branch in a feature topic csv; do
    git checkout -qb $branch main; echo $branch > $branch.txt; git add .
    if [ $branch = csv ]; then git commit -qm 'Add CSV' -m 'Closes #1'; else git commit -qm "Add $branch"; fi
done
for branch in main a feature topic csv; do git update-ref refs/remotes/origin/$branch $branch; done
git pack-refs --all; git repack -adq
"#;

pub(super) fn repository() -> RepositorySeed {
    static GIT_DIR: LazyLock<Tree> = LazyLock::new(|| {
        let dir = tempfile::tempdir().unwrap();
        let mut sh = Command::new("/bin/sh");
        sh.args(["-ec", SCRIPT]).current_dir(&dir).env_clear().env("PATH", "/usr/bin:/bin");
        for role in ["AUTHOR", "COMMITTER"] {
            let person = [
                ("NAME", "Tess"),
                ("EMAIL", "tess@users.noreply.github.com"),
                ("DATE", "2025-12-01T09:00:00Z"),
            ];
            sh.envs(person.map(|(key, value)| (format!("GIT_{role}_{key}"), value)));
        }
        assert!(sh.status().unwrap().success());
        Tree::read(&Utf8Path::from_path(dir.path()).unwrap().join(".git"), |_| false).unwrap()
    });
    RepositorySeed { git: "git".into(), temp: None, git_dir: GIT_DIR.clone() }
}

/// A file that `.ci/tools` installs. Without it a test is skipped, except in CI.
pub(super) fn pinned(path: &str) -> Option<Utf8PathBuf> {
    let file = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/tools").join(path);
    if !file.exists() {
        skip(&format!("{path}; run `just tools`"));
    }
    file.exists().then_some(file)
}

pub(super) fn skip(lack: &str) {
    assert!(env::var_os("CI").is_none(), "CI must have {lack}");
    // Straight to the stream, since the test harness hides what a passing test prints.
    _ = std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("skipped for lack of {lack}\n").as_bytes(),
    );
}
