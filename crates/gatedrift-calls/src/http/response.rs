//! What a server answers.

use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HttpResponse {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
    /// The server turned the request down. GraphQL does so with a status of 200.
    pub refused: bool,
}

impl HttpResponse {
    pub fn new(status: u16, content_type: &str, body: String) -> Self {
        let headers = vec![("Content-Type".into(), content_type.into())];
        Self { status, headers, body, refused: status >= 400 }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        let body = if status == 204 { String::new() } else { body.to_string() };
        Self::new(status, "application/json; charset=utf-8", body)
    }

    pub fn text(body: String) -> Self {
        Self::new(200, "text/plain; charset=utf-8", body)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, v)| &**v)
    }

    pub fn reason(&self) -> &'static str {
        let status = http::StatusCode::from_u16(self.status).ok();
        status.and_then(|status| status.canonical_reason()).unwrap_or_default()
    }

    /// The status line and the headers, with the blank line that ends them.
    pub fn head(&self, protocol: &str) -> String {
        let mut head = format!("{protocol} {} {}\r\n", self.status, self.reason());
        for (name, value) in &self.headers {
            head.extend([name, ": ", value, "\r\n"]);
        }
        if self.header("Content-Length").is_none() {
            head += &format!("Content-Length: {}\r\n", self.body.len());
        }
        head + "\r\n"
    }
}
