//! `gatedrift schema`.

use std::fs;

use camino::Utf8PathBuf;
use clap::builder::PossibleValuesParser;
use gatedrift_spec::Schema;

use crate::exit::{Exit, Failure};
use crate::output;

/// Print the JSON Schema of a kind of file, for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift schema matrix > matrix.schema.json")]
pub(crate) struct Args {
    #[arg(default_value = "scenario", value_parser = PossibleValuesParser::new(Schema::ALL.map(|schema| schema.name)))]
    kind: String,
    /// Write every kind's schema to this folder, as KIND.schema.json
    #[arg(long, value_name = "DIR", conflicts_with = "kind")]
    out: Option<Utf8PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    for schema in Schema::ALL {
        match &args.out {
            Some(dir) => {
                let path = dir.join(format!("{}.schema.json", schema.name));
                fs::create_dir_all(dir)
                    .and_then(|()| fs::write(&path, schema.json()))
                    .map_err(|error| Failure::internal(format!("cannot write {path}: {error}")))?;
            }
            None if schema.name == args.kind => output::print_exact(&schema.json())?,
            None => {}
        }
    }
    Ok(Exit::Success)
}
