//! Decides whether a proposal is safe to put on the disk and load. It reads nothing but the text.
//!
//! A path is accepted only if it is, letter for letter, one of the proposal's own files or folders.
//! Those are written as plain files into a new folder, so no link can lead one elsewhere.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use gatedrift_calls::PackSource;
use gatedrift_spec::{FileKind, PROBE};
use regex::Regex;
use toml::{Table, Value};

use super::keys::{self, Holds, Keys};
use super::names;
use super::proposal::Proposal;

const MOST_FILES: usize = 40;
const MOST_LINES: usize = 200;
const MOST_BYTES: usize = 32 << 10;
const MOST_SAMPLES: usize = 12;
const INTERPRETERS: [&str; 4] = ["sh", "bash", "python3", "node"];
const ALWAYS_STUBBED: [&str; 5] = ["git", "gh", "glab", "curl", "wget"];

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{ *[a-z_][\w.]* *\}\}").expect("a valid regex"));

/// A proposal that names nothing outside itself, and has only the files that its scenarios use.
pub(super) struct Vetted(Proposal);

impl Vetted {
    /// A file that is refused for its path or size is taken out of `proposal`, since the model has
    /// no way to take a file back.
    pub(super) fn of(proposal: &mut Proposal) -> Result<Self, Vec<String>> {
        let mut faults = Vec::new();
        proposal
            .files
            .retain(|path, text| check_file(path, text).map_err(|it| faults.push(it)).is_ok());
        if faults.is_empty() {
            faults.extend(check_whole(proposal).err());
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        let mut walk = Walk { proposal, used: BTreeSet::new(), faults };
        proposal.scenario_paths().iter().for_each(|path| walk.file(path, keys::SCENARIO));
        let Walk { used, faults, .. } = walk;
        let mut vetted = proposal.clone();
        vetted.files.retain(|path, _| used.contains(path));
        if faults.is_empty() { Ok(Self(vetted)) } else { Err(faults) }
    }

    pub(super) fn proposal(&self) -> &Proposal {
        &self.0
    }
}

fn check_file(path: &str, text: &str) -> Result<(), String> {
    names::check_path(path)?;
    // These can make a file look different in a terminal or an editor from what is run.
    let hides = |c: char| {
        (c.is_control() && !"\n\t".contains(c))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
    };
    if text.len() > MOST_BYTES || text.lines().count() > MOST_LINES {
        let kib = MOST_BYTES >> 10;
        Err(format!("{path} has more than {MOST_LINES} lines or {kib} KiB; shorten or split it"))
    } else if text.contains(hides) {
        Err(format!("{path} has a control character; write it as an escape"))
    } else {
        Ok(())
    }
}

fn check_whole(proposal: &Proposal) -> Result<(), String> {
    let Proposal { name, files } = proposal;
    if !names::is_name(name) {
        Err(format!("`{name}` cannot name a scenario; use lower-case letters, digits and `-`"))
    } else if !files.contains_key(&format!("{name}.toml")) {
        Err(format!("there is no {name}.toml; each scenario has a folder of its own name"))
    } else if files.len() > MOST_FILES {
        Err(format!("`{name}` has more than {MOST_FILES} files; use fewer, under a new name"))
    } else {
        names::check_distinct(files.keys().map(String::as_str))
    }
}

/// Follows the keys of a proposal's scenarios, and the files that they name.
struct Walk<'a> {
    proposal: &'a Proposal,
    used: BTreeSet<String>,
    faults: Vec<String>,
}

impl Walk<'_> {
    fn file(&mut self, path: &str, keys: Keys) {
        self.used.insert(path.into());
        match self.proposal.files[path].parse::<Table>() {
            Ok(table) => {
                let samples = table.get("sample").and_then(Value::as_array);
                if samples.is_some_and(|samples| samples.len() > MOST_SAMPLES) {
                    self.faults
                        .push(format!("{path} has more than {MOST_SAMPLES} samples; join some"));
                }
                self.table(&table, keys, &format!("{path}: "));
            }
            Err(error) => self.faults.push(format!("{path}: {}", error.to_string().trim_end())),
        }
    }

    /// `place` is the file and the keys that lead to the table.
    fn table(&mut self, table: &Table, keys: Keys, place: &str) {
        for (key, value) in table {
            let place = format!("{place}{key}");
            let checked = match keys.iter().find(|(allowed, _)| allowed == key) {
                Some((_, holds)) => self.value(value, *holds, &place),
                None => Err("a model may not write this key; remove it".into()),
            };
            self.faults.extend(checked.err().map(|why| format!("{place}: {why}")));
        }
    }

    fn value(&mut self, value: &Value, holds: Holds, place: &str) -> Result<(), String> {
        match (holds, value) {
            (Holds::Data, _) => Ok(()),
            (Holds::Tables(keys), Value::Table(table)) => {
                self.table(table, keys, &format!("{place}."));
                Ok(())
            }
            (
                Holds::Tables(_) | Holds::Packs | Holds::WorkspacePaths | Holds::Templates,
                Value::Array(items),
            ) => items.iter().try_for_each(|item| self.value(item, holds, place)),
            (Holds::Folder, Value::String(path)) => self.folder(path),
            (Holds::Command, Value::Array(words)) => self.command(words),
            (Holds::Packs, Value::String(name)) => self.pack(name),
            (Holds::Control, Value::String(id)) => {
                let is_own = self.proposal.scenario_paths().contains(&format!("{id}.toml"));
                let [control, _] = self.proposal.ids();
                require(
                    is_own || id == PROBE,
                    format!("use \"{PROBE}\", or send {control}.toml and name it"),
                )
            }
            (Holds::WorkspacePaths | Holds::Branch, Value::String(path)) => names::check_path(path),
            (Holds::WorkspacePaths, Value::Table(files)) => {
                files.keys().try_for_each(|path| names::check_path(path))
            }
            (Holds::Templates, Value::Table(table)) => {
                table.values().try_for_each(|inner| self.value(inner, holds, place))
            }
            (Holds::Templates, Value::String(text)) => {
                let rest = PLACEHOLDER.replace_all(text, " ");
                let computes = rest.contains("{{") || rest.contains("{%");
                require(!computes, "a template may only fill in names, as in `{{ id }}`".into())
            }
            (Holds::Templates, _) => Ok(()),
            _ => Err(format!("it cannot be of the type {}; see the schema", value.type_str())),
        }
    }

    fn folder(&mut self, written: &str) -> Result<(), String> {
        let Proposal { name, files } = self.proposal;
        let folder = format!("{}/", written.trim_start_matches("./").trim_end_matches('/'));
        let inside = Vec::from_iter(files.iter().filter(|(path, _)| path.starts_with(&folder)));
        let remedy = format!(
            "{written} is not among your files; name a folder in {name}/, and send its files"
        );
        require(!inside.is_empty(), remedy)?;
        for (path, text) in inside {
            // A search of the user's folders would load it, with keys that nobody has vetted.
            let is_ours = path.to_ascii_lowercase().ends_with(".toml")
                && FileKind::of_text(text) != FileKind::Other;
            require(!is_ours, format!("{path} looks like a file of gatedrift's; leave it out"))?;
            self.used.insert(path.clone());
        }
        Ok(())
    }

    fn command(&mut self, words: &[Value]) -> Result<(), String> {
        let script = match words {
            [Value::String(program), Value::String(script)]
                if INTERPRETERS.contains(&&**program) =>
            {
                self.own_file(script).filter(|path| !path.to_ascii_lowercase().ends_with(".toml"))
            }
            _ => None,
        };
        let (name, programs) = (&self.proposal.name, INTERPRETERS.join(", "));
        let remedy =
            || format!("give one of {programs}, and then a script that you send in {name}/");
        self.used.insert(script.ok_or_else(remedy)?);
        Ok(())
    }

    fn pack(&mut self, name: &str) -> Result<(), String> {
        if let Some(path) = self.own_file(name) {
            self.file(&path, keys::PACK);
            return Ok(());
        }
        let is_built_in = PackSource::builtin(name).is_some() || ALWAYS_STUBBED.contains(&name);
        let folder = &self.proposal.name;
        require(
            is_built_in,
            format!("{name} is no built-in pack; send one in {folder}/, and name its path"),
        )
    }

    /// The file in the proposal's folder that a key names.
    fn own_file(&self, written: &str) -> Option<String> {
        let path = written.trim_start_matches("./");
        (path.contains('/') && self.proposal.files.contains_key(path)).then(|| path.into())
    }
}

fn require(holds: bool, fault: String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vet(scenario: &str, more: &[(&str, &str)]) -> Result<Vec<String>, String> {
        let files = [("a.toml", scenario), ("a/p/x", ""), ("a/s.sh", "")]
            .into_iter()
            .chain(more.iter().copied());
        let files = files.map(|(path, text)| (path.into(), text.into())).collect();
        let vetted = Vetted::of(&mut Proposal { name: "a".into(), files });
        Ok(vetted.map_err(|faults| faults.join("\n"))?.0.files.into_keys().collect())
    }

    #[track_caller]
    fn assert_refused(scenario: &str, more: &[(&str, &str)], why: &str) {
        let faults = vet(scenario, more).expect_err(scenario);
        assert!(faults.contains(why), "{scenario}: {faults}");
    }

    #[test]
    fn only_the_files_that_a_scenario_uses_are_kept() {
        let scenario =
            "fixture = './a/p/'\nsetup = ['sh', 'a/s.sh']\nstubs = ['npm', 'gh', 'a/t.toml']";
        let more =
            [("a/t.toml", "actions.go.stdout = '{{ item.id }}'"), ("a/u.toml", "skill = '/'")];
        assert_eq!(vet(scenario, &more).unwrap(), ["a.toml", "a/p/x", "a/s.sh", "a/t.toml"]);
    }

    #[test]
    fn a_key_that_is_not_listed_is_refused_at_any_depth() {
        let keys = "extends id skill plugin instructions neighbours include history fixture_rev \
                    prompt_file input env vars user rubrics lint untrusted timeout mounts pass_env \
                    turn.file turn.setup tracker.repo tracker.user_name check.advisory a-new-key";
        for key in keys.split_whitespace() {
            assert_refused(
                &format!("{key} = 'a/p/x'"),
                &[],
                &format!("a.toml: {key}: a model may not"),
            );
        }
        assert_refused("[[turn]]\nsay = 'A.'\n[[turn]]\nfile = 'a/p/x'", &[], "turn.file");
        assert_refused("", &[("a-control.toml", "extends = 'a.toml'")], "a-control.toml: extends");
        for key in ["otherwise", "env", "settings"] {
            assert_refused("stubs = ['a/t.toml']", &[("a/t.toml", &format!("{key} = 1"))], key);
        }
    }

    #[test]
    fn no_key_can_name_a_path_that_is_not_the_proposals_own() {
        let paths =
            ["", ".", "..", "/", "~/", "/etc", "a/..", "a/p/../..", "../a/p", "b/p", ".//a/p"];
        let keys = [
            "fixture = @",
            "setup = ['sh', @]",
            "setup = [@, 'a/s.sh']",
            "setup = ['sh', 'a/s.sh', @]",
            "check = [{ script = ['sh', @] }]",
            "git.commit = [{ from = @ }]",
            "git.uncommitted.from = @",
            "stubs = [@]",
            "control = @",
            "check = [{ control = @ }]",
        ];
        for (path, key) in paths.into_iter().flat_map(|path| keys.map(|key| (path, key))) {
            assert_refused(&key.replace('@', &format!("'{path}'")), &[], "a.toml: ");
        }
        assert_refused("git.uncommitted.files = { '.claude/settings.json' = '' }", &[], ".claude");
        assert_refused("git.branch = '--force'", &[], "git.branch");
        assert_refused("fixture = ['/etc']", &[], "type array");
    }

    #[test]
    fn files_that_could_act_outside_the_fence_or_hide_their_text_are_refused() {
        for template in ["{% for a in range(9) %}{% endfor %}", "{{ 'a' * 9 }}", "{{ a }}{{ b|c }}"]
        {
            let pack = format!("actions.go.sequence = [{{ stdout = \"{template}\" }}]");
            assert_refused("stubs = ['a/t.toml']", &[("a/t.toml", &pack)], "only fill in names");
        }
        assert_refused("fixture = 'a/p'", &[("a/p/m.TOML", "skill = '/'")], "file of gatedrift's");
        assert_refused("setup = ['sh', 'a/m.toml']", &[("a/m.toml", "skill = '/'")], "setup");
        for text in ["\u{1b}[8m", "a\rb", "\u{202e}", "\0"] {
            assert_refused("", &[("a/p/y", text)], "control character");
        }
    }

    #[test]
    fn size_is_limited() {
        assert_refused("", &[("a/p/y", &"\n".repeat(MOST_LINES + 1))], "lines");
        assert_refused("", &[("a/p/y", &"a".repeat(MOST_BYTES + 1))], "KiB");
        assert_refused(&"[[sample]]\n".repeat(MOST_SAMPLES + 1), &[], "samples");
        let paths = Vec::from_iter((0..MOST_FILES).map(|number| format!("a/p/{number}")));
        assert_refused("", &Vec::from_iter(paths.iter().map(|path| (&**path, ""))), "files");
    }
}
