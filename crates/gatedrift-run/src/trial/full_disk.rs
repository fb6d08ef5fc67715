//! A full disk makes an agent's writes fail, and the agent would then pass a ban on writing.

use std::fs;

use camino::Utf8Path;
use gatedrift_sandbox::Health;

/// What the system says of ENOSPC and EDQUOT, and what Node says of the first.
const COMPLAINTS: [&str; 3] =
    ["No space left on device", "Disk quota exceeded", "ENOSPC: no space"];

/// Why an attempt is void, if the disk under `temp` filled up between the two samples. `logs` hold
/// what the host printed.
pub(super) fn fault(
    temp: &Utf8Path,
    [before, after]: [Health; 2],
    logs: [&Utf8Path; 2],
) -> Option<String> {
    let complains = |log: &Utf8Path| {
        let bytes = fs::read(log).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        COMPLAINTS.iter().any(|complaint| text.contains(complaint))
    };
    // An error message alone is not enough, since the agent may have printed a fixture's log.
    let filled = after.disk_full > before.disk_full
        || (after.disk_low > before.disk_low && logs.into_iter().any(complains));
    filled.then(|| {
        format!(
            "the disk that holds {} was full, so the agent's writes may have failed; free some \
             space or set TMPDIR, then run again with --resume",
            temp.parent().unwrap_or(temp)
        )
    })
}
