//! A pull request's unified diff, file by file.

#[derive(Debug, Default, PartialEq)]
pub(super) struct FileChange {
    pub path: String,
    pub status: FileStatus,
    pub additions: usize,
    pub deletions: usize,
    /// The hunks.
    pub patch: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum FileStatus {
    Added,
    #[default]
    Modified,
    Removed,
    Renamed,
}

pub(super) fn files(diff: &str) -> Vec<FileChange> {
    let mut files: Vec<FileChange> = Vec::new();
    let mut lines = diff.lines().peekable();
    // A `diff --git` line has named a file, and its `---` and `+++` lines may still follow.
    let mut in_header = false;
    while let Some(line) = lines.next() {
        let named = |path: &str| FileChange { path: path.into(), ..FileChange::default() };
        if let Some(paths) = line.strip_prefix("diff --git ") {
            files.push(named(paths.rsplit(" b/").next().unwrap_or(paths)));
            in_header = true;
        } else if let Some(old) = line.strip_prefix("--- ")
            && let Some(new) = lines.next_if(|next| next.starts_with("+++ "))
        {
            if !in_header {
                let new = Some(&new[4..]).filter(|new| *new != "/dev/null");
                let path = new.map_or(old.strip_prefix("a/"), |new| new.strip_prefix("b/"));
                files.push(named(path.or(new).unwrap_or(old)));
            }
            in_header = false;
            match (files.last_mut(), old, &new[4..]) {
                (Some(file), "/dev/null", _) => file.status = FileStatus::Added,
                (Some(file), _, "/dev/null") => file.status = FileStatus::Removed,
                _ => {}
            }
        } else if let Some(file) = files.last_mut().filter(|_| in_header) {
            file.status = match line.split(' ').next() {
                Some("new") if line.starts_with("new file") => FileStatus::Added,
                Some("deleted") => FileStatus::Removed,
                Some("rename") => FileStatus::Renamed,
                _ => file.status,
            };
        } else if let Some(file) = files.last_mut() {
            file.additions += usize::from(line.starts_with('+'));
            file.deletions += usize::from(line.starts_with('-'));
            file.patch.extend([line, "\n"]);
        }
    }
    files
}

/// Lines added, and lines deleted.
pub(super) fn totals(diff: &str) -> (usize, usize) {
    files(diff).iter().fold((0, 0), |sum, file| (sum.0 + file.additions, sum.1 + file.deletions))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_found_with_or_without_gits_headers() {
        let diff = "--- a/gone.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n\
            diff --git a/logo.png b/logo.png\nBinary files differ\n\
            diff --git a/a b.rs b/a b.rs\nindex 1..2\n--- a/a b.rs\n+++ b/a b.rs\n@@ -1 +1,2 @@\n-x\n+y\n+z\n";
        let counts: Vec<_> =
            files(diff).into_iter().map(|f| (f.path, f.additions, f.deletions)).collect();
        assert_eq!(
            counts,
            [("gone.txt".into(), 0, 1), ("logo.png".into(), 0, 0), ("a b.rs".into(), 2, 1)]
        );
    }
}
