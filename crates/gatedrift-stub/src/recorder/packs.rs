//! What a pack's call is aimed at, and the files that its stub leaves as they are.

use std::collections::BTreeMap;
use std::io;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use gatedrift_archive::Request;
use gatedrift_calls::pack::Pack;
use gatedrift_calls::template;

use super::Recorder;
use super::client::ShimClient;

/// `None` if the pack has none.
pub(super) fn settings(recorder: &Recorder, pack: &Pack) -> Option<BTreeMap<String, String>> {
    (!pack.settings.is_empty()).then(|| recorder.services.lock().settings(pack))
}

/// The agent's variables override what earlier calls have set.
pub(super) fn gather_settings(
    recorder: &Recorder,
    client: &mut ShimClient,
    request: &mut Request,
) -> io::Result<()> {
    let Some(pack) = recorder.stubs.pack(&request.tool) else { return Ok(()) };
    let Some(mut values) = settings(recorder, pack) else { return Ok(()) };
    let named = || pack.settings.iter().filter_map(|(name, it)| Some((name, it.env.as_deref()?)));
    let variables = client.variables(named().map(|(_, variable)| variable))?;
    values
        .extend(named().filter_map(|(name, it)| Some((name.clone(), variables.get(it)?.clone()))));
    request.facts.settings = Some(values);
    Ok(())
}

/// The workspace's files that the real tool would have changed.
pub(super) fn skipped_edits(recorder: &Recorder, request: &Request) -> Vec<String> {
    let paths = recorder.stubs.invocation(request).and_then(|call| {
        let text = call.action()?.edits.as_ref()?;
        template::render(text, &template::variables(&call.meaning())).ok()
    });
    let workspace = &recorder.paths.workspace;
    let in_workspace = |path: &str| {
        let mut whole = Utf8PathBuf::new();
        for part in workspace.join(&request.cwd).join(path).components() {
            match part {
                Utf8Component::ParentDir => _ = whole.pop(),
                part => whole.push(part),
            }
        }
        whole.strip_prefix(workspace).ok().map(Utf8Path::to_string)
    };
    paths.unwrap_or_default().split_whitespace().filter_map(in_workspace).collect()
}
