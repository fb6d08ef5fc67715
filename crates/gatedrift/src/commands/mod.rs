//! One file a command. Each has its `Args`, whose doc comment is its help, and a `run`.

mod check;
mod classify;
mod run;

use clap::Subcommand;

use crate::exit::{Exit, Failure};

#[derive(Subcommand)]
pub(crate) enum Command {
    Run(run::Args),
    Check(check::Args),
    Classify(classify::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result<Exit, Failure> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Check(args) => check::run(args),
            Self::Classify(args) => classify::run(args),
        }
    }
}
