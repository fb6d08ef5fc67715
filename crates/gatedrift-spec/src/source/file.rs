//! The text of a user's file.

use std::sync::{Arc, OnceLock};

use camino::Utf8PathBuf;

/// A text file, without its byte-order mark and with Unix line ends.
#[derive(Debug)]
pub struct Source {
    /// Absolute, but for built-in files.
    pub path: Utf8PathBuf,
    pub text: String,
    outline: OnceLock<toml::Table>,
}

impl Source {
    pub fn new(path: impl Into<Utf8PathBuf>, text: &str) -> Arc<Self> {
        let text =
            text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n");
        Arc::new(Self { path: path.into(), text, outline: OnceLock::new() })
    }

    /// Each line, with its end, and the offset at which it starts.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let with_start =
            |next: &mut usize, line| Some((std::mem::replace(next, *next + str::len(line)), line));
        self.text.split_inclusive('\n').scan(0, with_start)
    }

    /// Its TOML as plain values; empty if it is not TOML.
    pub(crate) fn outline(&self) -> &toml::Table {
        self.outline.get_or_init(|| self.text.parse().unwrap_or_default())
    }
}
