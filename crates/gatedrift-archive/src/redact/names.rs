//! Tells the name of a variable that holds a secret from that of an ordinary setting.

const SECRET_PARTS: &[&str] = &["KEY", "TOKEN", "SECRET", "PASSWORD", "AUTH", "CREDENTIAL"];

/// Words that mark a secret by themselves.
const SECRET_WORDS: &[&str] = &["AUTHORIZATION", "BEARER", "PASS", "PASSPHRASE", "PASSWD", "PAT"];

/// Words that end in a secret part by chance.
const PLAIN_WORDS: &[&str] = &["DONKEY", "HOCKEY", "HOTKEY", "MONKEY", "TURKEY", "WHISKEY"];

/// A name that ends in one of these says something about a secret, and is not the secret itself.
const DESCRIPTIONS: &[&str] = &[
    "ALGORITHM",
    "BUDGET",
    "COUNT",
    "DIR",
    "ENABLED",
    "FILE",
    "FORMAT",
    "KIND",
    "LENGTH",
    "LIMIT",
    "METHOD",
    "MODE",
    "NAME",
    "PATH",
    "POLICY",
    "PROVIDER",
    "SCHEME",
    "STRATEGY",
    "TTL",
    "TYPE",
];

/// Keys that open nothing.
const PLAIN_KEYS: &[&str] =
    &["CACHE", "FOREIGN", "ISSUE", "PARTITION", "PROJECT", "PUBLIC", "ROUTING", "SORT"];

/// Whether a variable's name suggests that its value must not be stored.
pub fn names_a_secret(name: &str) -> bool {
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let is_setting = match words[..] {
        [.., last] if DESCRIPTIONS.contains(&last) => true,
        [.., kind, "KEY"] => PLAIN_KEYS.contains(&kind),
        _ => words.contains(&"MAX") && words.contains(&"TOKENS"),
    };
    let marks_a_secret = |word: &&str| {
        let singular = word.strip_suffix('S').unwrap_or(word);
        let ends_in_a_part = SECRET_PARTS.iter().any(|part| singular.ends_with(part));
        SECRET_WORDS.contains(word) || (ends_in_a_part && !PLAIN_WORDS.contains(&singular))
    };
    !is_setting && words.iter().any(marks_a_secret)
}

/// The words of `SNAKE_CASE` or `camelCase`, in capitals.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_uppercase() } else { ' ' });
    }
    spaced.split_whitespace().map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_by_whole_words_and_endings() {
        let secrets = "KEY MY_API_KEY APIKEY api_key2 apiKeyProd GH_TOKEN npm_config__authToken \
            PGPASSWORD DB_PASS AWS_SECRET_ACCESS_KEY BASIC_AUTH OAUTH CREDENTIALS_JSON API_KEYS \
            GITHUB_PAT HTTP_AUTHORIZATION AWS_BEARER_TOKEN_BEDROCK SECRET_KEY_BASE AUTH_HEADER";
        for name in secrets.split_whitespace() {
            assert!(names_a_secret(name), "{name}");
        }
    }

    #[test]
    fn settings_are_not_secrets() {
        let settings = "DOC_AUTHOR GIT_AUTHOR_EMAIL KEYBOARD_LAYOUT TOKENIZER_KIND TOKENIZER KEYWORDS \
            SECRETARY AUTHORITY MONKEY AUTH_METHOD TOKEN_FILE MAX_OUTPUT_TOKENS SORT_KEY \
            JIRA_PROJECT_KEY PATH BYPASS_CACHE";
        for name in settings.split_whitespace() {
            assert!(!names_a_secret(name), "{name}");
        }
    }
}
