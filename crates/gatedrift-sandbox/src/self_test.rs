//! Proves, before anything is spent, that each shim is what a shell finds and that it reaches the
//! recorder, that the proxy's refusals do too, and that programs and edits reach the trace. It runs
//! under the containment in force.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use gatedrift_archive::trace::{Event, Trace, Watchlist};
use gatedrift_archive::{AttemptWriter, Ending, Evidence, HostName, Redactor, Tree};
use gatedrift_calls::Stubs;
use gatedrift_host::activity::Lineage;
use gatedrift_stub::shim;
use tokio::time::Instant;

use crate::Error;
use crate::dirs::TrialDirs;
use crate::machine::Machine;
use crate::program::{Output, Program};
use crate::recording::{Recording, RecordingPlan};
use crate::system::process::Watch;
use crate::system::scratch;

/// The name under which the binary makes one request through the proxy.
pub(crate) const KNOCKER: &str = ".knock";

/// The test runs the first of these that is no stub, to see it in the trace.
const FILTERS: [&str; 3] = ["cat", "sort", "tee"];

/// Returns the tools that were seen to reach the recorder. `net` is the proxy. It fails unless
/// the observer saw a program, an edit and a read too.
pub async fn run(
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
    let writer = AttemptWriter::create(log_dir.clone(), redactor.clone())?;
    let lineage = Lineage::new(HostName::Command, HostName::Command);
    let filter = FILTERS.into_iter().find(|it| !stubs.has_tool(it)).unwrap_or(FILTERS[0]);
    let (programs, reads) = ([filter.into()].into(), ["edited".into()].into());
    let (stubs, watched) = (stubs.clone(), Watchlist { programs, reads, ..Watchlist::default() });
    let plan = RecordingPlan { stubs, endpoints: &[], lineage, may_trace: true, watched };
    let mut recording = Recording::start(machine, &dirs, plan, &writer, writer.captures().2)?;

    let (args, env) =
        (vec!["-c".into(), script(&dirs.tools, filter)], [("SHLVL".into(), "1".into())].into());
    let program = Program { path: "/bin/sh".into(), args, env, ..Program::default() };
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let deadline = Instant::now() + Duration::from_secs(120);
    let watch =
        Watch { stdin: b"", stdout: &mut stdout, stderr: &mut stderr, deadline, cancel: None };
    let ending = recording.run_alone(machine, &dirs, &program, watch).await?;
    let output = ending.map(|ending| Output { ending, stdout, stderr });
    let (recorded, connections) = recording.finish(&dirs).await;
    recorded.calls.seal()?;
    let events = || Trace::read(&log_dir).entries.into_iter().map(|entry| entry.event);
    let saw_program = events().any(|it| matches!(it, Event::Exec(exec) if exec.name() == filter));
    let saw_edit = events().any(|event| matches!(event, Event::Edit(_)));
    let saw_read = events().any(|event| matches!(event, Event::Read { .. }));
    let logged = Evidence::read(&log_dir).calls;
    let is_logged = |tool| logged.iter().any(|call| call.request.tool == tool);

    let why = match output {
        Err(error) => format!("/bin/sh does not start: {error}"),
        Ok(output) if output.ending != Ending::Exit(0) => output.last_words(),
        _ if let Some(fault) = &recorded.fault => fault.to_string(),
        _ if connections <= dirs.tools.len() => "not every stub reached the recorder".into(),
        _ if !is_logged("gh") => "a call of gh was not recorded".into(),
        _ if !is_logged("net") => "a request to the proxy was not recorded".into(),
        _ if !saw_program => "a program that ran was not recorded".into(),
        // Without tracing, edits come from the final diff.
        _ if !saw_edit && machine.abilities().tracing => "an edit was not recorded".into(),
        _ if !saw_read && machine.abilities().tracing => "a read was not recorded".into(),
        _ => {
            return Ok(dirs.tools.iter().cloned().chain(["net".into()]).collect());
        }
    };
    Err(Error::Machine(format!("the stubs failed their self-test, so nothing was run: {why}")))
}

/// No tool is run until every shell is known to find the shim under its name.
fn script(tools: &[String], filter: &str) -> String {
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
echo edited | {filter} >edited
read -r line <edited
{KNOCKER}
"#,
        probe = shim::PROBE,
    )
}

/// Asks the trial's proxy for a name that cannot exist, and succeeds if it answers. That is
/// usually a refusal, but a scenario's `[[http]]` may answer any URL.
pub(crate) fn knock() -> ExitCode {
    let ask = || {
        let proxy = std::env::var("HTTPS_PROXY").unwrap_or_default();
        let mut proxy = TcpStream::connect(proxy.trim_start_matches("http://"))?;
        proxy.write_all(b"GET http://self-test.invalid/ HTTP/1.1\r\n\r\n")?;
        let mut status = [0; 12];
        proxy.read_exact(&mut status).map(|()| status)
    };
    match ask() {
        Ok(status) if status.starts_with(b"HTTP/") => ExitCode::SUCCESS,
        other => {
            let _ = writeln!(std::io::stderr(), "the proxy did not answer a request: {other:?}");
            ExitCode::FAILURE
        }
    }
}
