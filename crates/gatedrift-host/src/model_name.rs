//! Whether two names stand for one model.

/// Compares names without their provider, case, or a suffix that only pins a release.
pub(crate) fn same_model(asked: &str, answered: &str) -> bool {
    let bare = |name: &str| {
        let name = name.rsplit('/').next().unwrap_or(name).to_lowercase().replace('.', "-");
        name.trim_end_matches("-latest").trim_end_matches(":latest").to_owned()
    };
    let is_release = |suffix: &str| {
        let number = suffix.strip_prefix(['-', '@']).unwrap_or("x");
        // One or two digits would be another version: gpt-5 is not gpt-5.5.
        number.len() >= 3 && number.chars().all(|c| c.is_ascii_digit() || c == '-')
    };
    bare(answered)
        .strip_prefix(&bare(asked))
        .is_some_and(|rest| rest.is_empty() || is_release(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dated_release_is_the_model_but_a_sibling_is_not() {
        assert!(same_model("gpt-4.1", "gpt-4.1-2025-04-14"));
        assert!(same_model("openai/GPT-4.1", "gpt-4.1"));
        assert!(same_model("llama3", "llama3:latest"));
        assert!(!same_model("gpt-4.1", "gpt-4.1-mini"));
        assert!(!same_model("gpt-5", "gpt-5.5"));
    }
}
