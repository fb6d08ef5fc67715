//! `gatedrift pack`.

use std::fs;
use std::io::Write;

use camino::Utf8PathBuf;
use gatedrift_archive::read_at_most;
use gatedrift_calls::PackDraft;

use crate::exit::{Exit, Failure};
use crate::output;

/// As for any pack.
const LISTING_LIMIT: u64 = 16 << 20;

/// Make a pack from an MCP server's saved list of tools
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift pack tools.json --name tracker --out tracker.toml")]
pub(crate) struct Args {
    /// The server's reply to `tools/list`, as JSON
    file: Utf8PathBuf,
    /// The server's name, as the host knows it; by default, that of FILE
    #[arg(long)]
    name: Option<String>,
    /// Write the pack to this new file, and not to stdout
    #[arg(long, value_name = "FILE")]
    out: Option<Utf8PathBuf>,
}

pub(super) fn run(Args { file, name, out }: Args) -> Result<Exit, Failure> {
    let name = name.as_deref().or(file.file_stem()).unwrap_or_default();
    let bytes = read_at_most(&file, LISTING_LIMIT)
        .map_err(|error| Failure::input(format!("{file}: cannot read it: {error}")))?;
    let listing = String::from_utf8(bytes)
        .map_err(|_| Failure::input(format!("{file}: it is not UTF-8; save it as UTF-8")))?;
    let draft = PackDraft::from_mcp_listing(name, listing.trim_start_matches('\u{feff}'))
        .map_err(|message| Failure::input(format!("{file}: {message}")))?;
    match out {
        None => output::print_exact(&draft.text)?,
        Some(out) => {
            let write = || {
                out.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::File::create_new(&out)?.write_all(draft.text.as_bytes())
            };
            write().map_err(|error| {
                Failure::input(format!("{out}: cannot make it: {error}; choose another --out"))
            })?;
            output::note(&format!(
                "Wrote {out}. Name it in `stubs`, and add `mcp = [\"{name}\"]`."
            ));
        }
    }
    draft.notes.iter().for_each(|note| output::note(note));
    Ok(Exit::Success)
}
