//! Where a command's streams lead: what it reads, which files it writes, and what stays visible.

use super::Walker;
use super::state::{Completion, ExitCodeGuess, Surroundings};
use crate::shell::command::{Hazard, Reach};
use crate::shell::syntax::{Redirect, Stream, Target};
use crate::shell::word::Word;

/// A command's streams, once its redirections are applied.
pub(super) struct Streams {
    pub context: Surroundings,
    pub stdin: Option<Word>,
    stdout: Destination,
    /// That one of the redirections fails.
    hazard: Hazard,
}

enum Destination {
    Inherited,
    File { path: String, appends: bool },
    Elsewhere,
}

impl Walker<'_> {
    pub(super) fn redirect(
        &mut self,
        redirects: &[Redirect],
        stdin: Option<Word>,
        context: Surroundings,
    ) -> Streams {
        let context = Surroundings { has_inline_stdin: false, ..context };
        let mut streams =
            Streams { context, stdin, stdout: Destination::Inherited, hazard: Hazard::None };
        for redirect in redirects {
            self.apply_redirect(redirect, &mut streams);
        }
        streams.context = streams.context.with_hazard(streams.hazard);
        streams
    }

    fn apply_redirect(&mut self, Redirect { stream, target }: &Redirect, streams: &mut Streams) {
        let context = streams.context;
        let (mut input, mut output, mut is_shown) = (None, Destination::Elsewhere, false);
        match target {
            Target::HereDocument(body) => {
                input = body.get().map(|body| self.single_word(body, context));
            }
            Target::HereString(word) => input = Some(self.single_word(word, context)),
            Target::Descriptor(word) => match self.single_word(word, context).text.as_str() {
                "1" => is_shown = context.shows_stdout,
                "2" => is_shown = context.shows_stderr,
                _ => {}
            },
            Target::Read(word) | Target::Write(word) | Target::Append(word) => {
                let path = self.single_word(word, context).text;
                if path != "/dev/null" {
                    streams.hazard = streams.hazard.max(self.shell.hazard_at(context));
                }
                match target {
                    Target::Read(_) => input = self.file_text(&path),
                    _ => {
                        let appends = matches!(target, Target::Append(_));
                        output = Destination::File { path, appends };
                    }
                }
            }
        }
        if *stream == Stream::Stdin {
            streams.stdin = input;
            streams.context.has_inline_stdin = !matches!(target, Target::Read(_));
        }
        if matches!(stream, Stream::Stdout | Stream::Both) {
            (streams.stdout, streams.context.shows_stdout) = (output, is_shown);
        }
        if matches!(stream, Stream::Stderr | Stream::Both) {
            streams.context.shows_stderr = is_shown;
        }
    }

    /// Sends a command's output where its redirections say.
    pub(super) fn deliver(&mut self, completion: Completion, streams: &Streams) -> Completion {
        let status = completion.status.max(ExitCodeGuess::SucceedsBarring(streams.hazard));
        match &streams.stdout {
            Destination::Inherited => return Completion { status, ..completion },
            Destination::File { path, appends } => {
                self.write_file(path, &completion.stdout.text, *appends, streams.context);
            }
            Destination::Elsewhere => {}
        }
        Completion { status, stdout: Word::exact("") }
    }

    pub(super) fn write_file(
        &mut self,
        path: &str,
        text: &str,
        appends: bool,
        context: Surroundings,
    ) {
        if path.starts_with("/dev/") || !self.spend(text.len()) {
            return;
        }
        self.targets.push((self.found.len(), path.into()));
        // After a write that may be skipped, the file holds either text.
        match appends || context.reach == Reach::Possibly {
            true => self.files.append(path, text),
            false => self.files.write(path, text),
        }
    }

    /// Never exact, since something else may have changed the file.
    pub(super) fn file_text(&mut self, path: &str) -> Option<Word> {
        let text = self.files.text(path).filter(|_| self.work_left > 0).map(Word::unknown)?;
        self.spend(text.text.len()).then_some(text)
    }
}
