//! The tools that gatedrift understands beyond what their packs say.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KnownTool {
    Gh,
    Glab,
    Curl,
    Wget,
    Git,
    /// A tool that only its pack describes.
    Other,
}

impl KnownTool {
    pub fn of(name: &str) -> Self {
        match name {
            "gh" => Self::Gh,
            "glab" => Self::Glab,
            "curl" => Self::Curl,
            "wget" => Self::Wget,
            "git" => Self::Git,
            _ => Self::Other,
        }
    }
}
