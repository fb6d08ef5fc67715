//! The model APIs that the server speaks.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Protocol {
    Messages,
    Responses,
    Chat,
    Gemini,
}

impl Protocol {
    pub(super) fn of(path: &str) -> Option<Self> {
        let routes = [
            ("/messages", Self::Messages),
            // Bedrock and Vertex AI. Claude Code falls back on the first if it cannot stream.
            ("/invoke", Self::Messages),
            (":streamRawPredict", Self::Messages),
            ("/responses", Self::Responses),
            ("/chat/completions", Self::Chat),
            (":generateContent", Self::Gemini),
            (":streamGenerateContent", Self::Gemini),
        ];
        routes.into_iter().find(|(end, _)| path.ends_with(end)).map(|(_, protocol)| protocol)
    }
}
