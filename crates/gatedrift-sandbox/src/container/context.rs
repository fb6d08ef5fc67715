//! The files that a Containerfile copies from its folder, on which its image depends too.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Archive, Digest, Listing};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use walkdir::WalkDir;

/// `None` if the file takes nothing from its folder `dir`.
pub(super) fn copied_files(containerfile: &str, dir: &Utf8Path) -> Option<Listing> {
    let sources = Some(sources(containerfile)).filter(|it| !it.is_empty())?;
    let ignored = ignored(dir);
    let is_input = |path: &Utf8Path| {
        let is_dir = path.is_dir();
        // An archive is new after every run, and would have the image built each time.
        let is_output = path.ends_with(".git") || is_dir && Archive::exists(path);
        !is_output && !ignored.matched(path, is_dir).is_ignore()
    };
    let top = glob::Pattern::escape(dir.as_str());
    let named = sources.iter().flat_map(|source| glob::glob(&format!("{top}/{source}")));
    let mut listing = Listing::default();
    for source in named.flatten().flatten() {
        let walk = WalkDir::new(source).into_iter();
        let walk = walk.filter_entry(|it| Utf8Path::from_path(it.path()).is_none_or(is_input));
        for entry in walk.flatten().filter(|entry| entry.path().is_file()) {
            let name = entry.path().strip_prefix(dir).unwrap_or(entry.path()).to_string_lossy();
            if let Ok(digest) = fs::File::open(entry.path()).and_then(Digest::of_reader) {
                listing.insert(name, &digest);
            }
        }
    }
    Some(listing)
}

/// The globs that its instructions take from the folder. One that cannot be told is the whole folder.
fn sources(containerfile: &str) -> Vec<String> {
    let lines = containerfile.trim_start_matches('\u{feff}').lines().map(str::trim);
    let lines = lines.filter(|line| !line.starts_with('#') && !line.is_empty());
    let text = Vec::from_iter(lines).join("\n").replace("\\\n", " ");
    let of_line = |line: &str| {
        let mut words = line.split_whitespace().peekable();
        let instruction = words.next().unwrap_or_default().to_uppercase();
        let flags = Vec::from_iter(std::iter::from_fn(|| words.next_if(|it| it.starts_with("--"))));
        let words = Vec::from_iter(words.map(String::from));
        let is_bind = |flag: &&&str| {
            flag.starts_with("--mount=")
                && !flag.contains("from=")
                && (flag.contains("type=bind") || !flag.contains("type="))
        };
        let bound = |flag: &&str| {
            let mut options = flag["--mount=".len()..].split(',');
            let source =
                options.find_map(|it| it.strip_prefix("source=").or(it.strip_prefix("src=")));
            source.unwrap_or(".").to_owned()
        };
        match &*instruction {
            "COPY" | "ADD" if !flags.iter().any(|flag| flag.starts_with("--from")) => {
                let mut paths = serde_json::from_str(&words.join(" ")).unwrap_or(words);
                paths.pop();
                paths
            }
            "RUN" => flags.iter().filter(is_bind).map(bound).collect(),
            _ => Vec::new(),
        }
    };
    let is_local = |source: &String| !source.contains("://") && !source.starts_with("<<");
    let known =
        |source: String| if source.contains(['$', '"', '\'']) { ".".into() } else { source };
    text.lines().flat_map(of_line).filter(is_local).map(known).collect()
}

/// These files are like git's, except that each pattern starts at the top.
fn ignored(dir: &Utf8Path) -> Gitignore {
    let files: [Utf8PathBuf; 2] = [".containerignore", ".dockerignore"].map(|name| dir.join(name));
    let text = files.iter().find_map(|file| fs::read_to_string(file).ok()).unwrap_or_default();
    let mut builder = GitignoreBuilder::new(dir);
    for line in text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#')) {
        let (sign, pattern) = line.strip_prefix('!').map_or(("", line), |rest| ("!", rest));
        _ = builder.add_line(None, &format!("{sign}/{}", pattern.trim_start_matches('/')));
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

#[test]
fn every_way_to_take_a_file_from_the_folder_is_found() {
    let file = "\u{feff}FROM a\r\n# COPY no /\ncopy --chown=1 a.txt \\\n  # why\n  b/*.lock /x/\n\
                COPY [\"c d\", \"/y\"]\nCOPY --from=a /z /z\nADD https://a.test/e /e\n\
                RUN --mount=type=cache,target=/c --mount=type=bind,source=f,target=/f make\n";
    assert_eq!(sources(file), ["a.txt", "b/*.lock", "c d", "f"]);
    assert_eq!(sources("COPY $LOCK /"), ["."]);
}
