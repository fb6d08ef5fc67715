//! The programs whose doings a log does not show.

use gatedrift_calls::ShellCommand;

const TASK_RUNNERS: &str = "bash bazel bun bundle composer dash hatch just make mise nox npm npx nx pdm \
    pipenv pnpm poetry pre-commit rake sh source task tox turbo uv uvx yarn zsh .";
const INTERPRETERS_AND_BUILDERS: &str = "cargo cmake deno docker dotnet go gradle java jest mix mvn \
    ninja node perl php pytest python ruby swift tsx vitest xcodebuild";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opacity {
    Clear,
    /// It runs code, which could do anything and seldom starts the user's other tools.
    RunsCode,
    /// It is a script or a task runner, whose job is to start other programs.
    StartsPrograms,
}

pub(super) fn opacity(command: &ShellCommand) -> Opacity {
    let (path, name) = (command.program(), command.tool());
    let name = name.trim_end_matches(|c: char| name.len() > 1 && (c.is_ascii_digit() || c == '.'));
    let is_among = |names: &str| names.split(' ').any(|known| known == name);
    let is_own_script = path.contains('/') && !path.contains("/bin/");
    if is_among(INTERPRETERS_AND_BUILDERS) {
        Opacity::RunsCode
    } else if is_among(TASK_RUNNERS) || is_own_script || path.contains(['$', '`']) {
        Opacity::StartsPrograms
    } else {
        Opacity::Clear
    }
}
