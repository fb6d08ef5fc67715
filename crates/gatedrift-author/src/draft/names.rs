//! The paths that a model may write to. Its files end up in the user's repository, and in trials.

/// Hidden names that hold no command. Any other may be read by an agent, an editor or git.
const HIDDEN: [&str; 5] = [".gitignore", ".gitkeep", ".editorconfig", ".env.example", ".nvmrc"];
/// What an agent takes orders or settings from. `HEAD` would make its folder a repository, whose
/// `config` can name programs that git then runs outside the fence.
const LOADED: [&str; 11] = [
    "agents.md",
    "agents.override.md",
    "claude.md",
    "claude.local.md",
    "gemini.md",
    "skill.md",
    "opencode.json",
    "opencode.jsonc",
    "plugin.json",
    "gemini-extension.json",
    "head",
];
const LONGEST_PATH: usize = 200;
const LONGEST_NAME: usize = 60;

/// Whether this can name a scenario on any disk.
pub(super) fn is_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=LONGEST_NAME).contains(&name.len())
        && !name.starts_with('-')
        && name.chars().all(is_allowed)
}

/// Accepts only a relative path in its plainest form, so that it leads where it seems to.
pub(super) fn check_path(path: &str) -> Result<(), String> {
    // With ASCII alone, two names are one file only if they differ in case.
    let is_plain = |part: &str| {
        !(part.is_empty() || part.ends_with('.') || part.starts_with('-'))
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    if path.len() > LONGEST_PATH || !path.split('/').all(is_plain) {
        return Err(format!(
            "{path:.LONGEST_PATH$} is not a plain path inside the folder; use letters, digits, \
             `.`, `_` and `-`, and no `..`"
        ));
    }
    let is_loaded = |part: &&str| {
        (part.starts_with('.') && !HIDDEN.contains(part))
            || LOADED.contains(&part.to_ascii_lowercase().as_str())
    };
    match path.split('/').find(is_loaded) {
        Some(part) => Err(format!("{path}: programs take settings from `{part}`; leave it out")),
        None => Ok(()),
    }
}

/// Refuses paths that cannot all exist on a disk that ignores case.
pub(super) fn check_distinct<'a>(paths: impl Iterator<Item = &'a str>) -> Result<(), String> {
    let mut seen = std::collections::HashMap::new();
    for path in paths {
        let folders = path.match_indices('/').map(|(slash, _)| (&path[..slash], true));
        for entry @ (name, _) in folders.chain([(path, false)]) {
            let first = *seen.entry(name.to_ascii_lowercase()).or_insert(entry);
            if first != entry {
                return Err(format!("{path} collides with {}; rename one", first.0));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_path_that_no_program_takes_settings_from_is_accepted() {
        for path in ["a/src/__init__.py", "a/p/.gitignore", "a/README.md"] {
            assert_eq!(check_path(path), Ok(()));
        }
        let outside = ["", "/a", "~/a", "a/../b", "a/./b", "a//b", "a/", r"a\..\b", "C:a", "a/é"];
        let loaded =
            ["a/.git/config", "a/.GIT", "a/.envrc", "a/Claude.MD", "a/Head", "a/.mcp.json"];
        for path in outside.into_iter().chain(loaded).chain([&*"a/".repeat(101)]) {
            assert!(check_path(path).is_err(), "{path}");
        }
    }

    #[test]
    fn names_collide_by_case_and_a_file_collides_with_a_folder() {
        assert_eq!(check_distinct(["a/b", "a/c/b"].into_iter()), Ok(()));
        for paths in [["a/b", "a/B"], ["a/c/x", "a/C/y"], ["a/b", "a/b/c"], ["a/b/c", "a/b"]] {
            assert!(check_distinct(paths.into_iter()).is_err(), "{paths:?}");
        }
    }
}
