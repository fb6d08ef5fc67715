//! Whether a paragraph tells the agent what to do. It goes by English words alone.

use std::sync::LazyLock;

use regex::Regex;

/// Words that make an order wherever they stand.
const MODALS: &str = "always|never|must|mustn't|shall|should|shouldn't|do not|don't|may not|\
    may only|make sure|be sure|(?:have|need|needs) to|forbidden|prohibited|mandatory|required|\
    not (?:allowed|permitted)|under no circumstances|you (?:can't|cannot)";
/// Words that make an order at the start of a clause.
const VERBS: &str = "add|announce|answer|apply|ask|assume|avoid|be|begin|break|build|call|check|\
    choose|cite|clean|close|commit|compare|complete|confirm|consider|continue|copy|create|decide|\
    define|delete|deploy|describe|dispatch|do|document|drop|edit|end|ensure|execute|explain|fetch|\
    file|fill|find|finish|fix|focus|follow|format|generate|get|give|go|identify|ignore|implement|\
    include|install|invoke|keep|leave|let|limit|link|list|load|look|make|mark|match|mention|merge|\
    move|name|no|note|offer|omit|only|open|pass|pause|pick|place|please|post|prefer|present|print|\
    proceed|propose|provide|push|put|quote|read|rebase|record|refuse|remember|remove|rename|repeat|\
    replace|reply|report|request|respond|retry|return|review|rewrite|run|save|say|search|send|set|\
    show|skip|split|stage|start|state|stay|stick|stop|store|summari[sz]e|take|tell|test|think|\
    treat|try|update|use|validate|verify|wait|warn|watch|work|wrap|write";
/// These open a clause that an order follows, as in "If it fails, stop".
const CONDITIONS: &str =
    "after|at|before|by|for|if|in|on|once|otherwise|to|unless|until|when|whenever|while|without";

pub(super) fn gives_an_order(markdown: &str) -> bool {
    static MARKUP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)[*_]|</?[\w-]+>|^[ >]+").expect("a valid regex"));
    static ORDER: LazyLock<Regex> = LazyLock::new(|| {
        let start = r"(?:^|[.!?:;|]\s)\W*";
        let lead_in = format!(r"(?:(?:{CONDITIONS})\b[^.]*,\s+)?(?:(?:also|first|then),?\s+)?");
        Regex::new(&format!(r"(?i)\b(?:{MODALS})\b|{start}{lead_in}(?:{VERBS})(?:[\s.,:!]|$)"))
            .expect("a valid regex")
    });
    let plain = MARKUP.replace_all(markdown, "").replace('’', "'");
    ORDER.is_match(&Vec::from_iter(plain.split_whitespace()).join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_is_told_from_a_description() {
        for order in [
            "End with the link of each issue.",
            "A story leaves loose ends. Show them to the user.",
            "If the tests fail, then stop.",
            "**Don’t** amend.",
            "You do\nnot push.",
            "<GATE>\nWait for a yes.\n</GATE>",
            "> **Important:** use `uv`.",
            "| Flaky test | Ask the user |",
        ] {
            assert!(gives_an_order(order), "{order}");
        }
        for description in [
            "A finished story leaves loose ends: work-in-progress, and comments.",
            "The tests run in CI, and take a minute.",
            "Users often ask, read, and leave.",
            "Owner: widgets",
        ] {
            assert!(!gives_an_order(description), "{description}");
        }
    }
}
