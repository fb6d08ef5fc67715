//! A request's query and JSON body.

use gatedrift_calls::http::HttpRequest;
use serde_json::{Map, Value};
use url::Url;

use super::{Refusal, Served};

pub(super) struct Params(Map<String, Value>);

fn invalid(message: String) -> Refusal {
    Refusal::Status(422, format!("Invalid request.\n\n{message}"))
}

fn mistyped(name: &str, value: &Value, kind: &str) -> Refusal {
    invalid(format!("For 'properties/{name}', {value} is not {kind}."))
}

impl Params {
    pub(super) fn new(request: &HttpRequest, url: &Url) -> Served<Self> {
        let mut params = Map::new();
        for (key, value) in url.query_pairs() {
            match (key.strip_suffix("[]"), params.get(key.trim_end_matches("[]"))) {
                (Some(key), Some(Value::String(known))) => {
                    params.insert(key.into(), format!("{known},{value}").into())
                }
                (stem, _) => params.insert(stem.unwrap_or(&key).into(), value.into()),
            };
        }
        match request.json() {
            Some(Value::Object(body)) => params.extend(body),
            // Only an issue's labels may be sent as a bare list.
            Some(list @ Value::Array(_)) => params.extend([("labels".into(), list)]),
            _ if request.body.as_ref().is_none_or(Vec::is_empty) => {}
            // The body of an upload is the file itself.
            _ if url.path().ends_with("/assets") => {}
            _ => return Err(Refusal::Status(400, "Problems parsing JSON".into())),
        }
        Ok(Self(params))
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub(super) fn text(&self, name: &str) -> Served<Option<String>> {
        match self.get(name) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.clone())),
            Some(Value::Number(number)) => Ok(Some(number.to_string())),
            Some(other) => Err(mistyped(name, other, "a string")),
        }
    }

    pub(super) fn required(&self, name: &str) -> Served<String> {
        self.text(name)?.ok_or_else(|| invalid(format!("\"{name}\" wasn't supplied.")))
    }

    /// `gh api -f` sends `true` as a string.
    pub(super) fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value == true || value == "true")
    }

    pub(super) fn number(&self, name: &str) -> Option<u64> {
        let value = self.get(name)?;
        value.as_u64().or_else(|| value.as_str()?.parse().ok())
    }

    /// A list of labels or logins.
    pub(super) fn names(&self, name: &str) -> Served<Option<Vec<String>>> {
        let Some(list) = self.get(name).filter(|list| !list.is_null()) else { return Ok(None) };
        let items = list.as_array().ok_or_else(|| mistyped(name, list, "an array"))?;
        let one = |item: &Value| {
            let text = item.get("name").unwrap_or(item).as_str().filter(|text| !text.is_empty());
            text.map(Into::into).ok_or_else(|| mistyped(name, item, "a name"))
        };
        items.iter().map(one).collect::<Served<_>>().map(Some)
    }
}

/// In a path, unlike a query, these stand for themselves.
pub(super) fn decode(part: &str) -> String {
    let escaped = part.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    url::form_urlencoded::parse(escaped.as_bytes()).map(|(text, _)| text).collect()
}
