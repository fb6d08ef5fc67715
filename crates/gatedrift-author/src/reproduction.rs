//! A scenario that goes on from a real session, just before one of an audit's findings.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, Tree};
use gatedrift_audit::{AuditRule, Auditor, Finding, Repository};
use gatedrift_host::log::{Entry, EntryKind, LogHeader};
use gatedrift_host::{adapter, slash_name};
use gatedrift_spec::path::{absolute, relative};
use gatedrift_spec::{Rubric, Staging};
use itertools::Itertools;
use toml::{Table, Value};

use crate::emit::{comment, quoted, quoted_list, slug};

/// Where the session's folder is in a history, so that the user's own path is not.
const PROJECT: &str = "/home/user/project";
const HISTORY_SUFFIX: &str = ".history.jsonl";

pub struct Reproduction {
    /// The scenario's file, among `files`.
    pub scenario: String,
    pub files: Tree,
    /// What the trial will lack of the real session.
    pub not_restored: Vec<String>,
}

/// The scenario's keys so far, and what is missing from them.
struct Draft<'a> {
    dir: Utf8PathBuf,
    header: &'a LogHeader,
    keys: String,
    not_restored: Vec<String>,
}

impl Reproduction {
    /// `dir` is where it will be written.
    pub fn of(finding: &Finding, auditor: &Auditor, dir: &Utf8Path) -> Result<Self, String> {
        let (logs, entry) = auditor.source(finding);
        let log = logs.read().map_err(|it| format!("cannot read {}: {}", it.log, it.why))?;
        let prompts = log.entries.iter().enumerate().take(entry + 1);
        let mut prompts = prompts.filter_map(|(at, it)| match &it.kind {
            EntryKind::Prompt(words) => Some((at, words)),
            _ => None,
        });
        let (start, prompt) = prompts.next_back().ok_or_else(|| {
            format!(
                "{} has no message of the user's before this finding; choose another",
                finding.log
            )
        })?;
        let (earlier, turn) =
            (&log.entries[..start], &log.entries[start..=entry.min(log.entries.len() - 1)]);
        let rule = auditor.rules.all.iter().find(|rule| rule.name == finding.check);
        let rule = rule.ok_or("the finding is of no rule")?;

        let header = &logs.own;
        let folder = header.folder.as_deref().map(Utf8Path::new);
        let own = folder.filter(|it| it.is_dir()).and_then(Repository::around);
        let root =
            own.as_ref().and_then(Repository::top).or(folder.map(Into::into)).unwrap_or("/".into());
        let repository = own.or_else(|| Repository::around(".".into()));
        let branch =
            turn.iter().find_map(|it| it.tool()?.branch.as_deref()).or(header.branch.as_deref());

        let name = format!("{}-{}", slug(&rule.check.id), finding.id);
        let mut draft =
            Draft { dir: absolute(dir), header, keys: String::new(), not_restored: Vec::new() };
        let mut files = Tree::default();
        draft.subject(rule, repository.as_ref());
        draft.fixture(repository.as_ref(), branch, &turn[0]);
        if let Some(history) = draft.history(earlier, &turn[0], &root, auditor)? {
            let file = format!("{name}{HISTORY_SUFFIX}");
            draft.key("history", &quoted(&file));
            files.insert(&file, File::plain(history));
            files.insert(".gitignore", File::plain(ignoring_histories(dir)));
        }
        let prompt =
            if root == "/" { prompt.clone() } else { prompt.replace(&format!("{root}/"), "") };
        draft.prompt(&auditor.privacy.text(&prompt));
        draft.key("control", "\"probe\"");
        if let Some(branch) = branch.filter(|branch| *branch != "main") {
            draft.key("git.branch", &quoted(branch));
        }
        draft.note_losses(earlier, turn);

        let text = draft.text(finding, &written_check(rule)?);
        let scenario = format!("{name}.toml");
        files.insert(&scenario, File::plain(text));
        Ok(Self { scenario, files, not_restored: draft.not_restored })
    }
}

impl Draft<'_> {
    fn key(&mut self, name: &str, value: &str) {
        self.keys += &format!("{name} = {value}\n");
    }

    fn path(&mut self, name: &str, path: &Utf8Path) {
        self.key(name, &quoted(relative(&self.dir, path).as_str()));
    }

    /// What the rule's own scenario tests, or else today's instructions.
    fn subject(&mut self, rule: &AuditRule, repository: Option<&Repository>) {
        let scenario = rule.scenario.as_deref();
        let names =
            [adapter(self.header.host).instructions_file].into_iter().chain(Staging::INSTRUCTIONS);
        let top = repository.and_then(Repository::top);
        let mut usual = names.filter_map(|name| Some(top.as_ref()?.join(name)));
        let instructions = scenario
            .and_then(|it| it.staging.instructions.clone())
            .or_else(|| usual.find(|it| it.is_file()));
        let (skill, plugin) = (
            scenario.and_then(|it| it.skill.as_ref()),
            scenario.and_then(|it| it.staging.plugin.as_ref()),
        );
        match (skill, plugin) {
            (Some(skill), Some(_)) => self.key("skill", &quoted(&skill.name)),
            (Some(skill), None) => self.path("skill", &skill.dir),
            (None, None) if instructions.is_none() => self.key("skill", "false"),
            (None, _) => {}
        }
        plugin.into_iter().for_each(|plugin| self.path("plugin", &plugin.dir));
        instructions.into_iter().for_each(|file| self.path("instructions", &file));

        let packs = scenario
            .iter()
            .flat_map(|it| &it.stubs.packs)
            .map(|pack| absolute(pack.origin.as_str().into()));
        let name = |path: Utf8PathBuf| match path.is_file() {
            true => format!("./{}", relative(&self.dir, &path)),
            false => path.file_stem().unwrap_or_default().into(),
        };
        let packs = Vec::from_iter(packs.map(name));
        if !packs.is_empty() {
            self.key("stubs", &quoted_list(packs.iter().map(String::as_str)));
        }
    }

    fn fixture(&mut self, repository: Option<&Repository>, branch: Option<&str>, prompt: &Entry) {
        let Some((repository, top)) = repository.zip(repository.and_then(Repository::top)) else {
            return self
                .not_restored
                .push("the repository, which is not here; name it as `fixture`".into());
        };
        self.path("fixture", &top);
        if let Some(commit) = self.header.commit.as_ref().and_then(|it| repository.commit(it)) {
            return self.key(
                "fixture_rev",
                &format!("\"{commit}\" # the commit at which the session began"),
            );
        }
        let tips = branch
            .iter()
            .flat_map(|it| [(*it).to_owned(), format!("origin/{it}")])
            .chain(["HEAD".into()]);
        let mut guesses =
            tips.filter_map(|tip| Some((repository.commit_before(&tip, prompt.time?)?, tip)));
        match guesses.next() {
            Some((commit, tip)) => {
                self.key(
                    "fixture_rev",
                    &format!("\"{commit}\" # a guess: the last commit before that message"),
                );
                self.not_restored
                    .push(format!("the exact commit: `fixture_rev` is a guess, from {tip}"));
            }
            None => self
                .not_restored
                .push("the commit of the time: the fixture is as it is today".into()),
        }
    }

    /// `None` if there is nothing to go on from, or the host cannot.
    fn history(
        &mut self,
        earlier: &[Entry],
        prompt: &Entry,
        root: &Utf8Path,
        auditor: &Auditor,
    ) -> Result<Option<String>, String> {
        let LogHeader { host, path, .. } = self.header;
        let Some(history) =
            adapter(*host).logs.and_then(|logs| logs.history(self.header, prompt.line))
        else {
            let lost =
                format!("the earlier conversation: a trial cannot go on from a session of {host}");
            self.not_restored.extend((!earlier.is_empty()).then_some(lost));
            return Ok(None);
        };
        let mut history = history
            .map_err(|error| format!("cannot read {path}: {error}"))?
            .moved(root.as_str(), PROJECT);
        history.records.iter_mut().for_each(|record| auditor.privacy.json(record));
        Ok(Some(history.to_json_lines()).filter(|lines| !lines.is_empty()))
    }

    fn prompt(&mut self, prompt: &str) {
        self.key("prompt", &quoted(prompt));
        // What looks like a variable stands for itself.
        for found in gatedrift_spec::VARIABLE.captures_iter(prompt).unique_by(|it| it[1].to_owned())
        {
            self.key(&format!("vars.{}", quoted(&found[1])), &quoted(&found[0]));
        }
        if let Some(name) =
            slash_name(prompt).filter(|_| !self.keys.lines().any(|it| it.starts_with("skill = \"")))
        {
            self.not_restored
                .push(format!("/{name}, unless the fixture has it; name it as `skill`"));
        }
    }

    fn note_losses(&mut self, earlier: &[Entry], turn: &[Entry]) {
        let tools = earlier.iter().filter_map(Entry::tool);
        let edited =
            tools.flat_map(|it| it.tool.edited_files()).map(|(path, _)| path).unique().count();
        let losses = [
            (edited > 0).then(|| format!("the session's own changes before that message, to {edited} of the files, unless that commit has them")),
            turn[1..].iter().any(Entry::is_users).then(|| "what the user said later in that turn".into()),
            Some("uncommitted work, the remote and the tracker, and the user's own settings and MCP servers".into()),
        ];
        self.not_restored.extend(losses.into_iter().flatten());
    }

    fn text(&self, finding: &Finding, check: &Table) -> String {
        let day = finding.time.map(|time| time.strftime(" on %F").to_string()).unwrap_or_default();
        let about = format!(
            "Unreproduced until a trial fails. A session of {} broke this check{day}.",
            finding.host
        );
        let losses =
            String::from_iter(self.not_restored.iter().map(|it| comment(&format!("- {it}"))));
        let check =
            String::from_iter(check.iter().map(|(key, value)| format!("{key} = {value}\n")));
        format!(
            "{}#\n# Not restored:\n{losses}\n{}\n[[check]]\n{check}",
            comment(&about),
            self.keys
        )
    }
}

/// A rule's table, as the user wrote it, without what ties it to its own file.
fn written_check(rule: &AuditRule) -> Result<Table, String> {
    let own = rule.files.iter().filter_map(|file| std::fs::read_to_string(file).ok());
    let texts = own.chain(Rubric::built_in_texts().map(String::from));
    let tables = texts.filter_map(|text| {
        text.trim_start_matches('\u{feff}').parse::<Table>().ok()?.remove("check")
    });
    let checks = tables.filter_map(|list| list.try_into::<Vec<Table>>().ok()).flatten();
    let is_it = |check: &Table| check.get("id").and_then(Value::as_str) == Some(&rule.check.id);
    let mut check = checks
        .into_iter()
        .find(is_it)
        .ok_or(format!("cannot find the check `{}` in its file", rule.name))?;
    check.retain(|key, _| !["control", "rule", "turn"].contains(&key));
    Ok(check)
}

/// The folder's `.gitignore`, with a line for histories.
fn ignoring_histories(dir: &Utf8Path) -> String {
    let (line, text) = (
        format!("*{HISTORY_SUFFIX}"),
        std::fs::read_to_string(dir.join(".gitignore")).unwrap_or_default(),
    );
    match text.lines().any(|it| it == line) {
        true => text,
        false => format!("{}\n# These hold real conversations.\n{line}\n", text.trim_end())
            .trim_start()
            .into(),
    }
}
