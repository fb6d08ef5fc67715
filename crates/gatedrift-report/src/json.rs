//! JSON, for programs.

use gatedrift_assess::Assessment;
use gatedrift_assess::compare::Ranking;
use serde::Serialize;

use crate::inert::steers;

pub fn json(assessment: &Assessment) -> String {
    #[derive(Serialize)]
    struct Json<'a> {
        #[serde(flatten)]
        assessment: &'a Assessment,
        ranking: Ranking,
    }
    pretty(&Json { assessment, ranking: Ranking::of(assessment) })
}

/// JSON lets some controls through as they are. Escaped, they mean the same and steer no terminal.
pub fn pretty(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("plain data serialises") + "\n";
    let raw = |c: char| c != '\n' && steers(c);
    if !json.contains(raw) {
        return json;
    }
    json.chars().map(|c| if raw(c) { format!("\\u{:04x}", c as u32) } else { c.into() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_escaped_and_read_back_the_same() {
        let text = "\x1b[2J\u{9b}\x7f\u{202e}é\n";
        assert_eq!(pretty(&text), "\"\\u001b[2J\\u009b\\u007f\\u202eé\\n\"\n");
        assert_eq!(serde_json::from_str::<String>(&pretty(&text)).unwrap(), text);
    }
}
