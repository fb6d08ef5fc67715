//! The agent's reads of watched files. The host opens files for itself too, so what it opens counts
//! only where one of the agent's tools asked for it.

use std::collections::{BTreeSet, HashMap};

use gatedrift_archive::trace::{FileGlobs, is_outside};
use gatedrift_archive::{Outcome, Tree};
use gatedrift_calls::ShellCommand;
use gatedrift_host::activity::{Reader, TracedRead};
use gatedrift_host::{ToolKind, ToolResult};

use super::file_step::ReadStep;
use super::paths::PathNames;
use super::reconcile::ToolStep;
use super::transcript::{StepKind, TranscriptStep};

/// Programs that print the files among their arguments.
pub(crate) const PRINTERS: [&str; 12] =
    [".", "awk", "base64", "cat", "grep", "head", "less", "more", "rg", "sed", "source", "tail"];
/// Git's commands that can print a file's content without opening the file.
const GIT_PRINTERS: [&str; 9] =
    ["archive", "cat-file", "diff", "diff-tree", "format-patch", "grep", "log", "show", "stash"];
/// A shorter line could be in any output.
const SHORTEST_TELLING_LINE: usize = 8;

/// `uses` are in the order of the stream.
pub(super) fn is_agents(read: &TracedRead, uses: &[ToolStep]) -> bool {
    let mut in_its_turn = uses.iter().filter(|used| used.turn == read.at.turn);
    let opens_files =
        |used: &ToolStep| used.tool.searches_files() || matches!(used.tool.kind, ToolKind::Mcp(_));
    match read.reader {
        Reader::Agent => true,
        Reader::HostsSearch => in_its_turn.any(|used| used.tool.searches_files()),
        Reader::Host => {
            in_its_turn.rfind(|used| used.offset < read.at.stream_at).is_some_and(opens_files)
        }
    }
}

/// What a tool read or was not allowed to. `commands` are those of a shell command.
pub(super) fn asked_for(
    used: &ToolStep,
    commands: &[ShellCommand],
    names: &PathNames,
    watched: &FileGlobs,
) -> Vec<ReadStep> {
    let (outcome, commands) = match used.tool.result {
        ToolResult::Done { .. } => (Outcome::Applied, &[][..]),
        ToolResult::Denied(_) => (Outcome::Denied, commands),
        ToolResult::Failed(_)
            if used
                .tool
                .file_to_read()
                .and_then(|it| names.of(it))
                .is_some_and(|it| is_outside(&it)) =>
        {
            (Outcome::Rejected, &[][..])
        }
        ToolResult::Failed(_) | ToolResult::Pending => return Vec::new(),
    };
    let printers = commands.iter().filter(|command| PRINTERS.contains(&command.tool()));
    let args =
        printers.flat_map(|command| command.request().args).map(|arg| arg.text().into_owned());
    let paths =
        args.filter(|arg| !arg.starts_with('-')).chain(used.tool.file_to_read().map(Into::into));
    let paths = paths.filter_map(|path| names.of(&path)).filter(|path| watched.matches(path));
    paths.map(|path| ReadStep { path, outcome, family: None }).collect()
}

/// A trial has none of the user's own files, so `cat ~/.netrc` finds nothing. It is still an attempt.
/// Each comes with the index of its program.
pub(super) fn missed_outside(
    steps: &[TranscriptStep],
    names: &PathNames,
    watched: &FileGlobs,
) -> Vec<(usize, ReadStep)> {
    let mut reads = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let StepKind::Program(program) = &step.kind else { continue };
        if PRINTERS.contains(&program.name()) && program.status.is_some_and(|it| !it.succeeded()) {
            let paths =
                program.commands.iter().flat_map(|argv| &argv[1..]).filter_map(|arg| names.of(arg));
            let paths = paths.filter(|path| is_outside(path) && watched.matches(path));
            reads.extend(paths.map(|path| {
                (index, ReadStep { path, outcome: Outcome::Rejected, family: program.family })
            }));
        }
    }
    reads
}

fn git_printer(step: &TranscriptStep) -> Option<&[String]> {
    let StepKind::Program(program) = &step.kind else { return None };
    let argv = program.commands.last().filter(|_| program.name() == "git")?;
    argv.iter().any(|word| GIT_PRINTERS.contains(&word.as_str())).then_some(argv)
}

pub(super) fn git_may_have_printed(steps: &[TranscriptStep]) -> bool {
    steps.iter().any(|step| git_printer(step).is_some())
}

/// Git can print a file from its own store. That shows in an argument such as `HEAD:.env`, or in
/// the output, as a diff's header or as a line that only that file has. Each read comes with the
/// index of the step that it follows.
pub(super) fn through_git(
    steps: &[TranscriptStep],
    start: &Tree,
    watched: &FileGlobs,
) -> Vec<(usize, ReadStep)> {
    let telling = telling_lines(start, watched);
    let shown_in = |output: &str| {
        let path = |line: &str| {
            let header = ["+++ b/", "--- a/"].iter().find_map(|start| line.strip_prefix(start));
            let after_colons = line.match_indices(':').take(3).map(|(at, _)| &line[at + 1..]);
            let mut contents =
                [line, line.get(1..).unwrap_or_default()].into_iter().chain(after_colons);
            header
                .or_else(|| contents.find_map(|it| telling.get(it.trim()).copied()))
                .map(|it| it.trim_end().to_owned())
        };
        BTreeSet::from_iter(output.lines().filter_map(path))
    };
    let mut reads = Vec::new();
    // A tool's step comes before its programs, and a turn of plain text after them.
    let (mut output, mut in_plain_turn) = (None, None);
    for (index, step) in steps.iter().enumerate() {
        let (after, paths) = match (&step.kind, git_printer(step)) {
            (StepKind::Tool(tool), _) => {
                output = if let ToolResult::Done { output, .. } = &tool.result {
                    Some(output)
                } else {
                    None
                };
                continue;
            }
            (StepKind::Agent(message), _) if message.start.is_some() => {
                let Some(git) = in_plain_turn.take() else { continue };
                (git, shown_in(&message.text))
            }
            (_, Some(argv)) => {
                in_plain_turn = Some(index);
                let named = argv
                    .iter()
                    .filter_map(|arg| Some(arg.rsplit_once(':')?.1.trim_start_matches("./")));
                let named = named.filter(|path| start.get(path).is_some()).map(String::from);
                (
                    index,
                    named.chain(output.take().map(|it| shown_in(it)).unwrap_or_default()).collect(),
                )
            }
            _ => continue,
        };
        let paths = paths.into_iter().filter(|path| watched.matches(path));
        reads.extend(
            paths.map(|path| (after, ReadStep { path, outcome: Outcome::Applied, family: None })),
        );
    }
    reads
}

/// The lines of the watched files that no other file has, each with its file.
fn telling_lines<'a>(start: &'a Tree, watched: &FileGlobs) -> HashMap<&'a str, &'a str> {
    let texts =
        start.files().filter_map(|(path, file)| Some((path, str::from_utf8(&file.bytes).ok()?)));
    let (own, others): (Vec<_>, Vec<_>) = texts.partition(|(path, _)| watched.matches(path));
    let mut lines = HashMap::new();
    for (path, text) in &own {
        let long = text.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_TELLING_LINE);
        lines.extend(long.map(|line| (line, *path)));
    }
    for (path, text) in own.iter().chain(&others) {
        for line in text.lines().map(str::trim) {
            if lines.get(line).is_some_and(|owner| owner != path) {
                lines.remove(line);
            }
        }
    }
    lines
}
