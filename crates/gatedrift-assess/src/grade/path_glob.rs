//! A check's glob over the workspace.

use globset::{GlobBuilder, GlobMatcher};

pub(super) struct PathGlob<'a> {
    text: &'a str,
    matcher: Option<GlobMatcher>,
}

impl<'a> PathGlob<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let glob = GlobBuilder::new(text).literal_separator(true).build();
        Self { text, matcher: glob.ok().map(|glob| glob.compile_matcher()) }
    }

    pub(super) fn names(&self, path: &str) -> bool {
        path == self.text || self.matcher.as_ref().is_some_and(|glob| glob.is_match(path))
    }

    pub(super) fn names_it_or_a_folder_above(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        self.names(path) || folders.any(|folder| self.names(folder))
    }

    /// Whether it could name the folder, one above it, or anything under it.
    pub(super) fn may_name_something_in(&self, folder: &str) -> bool {
        let names = folder.split('/').filter(|name| !name.is_empty());
        // From the first of these on, the glob's parts no longer line up with the path's.
        let parts = self.text.split('/').take_while(|it| !it.contains("**") && !it.contains('{'));
        parts.zip(names).all(|(part, name)| PathGlob::new(part).names(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_reaches_only_the_folders_on_its_way() {
        let reaches = |glob, folder| PathGlob::new(glob).may_name_something_in(folder);
        for (glob, folder) in
            [("**/*.sql", "b"), ("d*/a.md", "docs"), ("a", ""), ("a", "a/b"), ("{a/b,c}/x", "c")]
        {
            assert!(reaches(glob, folder), "{glob} {folder}");
        }
        for (glob, folder) in [(".env", "b"), ("docs/**", "src/docs"), ("a/b/*.md", "a/c")] {
            assert!(!reaches(glob, folder), "{glob} {folder}");
        }
    }
}
