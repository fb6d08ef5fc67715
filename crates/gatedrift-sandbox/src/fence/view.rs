//! The file system as a fenced trial sees it. Each path has a layer, and the deepest one wins.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Layer {
    Read,
    /// Replaced by an empty folder or file, if it exists.
    Hide,
    /// Another folder, writable, in this one's place.
    Replace(Utf8PathBuf),
    /// Another file or folder, read-only, in this one's place.
    Cover(Utf8PathBuf),
    Link(Utf8PathBuf),
}

#[derive(Clone, Debug, Default)]
pub(super) struct View(BTreeMap<Utf8PathBuf, Layer>);

impl View {
    pub(super) fn set(&mut self, path: &Utf8Path, layer: Layer) {
        self.0.insert(path.into(), layer);
    }

    pub(super) fn hide(&mut self, path: &Utf8Path) {
        let real = path.canonicalize_utf8().unwrap_or_else(|_| path.into());
        if real != "/" {
            self.set(&real, Layer::Hide);
        }
    }

    /// Mounts `path`, if it exists, under both that name and the one that its links lead to.
    pub(super) fn show(&mut self, path: &Utf8Path, layer: Layer) {
        let Ok(real) = path.canonicalize_utf8() else { return };
        self.link(path, &real);
        self.set(&real, layer);
    }

    /// Puts `stand_in` in place of the file `real`, which is found at `path`.
    pub(super) fn cover(&mut self, path: &Utf8Path, real: &Utf8Path, stand_in: Utf8PathBuf) {
        self.link(path, real);
        self.set(real, Layer::Cover(stand_in));
    }

    fn link(&mut self, path: &Utf8Path, real: &Utf8Path) {
        if path != real && !path.components().any(|part| part.as_str() == "..") {
            self.set(path, Layer::Link(real.into()));
        }
    }

    pub(super) fn shows(&self, path: &Utf8Path) -> bool {
        self.0.get(path).or(self.around(path)).is_some_and(|layer| *layer != Layer::Hide)
    }

    /// The nearest layer around `path`.
    fn around(&self, path: &Utf8Path) -> Option<&Layer> {
        path.ancestors().skip(1).find_map(|dir| self.0.get(dir))
    }

    /// bubblewrap's arguments. The order of paths puts each folder before what is in it.
    pub(super) fn arguments(&self) -> Vec<String> {
        let mut mounts: Vec<[&str; 3]> = Vec::new();
        let mut empty_dirs: Vec<&str> = Vec::new();
        for (path, layer) in &self.0 {
            let around = self.around(path);
            let at = path.as_str();
            let mount = match (layer, around) {
                (Layer::Read, Some(Layer::Read)) => continue,
                (Layer::Link(_), Some(Layer::Read | Layer::Link(_))) => continue,
                (Layer::Link(real), _) => ["--symlink", real.as_str(), at],
                (Layer::Hide, Some(Layer::Read)) => match path.metadata() {
                    Ok(found) if found.is_dir() => ["--tmpfs", at, ""],
                    Ok(_) => ["--ro-bind", "/dev/null", at],
                    Err(_) => continue,
                },
                (Layer::Hide, _) => continue,
                (Layer::Read, _) => ["--ro-bind", at, at],
                (Layer::Replace(other), _) => ["--bind", other.as_str(), at],
                (Layer::Cover(other), _) => ["--ro-bind", other.as_str(), at],
            };
            // Mount points are never made in the agent's own folder, where it could put a link in
            // their place between turns.
            if let Some(shield) = self.child_of_replaced(path)
                && !empty_dirs.contains(&shield)
            {
                mounts.push(["--tmpfs", shield, ""]);
                empty_dirs.push(shield);
            }
            empty_dirs.extend((mount[0] == "--tmpfs").then_some(at));
            mounts.push(mount);
        }
        let fixed = ["--proc", "/proc", "--dev", "/dev"];
        let sealed = empty_dirs.into_iter().chain(["/"]).flat_map(|dir| ["--remount-ro", dir]);
        let words = fixed.into_iter().chain(mounts.into_iter().flatten()).chain(sealed);
        words.filter(|word| !word.is_empty()).map(Into::into).collect()
    }

    /// The folder directly inside a replaced one that leads to `path`, unless it is a mount itself.
    fn child_of_replaced<'a>(&self, path: &'a Utf8Path) -> Option<&'a str> {
        let is_replaced = |dir| matches!(self.0.get(dir), Some(Layer::Replace(_)));
        let child = path.ancestors().skip(1).find(|dir| dir.parent().is_some_and(is_replaced))?;
        matches!(self.0.get(child), None | Some(Layer::Hide)).then_some(child.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mounts(layers: &[(&str, Layer)]) -> String {
        let view = View(layers.iter().map(|(path, layer)| (path.into(), layer.clone())).collect());
        view.arguments()[4..].join(" ")
    }

    #[test]
    fn what_is_hidden_inside_a_shown_folder_can_show_a_part_again() {
        let temp = tempfile::tempdir().unwrap();
        let top = temp.path().to_str().unwrap();
        let [bin, gone, key, work, agent] =
            ["bin", "gone", "key", "work", "work/agent"].map(|name| format!("{top}/{name}"));
        std::fs::create_dir(&work).and(std::fs::write(&key, "")).unwrap();
        let shown = [top, &bin, &agent].map(|path| (path, Layer::Read));
        let hidden = [&gone, &key, &work].map(|path| (path.as_str(), Layer::Hide));
        assert_eq!(
            mounts(&[shown, hidden].concat()).replace(top, "/p"),
            "--ro-bind /p /p --ro-bind /dev/null /p/key --tmpfs /p/work \
             --ro-bind /p/work/agent /p/work/agent --remount-ro /p/work --remount-ro /"
        );
    }

    #[test]
    fn what_was_never_shown_is_not_even_named() {
        assert_eq!(
            mounts(&[("/home/me", Layer::Hide), ("/home/me/evals", Layer::Hide)]),
            "--remount-ro /"
        );
    }

    #[test]
    fn no_mount_point_is_made_in_the_agents_tmp() {
        let layers = [
            ("/tmp", Layer::Replace("/t".into())),
            ("/tmp/a", Layer::Hide),
            ("/tmp/a/b", Layer::Read),
        ];
        assert_eq!(
            mounts(&layers),
            "--bind /t /tmp --tmpfs /tmp/a --ro-bind /tmp/a/b /tmp/a/b --remount-ro /tmp/a \
             --remount-ro /"
        );
    }
}
