//! Which faults stop an import, and which only leave one case out.

use gatedrift_spec::{Diagnostic, Diagnostics};

/// Marks evals that reach outside their own folders or the workspace. They may be hostile, so nothing
/// of them is imported.
pub(super) const UNSAFE_PATH: &str = "unsafe-path";

pub(super) fn is_fatal(fault: &Diagnostic) -> bool {
    fault.rule == Some(UNSAFE_PATH)
}

/// What could be read, and why the rest could not. It is an error if nothing could be.
pub(super) fn sift<T, E: Into<Diagnostics>>(
    results: impl IntoIterator<Item = Result<T, E>>,
) -> Result<(Vec<T>, Vec<Diagnostic>), Diagnostics> {
    let (mut read, mut faults) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(item) => read.push(item),
            Err(more) => faults.extend(more.into()),
        }
    }
    if faults.is_empty() || !(read.is_empty() || faults.iter().any(is_fatal)) {
        return Ok((read, faults));
    }
    let mut all = Diagnostics::default();
    faults.into_iter().for_each(|fault| all.push(fault));
    Err(all)
}
