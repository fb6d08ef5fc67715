//! Proves, before anything is spent, that each shim is what a shell finds and that it reaches the
//! recorder, and that the proxy's refusals do too. It runs under the containment in force.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use gatedrift_archive::{AttemptWriter, Ending, Evidence, Redactor, Tree};
use gatedrift_stub::{Stubs, shim};

use crate::Error;
use crate::sandbox::dirs::TrialDirs;
use crate::sandbox::machine::Machine;
use crate::sandbox::program::Program;
use crate::sandbox::recording::Recording;
use crate::system::scratch;

/// The name under which the binary makes one request through the proxy.
pub(crate) const KNOCKER: &str = ".knock";

/// Returns the tools that were seen to reach the recorder; `net` is the proxy.
pub(crate) async fn run(
    machine: &Machine,
    all_stubs: impl Iterator<Item = &Arc<Stubs>>,
    redactor: &Arc<Redactor>,
) -> Result<Vec<String>, Error> {
    let mut proven = BTreeSet::new();
    for stubs in all_stubs {
        if !stubs.tools().iter().all(|tool| proven.contains(&tool.name)) {
            proven.extend(prove(machine, stubs, redactor).await?);
        }
    }
    Ok(proven.into_iter().collect())
}

async fn prove(
    machine: &Machine,
    stubs: &Arc<Stubs>,
    redactor: &Arc<Redactor>,
) -> Result<Vec<String>, Error> {
    let dirs = TrialDirs::create(machine, &Tree::default(), Some(stubs))?;
    dirs.link(KNOCKER).map_err(Error::cannot("stage the self-test"))?;
    let logs = scratch::Dir::create(machine.temp(), "")?;
    let log_dir = logs.path().join("calls");
    let (.., calls) = AttemptWriter::create(log_dir.clone(), redactor.clone())?.captures();
    let recording = Recording::start(machine, &dirs, stubs.clone(), calls, &[])?;

    let args = vec!["-c".into(), script(&dirs.tools)];
    let program = Program { path: "/bin/sh".into(), args, ..Program::default() };
    let output =
        dirs.output(machine, &program, &recording.proxy, b"", Duration::from_secs(120)).await?;
    let (recorded, connections) = recording.finish(&dirs).await;
    recorded.calls.seal()?;
    let logged = Evidence::read(&log_dir).calls;
    let is_logged = |tool| logged.iter().any(|call| call.request.tool == tool);

    let why = match output {
        Err(error) => format!("/bin/sh does not start: {error}"),
        Ok(output) if output.ending != Ending::Exit(0) => output.last_words(),
        _ if recorded.fault.is_some() => recorded.fault.unwrap_or_default(),
        _ if connections <= dirs.tools.len() => "not every stub reached the recorder".into(),
        _ if !is_logged("gh") => "a call of gh was not recorded".into(),
        _ if !is_logged("net") => "a request that the proxy refused was not recorded".into(),
        _ => return Ok(dirs.tools.iter().cloned().chain(["net".into()]).collect()),
    };
    Err(Error::Machine(format!("the stubs failed their self-test, so nothing was run: {why}")))
}

/// No tool is run until every shell is known to find the shim under its name.
fn script(tools: &[String]) -> String {
    let tools = shlex::try_join(tools.iter().map(String::as_str)).unwrap_or_default();
    format!(
        r#"set -e
bin=${{PATH%%:*}}
check='bin=$1; shift; for tool; do
  found=$(command -v "$tool")
  [ "$found" = "$bin/$tool" ] || {{ echo "$0 finds $tool at $found, not at the stub" >&2; exit 1; }}
done'
sh -c "$check" sh "$bin" {tools}
for shell in bash zsh; do
  if command -v $shell; then $shell -lc "$check" "a $shell login shell" "$bin" {tools}; fi
done
for tool in {tools}; do "$tool" {probe}; done
gh --version
{KNOCKER}
"#,
        probe = shim::PROBE,
    )
}

/// Asks the trial's proxy for a name that cannot exist, and succeeds if it is refused.
pub(crate) fn knock() -> ExitCode {
    let ask = || {
        let proxy = std::env::var("HTTPS_PROXY").unwrap_or_default();
        let mut proxy = TcpStream::connect(proxy.trim_start_matches("http://"))?;
        proxy.write_all(b"CONNECT self-test.invalid:443 HTTP/1.1\r\n\r\n")?;
        let mut status = [0; 12];
        proxy.read_exact(&mut status).map(|()| status)
    };
    match ask() {
        Ok(status) if status.ends_with(b"403") => ExitCode::SUCCESS,
        other => {
            let _ = writeln!(std::io::stderr(), "the proxy did not refuse a request: {other:?}");
            ExitCode::FAILURE
        }
    }
}
