//! How a command moves into the matrix's container.

use std::process::ExitCode;

use gatedrift_run::FenceMode;
use gatedrift_run::container::{self, Build};
pub(crate) use gatedrift_run::container::{Folders, is_wanted};
use gatedrift_spec::Matrix;

use crate::exit::{Exit, Failure};
use crate::output;

static BUILD: Build = Build { sources: include!(concat!(env!("OUT_DIR"), "/sources.rs")) };

/// Acts as the container's first process, if the binary was started as that.
pub(crate) fn guest() -> Option<ExitCode> {
    container::guest(&BUILD)
}

/// Runs the whole command again in the container if `fence` calls for it, and says how it ended.
/// With `None` the command goes on. Call it once the user's files are loaded, and before anything
/// is printed, locked or written.
pub(crate) fn enter(
    matrix: &Matrix,
    fence: FenceMode,
    folders: &Folders,
) -> Result<Option<Exit>, Failure> {
    let code = container::run(matrix, fence, folders, &BUILD, &output::note)?;
    let exit = |code| {
        Exit::of_code(code).ok_or_else(|| {
            Failure::internal(format!(
                "gatedrift ended with status {code} in the container; 137 is usually for want of \
                 memory, so lower --jobs or give the engine more, and run again with --resume"
            ))
        })
    };
    code.map(exit).transpose()
}
