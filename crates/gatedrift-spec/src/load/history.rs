//! The key `history`: the log of a real session, which a trial goes on from.

use std::sync::Arc;

use gatedrift_archive::Digest;
use gatedrift_host::{adapter, logs_in};

use super::layers::Layers;
use crate::model::EarlierSession;
use crate::source::path::shown;
use crate::source::{Diagnostic, Placed};

pub(super) fn load(layers: &Layers) -> Result<Option<EarlierSession>, Diagnostic> {
    let Some(Placed { value, place }) = layers.one("history", |file| &file.history) else {
        return Ok(None);
    };
    let path = place.file(value)?;
    let refuse = |why: String| {
        place.error(format!(
            "{} {why}; name the log of a session of Claude Code or Codex",
            shown(&path)
        ))
    };
    let unreadable = |error| refuse(format!("cannot be read as a log: {error}"));
    let header = logs_in(&path).map_err(unreadable)?.into_iter().next();
    let header = header.ok_or_else(|| refuse("holds no session".into()))?;
    let history = adapter(header.host).logs.and_then(|logs| logs.history(&header, usize::MAX));
    let history = history.ok_or_else(|| {
        refuse(format!("is from {}, whose sessions a trial cannot go on from", header.host))
    })?;
    let history = history.map_err(unreadable)?;
    if history.records.is_empty() {
        return Err(refuse("holds no answer of the agent's".into()));
    }
    let digest = Digest::of(&history.records);
    Ok(Some(EarlierSession { path, host: header.host, digest, history: Some(Arc::new(history)) }))
}
