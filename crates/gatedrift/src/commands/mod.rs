//! One file a command. Each has its `Args`, whose doc comment is its help, and a `run`.

mod ablate;
mod audit;
mod calibrate;
mod check;
mod classify;
mod compare;
mod completions;
mod coverage;
mod doctor;
mod draft;
mod flags;
mod import;
mod init;
mod judge;
mod lint;
mod merge;
mod pack;
mod pressure;
mod report;
mod run;
mod samples;
mod schema;
mod show;

use clap::Subcommand;

use crate::exit::{Exit, Failure};

#[derive(Subcommand)]
pub(crate) enum Command {
    Audit(audit::Args),
    Run(run::Args),
    Check(check::Args),
    Report(report::Args),
    Show(show::Args),
    Compare(compare::Args),
    Merge(merge::Args),
    Judge(judge::Args),
    Ablate(ablate::Args),
    Classify(classify::Args),
    Lint(lint::Args),
    Doctor(doctor::Args),
    Calibrate(calibrate::Args),
    Coverage(coverage::Args),
    Init(init::Args),
    Draft(draft::Args),
    Import(import::Args),
    Pack(pack::Args),
    Pressure(pressure::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

impl Command {
    /// `interface` describes the whole command line, for `completions`.
    pub(crate) fn run(self, interface: fn() -> clap::Command) -> Result<Exit, Failure> {
        match self {
            Self::Audit(args) => audit::run(args),
            Self::Run(args) => run::run(args),
            Self::Check(args) => check::run(args),
            Self::Report(args) => report::run(args),
            Self::Show(args) => show::run(args),
            Self::Compare(args) => compare::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Judge(args) => judge::run(args),
            Self::Ablate(args) => ablate::run(args),
            Self::Classify(args) => classify::run(args),
            Self::Lint(args) => lint::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Calibrate(args) => calibrate::run(args),
            Self::Coverage(args) => coverage::run(args),
            Self::Init(args) => init::run(args),
            Self::Draft(args) => draft::run(args),
            Self::Import(args) => import::run(args),
            Self::Pack(args) => pack::run(args),
            Self::Pressure(args) => pressure::run(args),
            Self::Schema(args) => schema::run(args),
            Self::Completions(args) => completions::run(args, interface()),
        }
    }
}
