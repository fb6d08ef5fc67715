//! Follows a tree's symbolic links in memory, as the system would on disk.

use super::Tree;

/// Linux gives up on a path after so many links.
const MOST_LINKS: u32 = 40;

/// Why a path leads to nothing in the tree.
#[derive(Debug, PartialEq)]
enum DeadEnd {
    /// It goes above the tree's top by `..`.
    Climbs,
    /// A link on the way has an absolute target, or the links go round in a circle.
    Elsewhere,
}

impl Tree {
    /// Where `path` really is, once the links among its folders are followed. A link at `path`
    /// itself is not followed, and nor is one that leads out of the tree.
    pub fn resolve(&self, path: &str) -> String {
        let split = path.rsplit_once('/').filter(|_| !self.0.links.is_empty());
        match split.map(|(dir, name)| (self.walk(dir), name)) {
            Some((Ok(dir), name)) if dir.is_empty() => name.into(),
            Some((Ok(dir), name)) if self.get(&dir).is_none() => format!("{dir}/{name}"),
            _ => path.into(),
        }
    }

    /// What `path` names once every link is followed; `None` if that is not in the tree.
    pub fn follow(&self, path: &str) -> Option<String> {
        self.walk(path).ok()
    }

    /// Whether the link at `path` goes above the tree's top, by itself or through other links.
    pub fn climbs_out(&self, path: &str) -> bool {
        self.walk(path) == Err(DeadEnd::Climbs)
    }

    pub(super) fn leads_to_folder(&self, path: &str) -> bool {
        self.walk(path).is_ok_and(|real| real.is_empty() || self.0.dirs.contains(&real))
    }

    fn walk(&self, path: &str) -> Result<String, DeadEnd> {
        let mut ahead: Vec<&str> = path.rsplit('/').collect();
        let (mut behind, mut followed) = (Vec::new(), 0);
        while let Some(part) = ahead.pop() {
            match part {
                "" | "." => continue,
                ".." => {
                    behind.pop().ok_or(DeadEnd::Climbs)?;
                    continue;
                }
                _ => behind.push(part),
            }
            if let Some(target) = self.link(&behind.join("/")) {
                followed += 1;
                if target.starts_with('/') || followed > MOST_LINKS {
                    return Err(DeadEnd::Elsewhere);
                }
                behind.pop();
                ahead.extend(target.rsplit('/'));
            }
        }
        Ok(behind.join("/"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::File;

    fn with_links(links: &[(&str, &str)]) -> Tree {
        let mut tree = Tree::default();
        links.iter().for_each(|(path, target)| tree.insert_link(path, target));
        tree
    }

    #[test]
    fn a_file_added_under_a_linked_folder_lands_where_the_link_leads() {
        let mut tree = with_links(&[(".claude/skills", "../.agents/skills")]);
        tree.insert(".claude/skills/tidy/SKILL.md", File::plain("x"));
        assert!(tree.get(".agents/skills/tidy/SKILL.md").is_some());
        assert_eq!(tree.link(".claude/skills"), Some("../.agents/skills"));
    }

    #[test]
    fn nothing_is_added_through_a_link_that_leads_out() {
        for target in ["/etc", "../..", "out"] {
            let mut tree = with_links(&[("out", target)]);
            tree.insert("out/passwd", File::plain("x"));
            assert_eq!((tree.links().count(), tree.dirs().collect()), (0, vec!["out"]));
        }
    }

    #[test]
    fn a_way_out_through_another_link_is_found() {
        let tree = with_links(&[("a/top", ".."), ("up", "a/top/.."), ("in", "a/top/a")]);
        assert_eq!(["a/top", "up", "in"].map(|it| tree.climbs_out(it)), [false, true, false]);
        assert_eq!(tree.follow("in/file").as_deref(), Some("a/file"));
    }
}
