//! The functions of gh's templates.

use std::cmp::Ordering;

use gatedrift_calls::filter::{FilterError, age};
use jiff::Timestamp;
use serde_json::Value;

const WIDEST: usize = 1000;
/// Go's reference time, piece by piece, and the same pieces for `strftime`.
const LAYOUT: [(&str, &str); 13] = [
    ("2006", "%Y"),
    ("January", "%B"),
    ("Jan", "%b"),
    ("Monday", "%A"),
    ("Mon", "%a"),
    ("Z07:00", "Z"),
    ("MST", "UTC"),
    ("01", "%m"),
    ("02", "%d"),
    ("15", "%H"),
    ("04", "%M"),
    ("05", "%S"),
    ("2", "%-d"),
];

pub(super) fn call(name: &str, args: &[&Value], now: Timestamp) -> Result<Value, FilterError> {
    let texts = || args.iter().map(|arg| text(arg)).collect::<Vec<_>>();
    Ok(match (name, args) {
        ("not", [value]) => (!truthy(value)).into(),
        ("and", [.., last]) => (*args.iter().find(|arg| !truthy(arg)).unwrap_or(last)).clone(),
        ("or", [.., last]) => (*args.iter().find(|arg| truthy(arg)).unwrap_or(last)).clone(),
        ("eq", [first, rest @ ..]) => rest.iter().any(|other| compare(first, other).is_eq()).into(),
        ("ne", [a, b]) => compare(a, b).is_ne().into(),
        ("lt", [a, b]) => compare(a, b).is_lt().into(),
        ("le", [a, b]) => compare(a, b).is_le().into(),
        ("gt", [a, b]) => compare(a, b).is_gt().into(),
        ("ge", [a, b]) => compare(a, b).is_ge().into(),
        ("len", [Value::Array(items)]) => items.len().into(),
        ("len", [Value::Object(map)]) => map.len().into(),
        ("len", [Value::String(text)]) => text.len().into(),
        ("index", [subject, keys @ ..]) => {
            keys.iter().try_fold(*subject, |subject, key| index(subject, key))?.clone()
        }
        ("slice", [Value::String(text), from, to]) => {
            let range = from.as_u64().zip(to.as_u64()).map(|(from, to)| from as usize..to as usize);
            let part = range.and_then(|range| text.as_bytes().get(range));
            let why = "template: :1: error calling slice: index out of range";
            String::from_utf8_lossy(part.ok_or(why.to_owned())?).into()
        }
        ("print", _) => texts().concat().into(),
        ("println", _) => format!("{}\n", texts().join(" ")).into(),
        ("printf", [Value::String(format), args @ ..]) => printf(format, args).into(),
        ("pluck", [Value::String(key), Value::Array(items)]) => {
            items.iter().map(|item| item[key].clone()).collect()
        }
        ("join", [Value::String(separator), Value::Array(items)]) => {
            items.iter().map(cell).collect::<Vec<_>>().join(separator).into()
        }
        ("truncate", [Value::Number(width), value]) => {
            truncate(width.as_u64().unwrap_or_default() as usize, &cell(value)).into()
        }
        ("color" | "autocolor", [_, value]) => cell(value).into(),
        ("hyperlink", [url, label]) => cell(if truthy(label) { label } else { url }).into(),
        ("timeago", [Value::String(time)]) => {
            age(parse_time(time)?, now).map_or("just now".into(), |age| format!("{age} ago").into())
        }
        ("timefmt", [Value::String(layout), Value::String(time)]) => {
            let format = LAYOUT.iter().fold(layout.replace('%', "%%"), |f, p| f.replace(p.0, p.1));
            let time = jiff::fmt::strtime::format(format, parse_time(time)?);
            time.map_err(|error| error.to_string())?.into()
        }
        ("contains", [Value::String(part), Value::String(all)]) => all.contains(part).into(),
        ("hasPrefix", [Value::String(part), Value::String(all)]) => all.starts_with(part).into(),
        ("hasSuffix", [Value::String(part), Value::String(all)]) => all.ends_with(part).into(),
        ("replace", [Value::String(old), Value::String(new), Value::String(all)]) => {
            all.replace(old, new).into()
        }
        _ => {
            return Err(FilterError::Unsupported(format!(
                "template: :1: function {name:?} not defined"
            )));
        }
    })
}

/// A number as gh prints one that stands alone.
pub(super) fn plain_number(number: &serde_json::Number) -> String {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) if float.fract() == 0.0 => format!("{float:.0}"),
        Some(float) => format!("{float:.2}"),
        None => number.to_string(),
    }
}

pub(super) fn truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(truth) => *truth,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty(),
    }
}

/// As Go's `%v` prints it.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(text).collect::<Vec<_>>().join(" "))
        }
        Value::Object(map) => {
            let entries = map.iter().map(|(key, value)| format!("{key}:{}", text(value)));
            format!("map[{}]", entries.collect::<Vec<_>>().join(" "))
        }
        other => other.to_string(),
    }
}

/// As gh's own functions print it.
pub(super) fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Number(number) => plain_number(number),
        other => text(other),
    }
}

fn compare(a: &Value, b: &Value) -> Ordering {
    a.as_f64().zip(b.as_f64()).map_or_else(|| text(a).cmp(&text(b)), |(a, b)| a.total_cmp(&b))
}

fn index<'a>(subject: &'a Value, key: &Value) -> Result<&'a Value, String> {
    let found = match key {
        Value::String(key) => Some(&subject[key]),
        _ => key.as_u64().and_then(|index| subject.get(index as usize)),
    };
    found.ok_or_else(|| format!("template: :1: error calling index: index out of range: {key}"))
}

fn truncate(width: usize, text: &str) -> String {
    if text.chars().count() <= width {
        return text.into();
    }
    let tail = if width >= 5 { "..." } else { "" };
    text.chars().take(width - tail.len()).chain(tail.chars()).collect()
}

fn printf(format: &str, args: &[&Value]) -> String {
    let (mut out, mut rest, mut args) = (String::new(), format, args.iter());
    while let Some((before, after)) = rest.split_once('%') {
        out.push_str(before);
        let mut chars = after.trim_start_matches(|c: char| "+-#.0123456789".contains(c)).chars();
        let spec = &after[..after.len() - chars.as_str().len()];
        let verb = chars.next().unwrap_or('v');
        rest = chars.as_str();
        if verb == '%' {
            out.push('%');
        } else if let Some(arg) = args.next() {
            out.push_str(&convert(spec, verb, arg));
        } else {
            out.push_str(&format!("%!{verb}(MISSING)"));
        }
    }
    out + rest
}

fn convert(spec: &str, verb: char, arg: &Value) -> String {
    let size = |digits: &str| digits.parse().ok().map(|size: usize| size.min(WIDEST));
    let (width, precision) = spec.split_once('.').unwrap_or((spec, ""));
    let shown = match (verb, arg.as_f64(), size(precision)) {
        ('f', Some(number), precision) => format!("{number:.*}", precision.unwrap_or(6)),
        ('q', ..) => Value::from(text(arg)).to_string(),
        (_, None, Some(longest)) => text(arg).chars().take(longest).collect(),
        _ => text(arg),
    };
    let room = size(width.trim_start_matches(['+', '-', '#'])).unwrap_or_default();
    match width.chars().next() {
        Some('-') => format!("{shown:<room$}"),
        Some('0') => format!("{shown:0>room$}"),
        _ => format!("{shown:>room$}"),
    }
}

fn parse_time(time: &str) -> Result<Timestamp, String> {
    time.parse().map_err(|_| format!("template: :1: cannot parse {time:?} as a time"))
}
