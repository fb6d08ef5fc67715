//! A word after expansion and quote removal, as far as it can be known without running anything.

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Word {
    /// An expansion whose value is not known stays as it was written.
    pub text: String,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    Unknown,
    /// It has a bare `?` or `[`, as URLs often do, so a file with a matching name would replace it.
    Likely,
    Exact,
}

impl Word {
    pub(super) fn exact(text: impl Into<String>) -> Self {
        Self { text: text.into(), certainty: Certainty::Exact }
    }

    pub(super) fn unknown(text: impl Into<String>) -> Self {
        Self { text: text.into(), certainty: Certainty::Unknown }
    }

    pub(super) fn is_exact(&self) -> bool {
        self.certainty == Certainty::Exact
    }

    pub(super) fn push(&mut self, more: &Self) {
        self.text.push_str(&more.text);
        self.certainty = self.certainty.min(more.certainty);
    }

    pub(super) fn join(words: &[Self], between: &str) -> Self {
        let texts = Vec::from_iter(words.iter().map(|word| word.text.as_str()));
        let certainty = words.iter().map(|word| word.certainty).min();
        Self { text: texts.join(between), certainty: certainty.unwrap_or(Certainty::Exact) }
    }
}
