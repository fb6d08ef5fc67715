//! The built-in agent's options, from a tier's `args`.

use std::str::FromStr;
use std::time::Duration;

use serde_json::{Map, Value};

const KNOWN: &str =
    "--mode, --temperature, --max-tokens, --max-output, --command-timeout, --retries and --body";

/// How the model asks for a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// The API's own tool calls.
    Tools,
    /// Every reply is held to a small JSON schema, which small models follow far better.
    Json,
}

#[derive(Debug)]
pub struct AgentOptions {
    pub mode: Mode,
    /// Fields for every request.
    pub body: Map<String, Value>,
    /// The bytes of a command's output that the model sees.
    pub max_output: usize,
    pub command_timeout: Duration,
    /// More tries at a request that failed for a temporary reason.
    pub retries: u32,
}

impl AgentOptions {
    pub fn parse(args: &[String]) -> Result<Self, String> {
        let mut options = Self {
            mode: Mode::Tools,
            body: Map::new(),
            max_output: 8000,
            command_timeout: Duration::from_secs(120),
            retries: 8,
        };
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            let (name, value) =
                arg.split_once('=').unwrap_or_else(|| (arg, args.next().unwrap_or("")));
            options.set(name, value)?;
        }
        Ok(options)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let expected = |what: &str| format!("`{name}` in `args` takes {what}, not {value:?}");
        let count = || {
            u32::from_str(value)
                .ok()
                .filter(|&n| n > 0)
                .ok_or_else(|| expected("a whole number from 1"))
        };
        match name {
            "--mode" if value == "tools" => self.mode = Mode::Tools,
            "--mode" if value == "json" => self.mode = Mode::Json,
            "--mode" => return Err(expected("tools or json")),
            "--temperature" => {
                let degree =
                    f64::from_str(value).ok().filter(|degree| (0.0..=2.0).contains(degree));
                let degree = degree.ok_or_else(|| expected("a number from 0 to 2"))?;
                self.body.insert("temperature".into(), degree.into());
            }
            "--max-tokens" => {
                self.body.insert("max_tokens".into(), count()?.into());
            }
            "--max-output" => self.max_output = count()? as usize,
            "--command-timeout" => self.command_timeout = Duration::from_secs(count()?.into()),
            "--retries" => self.retries = value.parse().map_err(|_| expected("a whole number"))?,
            "--body" => {
                let fields: Map<_, _> =
                    serde_json::from_str(value).map_err(|_| expected("a JSON object"))?;
                self.body.extend(fields);
            }
            _ => {
                return Err(format!(
                    "unknown option {name:?} in `args`: the openai host takes {KNOWN}"
                ));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(line: &str) -> Result<AgentOptions, String> {
        AgentOptions::parse(&line.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_value_follows_a_space_or_an_equals_sign() {
        let options = parse(r#"--mode json --temperature=0.6 --body {"a":"b=c"}"#).unwrap();
        assert_eq!(options.mode, Mode::Json);
        assert_eq!(Value::from(options.body), json!({"temperature": 0.6, "a": "b=c"}));
    }

    #[test]
    fn a_bad_option_is_refused_by_name() {
        for line in
            ["--mode xml", "--mode", "--temperature NaN", "--max-tokens 0", "--body []", "--tmp 1"]
        {
            let name = line.split(' ').next().unwrap();
            assert!(parse(line).unwrap_err().contains(name), "{line}");
        }
    }
}
