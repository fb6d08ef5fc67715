//! `gatedrift doctor`.

use anstyle::{AnsiColor, Style};
use camino::Utf8PathBuf;
use gatedrift_run::FenceMode;
use gatedrift_run::doctor::{Level, Section, examine};
use gatedrift_spec::Matrix;

use crate::container::{self, Folders};
use crate::exit::{Exit, Failure};
use crate::output;

/// Check the fence, the hosts and their logins, and drive each host on a scripted model, for free
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift doctor matrices/tiers.toml --tier haiku")]
pub(crate) struct Args {
    /// The matrix whose hosts to check [default: each agent CLI on PATH]
    matrix: Option<Utf8PathBuf>,
    /// Only this tier; may be a glob, and may be repeated
    #[arg(long = "tier", value_name = "T", requires = "matrix")]
    tiers: Vec<String>,
    /// The containment to check under, as for `run`
    #[arg(long, default_value = "auto", value_parser = super::flags::fence_mode())]
    fence: FenceMode,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let mut matrix = args.matrix.as_deref().map(Matrix::load).transpose()?;
    if let Some(matrix) = &mut matrix {
        matrix.select(&[], &args.tiers)?;
    }
    let (mut faults, mut printed) = (0, Ok(()));
    let mut tell = |section: Section| {
        faults += section.findings.iter().filter(|it| it.level == Level::Fault).count();
        if printed.is_ok() {
            printed = output::print(&render(&section));
        }
    };
    let entered = match &matrix {
        Some(matrix) => container::enter(matrix, args.fence, &Folders::default()),
        None if args.fence == FenceMode::Container => {
            return Err(Failure::input("name the matrix whose container to check"));
        }
        None => Ok(None),
    };
    match entered {
        Ok(Some(exit)) => return Ok(exit),
        Ok(None) => examine(matrix.as_ref(), args.fence, &mut tell)?,
        Err(Failure { exit: Exit::BadInput, message }) => {
            tell(Section::of_container_fault(message.trim_start_matches("error: ")));
        }
        Err(failure) => return Err(failure),
    }
    printed?;
    output::print(&match faults {
        0 => "No fault found. No model was called, so no login was tried.\n".into(),
        1 => "1 fault found.\n".into(),
        _ => format!("{faults} faults found.\n"),
    })?;
    Ok(if faults == 0 { Exit::Success } else { Exit::Failed })
}

fn render(section: &Section) -> String {
    let bold = Style::new().bold();
    let mut text = format!("{bold}{}{bold:#}\n", output::inert(&section.title));
    for finding in &section.findings {
        let (colour, level) = match finding.level {
            Level::Fine => (AnsiColor::Green, "ok"),
            Level::Note => (AnsiColor::Yellow, "note"),
            Level::Fault => (AnsiColor::Red, "FAULT"),
        };
        let style = colour.on_default();
        let words = output::inert(finding.text.trim()).replace('\n', &format!("\n{:18}", ""));
        text += &format!("  {style}{level:5}{style:#}  {:7}  {words}\n", finding.topic);
    }
    text + "\n"
}
