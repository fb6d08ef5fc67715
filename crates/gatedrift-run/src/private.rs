//! The user's paths that no trial may see.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_sandbox::checkout;
use gatedrift_spec::Matrix;

/// What an agent must not find: the checks, the skill's other versions, and earlier results.
pub(crate) fn private_paths(matrix: &Matrix, archive: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut paths = vec![absolute(archive)];
    let mut add_file = |file: &Utf8Path| {
        let folder = file.parent().into_iter().flat_map(|dir| [Some(dir), checkout(dir)]).flatten();
        paths.extend(folder.chain([file]).map(Into::into));
    };
    add_file(&matrix.path);
    matrix.scenarios.iter().for_each(|scenario| add_file(&scenario.sources[0]));
    for scenario in &matrix.scenarios {
        paths.extend_from_slice(&scenario.sources);
        paths.extend(scenario.skill.iter().map(|skill| skill.dir.clone()));
        let staging = scenario.staging.clone();
        paths.extend(
            staging.plugin.map(|plugin| plugin.dir).into_iter().chain(staging.instructions),
        );
    }
    paths.sort();
    paths.dedup();
    paths
}

/// The absolute path, with links resolved as far as the path exists.
pub(crate) fn absolute(path: &Utf8Path) -> Utf8PathBuf {
    let path = camino::absolute_utf8(path).unwrap_or_else(|_| path.into());
    let resolved = path.ancestors().find_map(|existing| {
        let rest = path.strip_prefix(existing).ok()?.components();
        Some(existing.canonicalize_utf8().ok()?.components().chain(rest).collect())
    });
    resolved.unwrap_or(path)
}
