//! Imports run one way, between the folders of every crate and between its files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use camino::Utf8Path;
use gatedrift_archive::Tree;
use regex::Regex;

use crate::support::repository;

/// A module's path from its crate's root, or an item's.
type Path = Vec<String>;
type Graph = BTreeMap<String, BTreeSet<String>>;

/// A crate's modules, each with the paths that its code names, tests aside.
struct Modules(BTreeMap<Path, Vec<(Path, String)>>);

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

static COMMENT_OR_TESTS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^\s*//.*|^#\[cfg\(test\)\]\n(?:pub\S* )?mod \w+ \{(?s:.*)"));
static NAMED_PATH: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?m)^\s*(?:pub\S* (?:\S+\) )?)?use ([^;]+);|\b((?:crate|super)(?:::\w+)+)")
});

/// The paths in a `use` tree, each with the name that it is given.
fn leaves(tree: &str) -> Vec<(Path, String)> {
    let (mut leaves, mut path, mut groups) = (Vec::new(), Path::new(), Vec::new());
    let tokens =
        tree.replace("::", " ").replace('{', " { ").replace('}', " , } ").replace(',', " , ");
    let mut tokens = tokens.split_whitespace().chain([","]);
    let mut alias = None;
    while let Some(token) = tokens.next() {
        match token {
            "{" => groups.push(path.len()),
            "as" => alias = tokens.next(),
            "," | "}" => {
                let start = groups.last().copied().unwrap_or(0);
                if token == "}" {
                    groups.pop();
                } else if path.len() > start {
                    path.pop_if(|last| last == "self");
                    let name = alias.take().or(path.last().map(String::as_str)).unwrap_or_default();
                    leaves.push((path.clone(), name.to_owned()));
                }
                path.truncate(groups.last().copied().unwrap_or(0));
            }
            name => path.push(name.into()),
        }
    }
    leaves
}

impl Modules {
    fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let module = |(file, text): (&str, &str)| {
            let mut module: Path = file.strip_suffix(".rs")?.split('/').map(Into::into).collect();
            module.pop_if(|last| ["mod", "lib", "main"].contains(&last.as_str()));
            let code = COMMENT_OR_TESTS.replace_all(text, "");
            let trees = NAMED_PATH.captures_iter(&code).map(|it| it.extract::<1>().1[0]);
            let is_test = module.iter().any(|name| name == "tests");
            (!is_test).then(|| (module, trees.flat_map(leaves).collect()))
        };
        Self(files.into_iter().filter_map(module).collect())
    }

    /// The module that defines what `path` names in `module`, through any re-exports.
    fn resolve(&self, module: &Path, path: &[String]) -> Option<Path> {
        let (first, rest) = path.split_first()?;
        let child = [module.as_slice(), std::slice::from_ref(first)].concat();
        let next = match first.as_str() {
            "crate" => Path::new(),
            "self" => module.clone(),
            "super" => module.split_last()?.1.into(),
            _ if self.0.contains_key(&child) => child,
            _ => return None,
        };
        let reexported = || {
            let mut imports = self.0.get(&next)?.iter();
            let (source, _) =
                imports.find(|(source, name)| Some(name) == rest.first() && source != path)?;
            self.resolve(&next, source)
        };
        self.resolve(&next, rest).or_else(reexported).or(Some(next))
    }

    /// Released aliases point back at their successors, and are no part of the design.
    fn imports(&self) -> impl Iterator<Item = (&Path, Path)> {
        let named =
            self.0.iter().flat_map(|(from, paths)| paths.iter().map(move |it| (from, &it.0)));
        let imports = named.filter_map(|(from, path)| Some((from, self.resolve(from, path)?)));
        imports.filter(|(from, to)| *from != to && *to != ["compat"])
    }

    fn files(&self) -> Graph {
        let mut graph = Graph::new();
        // A module and what it contains may use each other.
        for (from, to) in self.imports().filter(|(from, to)| !to.starts_with(from)) {
            graph.entry(from.join("/")).or_default().insert(to.join("/"));
        }
        graph
    }

    /// The imports between the entries of `src`. A folder's name ends with a slash.
    fn top_level(&self) -> Graph {
        let name = |path: &Path| {
            let top = path.first()?;
            let is_folder = self.0.keys().any(|other| other.len() > 1 && other[0] == *top);
            Some(format!("{top}{}", if is_folder { "/" } else { "" }))
        };
        let mut graph = Graph::new();
        for (from, to) in self.imports().filter_map(|(from, to)| name(from).zip(name(&to))) {
            graph.entry(from.clone()).or_default().extend((from != to).then_some(to));
        }
        graph
    }
}

/// The shortest circle through each of the nodes that `counts`, once each.
fn circles(graph: &Graph, counts: impl Fn(&str) -> bool) -> Vec<String> {
    let through = |start: &String| {
        let (mut trails, mut seen) = (vec![vec![start.clone()]], BTreeSet::new());
        while !trails.is_empty() {
            let trail = trails.remove(0);
            for next in graph.get(&trail[trail.len() - 1]).into_iter().flatten() {
                if next == start {
                    return Some(trail);
                }
                trails.extend(
                    seen.insert(next).then(|| [&trail[..], std::slice::from_ref(next)].concat()),
                );
            }
        }
        None
    };
    let found = graph.keys().filter(|node| counts(node)).filter_map(through);
    let once: BTreeMap<BTreeSet<String>, _> =
        found.map(|it| (it.iter().cloned().collect(), it)).collect();
    once.values().map(|trail| format!("{} → {}", trail.join(" → "), trail[0])).collect()
}

fn circles_in(name: &str, src: &Utf8Path) -> Vec<String> {
    let tree = Tree::read(src, |_| false).unwrap();
    let files = tree.files().filter_map(|(path, it)| Some((path, str::from_utf8(&it.bytes).ok()?)));
    let modules = Modules::of(files);
    let mut found = circles(&modules.top_level(), |entry| entry.ends_with('/'));
    found.extend(circles(&modules.files(), |_| true));
    found.into_iter().map(|circle| format!("{name}: {circle}")).collect()
}

#[test]
fn no_crate_has_an_import_circle() {
    let crates = repository().join("crates").read_dir_utf8().unwrap().map(Result::unwrap);
    let crates = crates.filter(|it| it.path().is_dir());
    let found = crates.flat_map(|it| circles_in(it.file_name(), &it.path().join("src")));
    let found = Vec::from_iter(found);
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_found_through_groups_and_reexports_but_not_in_tests_or_comments() {
    let with = |text| {
        let modules = Modules::of([
            ("lib.rs", "pub use b::{Thing as Item, Other};"),
            ("a/mod.rs", "pub(crate) use self::inner::Part;"),
            ("a/inner.rs", text),
            ("b.rs", "use crate::a::{self, Part};"),
        ]);
        [modules.top_level(), modules.files()].map(|graph| circles(&graph, |_| true).concat())
    };
    for text in ["use crate::{Error, Item};", "fn f() { super::super::b::go() }"] {
        assert_eq!(with(text), ["b → a/ → b", "b → a/inner → b"], "{text}");
    }
    assert_eq!(
        with("// crate::Item\n#[cfg(test)]\nmod tests {\n    use crate::Item;\n}"),
        ["", ""]
    );
}
