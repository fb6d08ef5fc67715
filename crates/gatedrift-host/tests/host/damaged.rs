//! Streams that are cut, foreign or nonsense.

use gatedrift_archive::HostName;
use gatedrift_host::{Close, EventKind, Reading};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::captured::{CLIS, names, read, read_bytes, stream};

fn kinds(reading: Reading) -> Vec<EventKind> {
    reading.events.into_iter().map(|event| event.kind).collect()
}

#[test]
fn a_stream_that_lost_its_end_is_never_finished() {
    for host in CLIS {
        let stream = stream(host, "basic");
        let whole = stream.trim_end();
        let line_ends = whole.match_indices('\n').map(|(end, _)| end);
        for end in line_ends.chain([0, whole.len() - 1]) {
            assert_eq!(read_bytes(host, &whole[..end]).close, Close::Missing, "{host} at {end}");
        }
    }
}

#[test]
fn one_hosts_stream_is_not_finished_for_another() {
    for (host, other) in CLIS.into_iter().flat_map(|host| CLIS.map(|other| (host, other))) {
        let finished = read_bytes(host, stream(other, "basic")).close == Close::Finished;
        assert_eq!(finished, host == other, "{other} as {host}");
    }
}

#[test]
fn unknown_lines_are_kept_and_change_nothing_else() {
    let strangers = ["Warning: not JSON", r#"{"type":"from.the.future"}"#];
    for host in CLIS {
        let reading = read_bytes(host, strangers.join("\n") + "\n" + &stream(host, "basic"));
        assert_eq!(reading.close, Close::Finished);
        let kept = strangers.map(|line| EventKind::Unknown(line.into()));
        assert_eq!(kinds(reading), [kept.to_vec(), kinds(read(host, "basic"))].concat());
    }
}

#[test]
fn a_flood_of_unknown_lines_is_not_kept_and_hides_nothing_after_it() {
    let basic = read(HostName::Claude, "basic").events.len();
    let reading =
        read_bytes(HostName::Claude, "y\n".repeat(5_000) + &stream(HostName::Claude, "basic"));
    assert_eq!((reading.events.len(), reading.close), (1_000 + basic, Close::Finished));
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    for host in CLIS {
        let windows = format!("\u{feff}{}", stream(host, "basic").replace('\n', "\r\n"));
        assert_eq!(kinds(read_bytes(host, windows)), kinds(read(host, "basic")));
    }
}

/// The JSON pointers to `value` and to everything in it.
fn pointers(value: &Value, at: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(name, child)| (name.clone(), child)).collect(),
        Value::Array(items) => (0..).map(|index: u32| index.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let below =
        children.into_iter().flat_map(|(key, child)| pointers(child, format!("{at}/{key}")));
    below.chain([at.clone()]).collect()
}

fn odd_value() -> impl Strategy<Value = Value> {
    let values = json!([null, true, -1, u64::MAX, 1e308, "", "é", "Exit code ", [], [[]], {}]);
    select(values.as_array().unwrap().clone())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_bytes_panic_a_reader_or_finish_a_turn(bytes: Vec<u8>) {
        read_bytes(HostName::Command, &bytes);
        for host in CLIS.into_iter().chain([HostName::Openai]) {
            prop_assert_eq!(read_bytes(host, &bytes).close, Close::Missing);
        }
    }

    #[test]
    fn no_value_in_any_field_panics_a_reader(
        host in select(&CLIS),
        name: Index,
        edits in prop::collection::vec((any::<Index>(), any::<Index>(), odd_value()), 1..40),
    ) {
        let stream = stream(host, name.get::<String>(&names(host)));
        let mut lines: Vec<Value> =
            stream.lines().map(|line| serde_json::from_str(line).unwrap_or_default()).collect();
        for (line, field, value) in edits {
            let line = line.get_mut(&mut lines);
            if let Some(field) = line.pointer_mut(field.get::<String>(&pointers(line, String::new()))) {
                *field = value;
            }
        }
        let stdout: String = lines.iter().map(|line| format!("{line}\n")).collect();
        let events = read_bytes(host, &stdout).events;
        prop_assert!(events.is_sorted_by_key(|event| event.offset));
    }
}
