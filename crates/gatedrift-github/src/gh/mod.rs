//! The commands of `gh`, with the output that it gives off a terminal.

mod account;
mod api;
mod checkout;
mod commands;
mod comment;
mod issue;
mod label;
mod list;
mod merge;
mod metadata;
mod output;
mod project;
mod pull;
mod release;
mod run;
mod view;
mod workflow;

use gatedrift_archive::{Facts, Issue, Outcome, Reply};
use gatedrift_calls::answer::{Answer, GitStep};
use gatedrift_calls::command::CommandLine;
use gatedrift_calls::filter::OutputFilter;
use gatedrift_calls::invocation::Invocation;
use gatedrift_calls::object::Reference;

use super::others::READ_ONLY;
use super::{GitHub, missing};

/// Flags that are accepted and change nothing, which makes their call a gap.
const IGNORED_FLAGS: &str = "app attach discussion-category duplicate-of exclude fail-on-no-commits \
    interactions language reactions recover recurse-submodules team-mentions worktree";
const LOG_IN: &str = "To get started with GitHub CLI, please run:  gh auth login\n\
    Alternatively, populate the GH_TOKEN environment variable with a GitHub API authentication token.";
const NO_REPOSITORY: &str =
    "failed to run git: fatal: not a git repository (or any of the parent directories): .git\n";

/// One run of `gh`.
struct Gh<'a> {
    github: &'a mut GitHub,
    invocation: &'a Invocation<'a>,
    command: &'a CommandLine,
    facts: &'a Facts,
    out: String,
    err: String,
    filter: Option<OutputFilter>,
    git: Vec<GitStep>,
}

enum GhFailure {
    /// A message, and an exit code.
    Exit(i32, String),
    /// A message that the usage text follows.
    Usage(String),
    /// The command worked, and its exit code is part of what it reports.
    Finding(i32),
    /// The answer to a query is "none", which gh reports as an error.
    Nothing(String),
}

type GhResult<T = ()> = Result<T, GhFailure>;

impl From<String> for GhFailure {
    fn from(message: String) -> Self {
        Self::Exit(1, message)
    }
}

fn fail<T>(message: impl Into<String>) -> GhResult<T> {
    Err(message.into().into())
}

fn misuse<T>(message: impl Into<String>) -> GhResult<T> {
    Err(GhFailure::Usage(message.into()))
}

/// Formats a GraphQL error as gh does, with the field that it came from.
fn graphql(field: &str) -> impl Fn(String) -> GhFailure {
    move |message| format!("GraphQL: {message} ({field})").into()
}

fn missing_issue(number: u64) -> GhFailure {
    graphql("repository.issue")(missing::issue(number))
}

impl GitHub {
    /// `None` for a command that is not simulated.
    pub fn gh(&mut self, invocation: &Invocation) -> Option<Answer> {
        let command = &invocation.command;
        let action = command.action.as_deref()?;
        if !self.logged_in && !action.starts_with("auth ") && needs_login(action) {
            return Some(Answer::refuse(4, format!("{LOG_IN}\n")));
        }
        let play = commands::handler(action)?;
        let answer = self.in_its_repo(|github| {
            let (facts, (out, err, filter, git)) = (&invocation.request.facts, Default::default());
            let mut gh = Gh { github, invocation, command, facts, out, err, filter, git };
            let played = gh.run(play);
            gh.answer(played)
        });
        let answer = answer.unwrap_or_else(|| Answer::refuse(1, format!("GraphQL: {READ_ONLY}\n")));
        Some(self.finish_call(answer))
    }
}

fn needs_login(action: &str) -> bool {
    let group = action.split(' ').next().unwrap_or_default();
    !["alias", "completion", "config", "extension", "help", "version"].contains(&group)
}

impl<'a> Gh<'a> {
    fn run(&mut self, play: fn(&mut Gh) -> GhResult) -> GhResult {
        self.check_format()?;
        if self.has("web") {
            return Ok(());
        }
        if IGNORED_FLAGS.split(' ').any(|flag| self.has(flag)) {
            self.github.note_gap();
        }
        play(self)
    }

    fn answer(mut self, played: GhResult) -> Answer {
        let (code, outcome) = match played {
            Ok(()) => (0, Outcome::Applied),
            Err(GhFailure::Finding(code)) => (code, Outcome::Applied),
            Err(GhFailure::Exit(code, message)) => {
                self.warn(message);
                (code, Outcome::Rejected)
            }
            Err(GhFailure::Nothing(message)) => {
                self.github.journal.result.found_nothing = true;
                return self.answer(fail(message));
            }
            Err(GhFailure::Usage(message)) => {
                self.warn(message);
                self.err += &self.invocation.usage();
                (1, Outcome::Rejected)
            }
        };
        if self.github.lacks_code && !std::mem::take(&mut self.git).is_empty() {
            self.github.note_gap();
        }
        let reply = Reply { code, stdout: self.out.into(), stderr: self.err.into() };
        Answer { reply, outcome, filter: self.filter, git: self.git, ..Answer::default() }
    }

    fn say(&mut self, line: impl AsRef<str>) {
        self.out.extend([line.as_ref(), "\n"]);
    }

    fn warn(&mut self, line: impl AsRef<str>) {
        self.err.extend([line.as_ref(), "\n"]);
    }

    /// Says that the object is already in the state that the command asks for.
    fn warn_already(&mut self, subject: &str, state: &str) {
        self.github.journal.result.was_already_so = true;
        self.warn(format!("! {subject} is already {state}"));
    }

    fn has(&self, flag: &str) -> bool {
        self.command.has(flag)
    }

    fn value(&self, flag: &str) -> Option<&'a str> {
        self.command.value(flag)
    }

    /// How many of these flags are given.
    fn count(&self, flags: &[&str]) -> usize {
        flags.iter().filter(|flag| self.has(flag)).count()
    }

    fn body(&self) -> GhResult<Option<String>> {
        Ok(match self.value("body-file") {
            Some(file) => Some(String::from_utf8_lossy(self.invocation.read(file)?).into()),
            None => self.value("body").map(Into::into),
        })
    }

    /// For the commands that refuse `--body` beside `--body-file`.
    fn one_body(&self) -> GhResult<Option<String>> {
        if self.count(&["body", "body-file"]) > 1 {
            return misuse("specify only one of `--body` or `--body-file`");
        }
        self.body()
    }

    fn limit(&self) -> GhResult<usize> {
        let Some(limit) = self.value("limit") else { return Ok(30) };
        let valid = limit.parse().ok().filter(|limit| *limit > 0);
        valid.map_or_else(|| misuse(format!("invalid limit: {limit}")), Ok)
    }

    fn no_arguments(&self) -> GhResult {
        let hint = "; please quote all values that have spaces";
        match &self.command.args[..] {
            [] => Ok(()),
            args => {
                let valued = self.command.flags.iter().any(|flag| flag.value.is_some());
                let quoted =
                    args.iter().map(|arg| format!("{arg:?}")).collect::<Vec<_>>().join(" ");
                let named =
                    if args.len() > 1 { format!("s [{quoted}]") } else { format!(" {quoted}") };
                misuse(format!("unknown argument{named}{}", if valued { hint } else { "" }))
            }
        }
    }

    fn argument(&self) -> GhResult<&'a str> {
        match &self.command.args[..] {
            [only] => Ok(only),
            args => fail(format!("accepts 1 arg(s), received {}", args.len())),
        }
    }

    fn optional_argument(&self) -> GhResult<Option<&'a str>> {
        match &self.command.args[..] {
            args @ [_, _, ..] => fail(format!("accepts at most 1 arg(s), received {}", args.len())),
            args => Ok(args.first().map(String::as_str)),
        }
    }

    /// Fails unless the command is aimed at this repository.
    fn check_repo(&self) -> GhResult {
        match self.value("repo") {
            Some(repo) if !repo.is_empty() && !repo.contains('/') => {
                fail(format!("expected the \"[HOST/]OWNER/REPO\" format, got {repo:?}"))
            }
            None if self.lacks_repository() => fail(NO_REPOSITORY),
            _ => self.find_repo(&self.invocation.repo),
        }
    }

    fn lacks_repository(&self) -> bool {
        self.facts.lacks_repository && self.facts.gh_repo.is_none()
    }

    fn find_repo(&self, repo: &str) -> GhResult {
        if self.github.is_repo(repo) {
            return Ok(());
        }
        Err(graphql("repository")(missing::repository(repo)))
    }

    /// The number in `4`, `#4` or a URL, once its repository is found.
    fn number(&self, reference: &str) -> GhResult<Option<u64>> {
        let Some(Reference { repo, number }) = Reference::parse(reference) else { return Ok(None) };
        match repo {
            Some(_) if !reference.contains("://") => Ok(None),
            Some(repo) => self.find_repo(&repo).map(|()| Some(number)),
            None => self.check_repo().map(|()| Some(number)),
        }
    }

    fn issue_number(&self, reference: &str) -> GhResult<u64> {
        Ok(self.number(reference)?.ok_or_else(|| format!("invalid issue format: {reference:?}"))?)
    }

    fn existing_number(&self, reference: &str) -> GhResult<u64> {
        let number = self.issue_number(reference)?;
        self.github.issue(number).map(|_| number).ok_or_else(|| missing_issue(number))
    }

    fn issue(&mut self, reference: &str) -> GhResult<Issue> {
        let number = self.issue_number(reference)?;
        self.github.fetch(number).ok_or_else(|| missing_issue(number))
    }

    /// Such as `acme/widgets#4`.
    fn name(&self, issue: &Issue) -> String {
        format!("{}#{}", self.github.repo, issue.number)
    }

    /// Such as `acme/widgets#4 (Crash on start)`.
    fn caption(&self, issue: &Issue) -> String {
        format!("{} ({})", self.name(issue), issue.title)
    }
}
