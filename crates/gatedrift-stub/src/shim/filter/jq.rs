//! `--jq`: jaq, adjusted to gh's dialect.

use gatedrift_calls::filter::FilterError;
use jaq_core::data::JustLut;
use jaq_core::load::parse::{Def, Term};
use jaq_core::load::{self, Arena, File, Lexer, Loader, Parser};
use jaq_core::{Compiler, Ctx, Filter, Vars};
use jaq_json::Val;
use jiff::Timestamp;
use serde_json::Value;

use super::functions::{cell, plain_number};
use super::leniency;

type Data = JustLut<Val>;

const MAIN: &str = "_main";
/// Built-in functions that reach the process or its surroundings. `dialect.jq` replaces them.
const WITHHELD: &str = "env now halt debug_empty stderr_empty localtime strflocaltime";

/// Prints a line for each result, up to the first error.
pub(super) fn jq(
    program: &str,
    input: &Value,
    now: Timestamp,
    out: &mut String,
) -> Result<(), FilterError> {
    let filter = compile(parse(program)?, &now.as_second().to_string())?;
    let ctx = Ctx::<Data>::new(&filter.lut, Vars::new([]));
    for result in filter.id.run((ctx, import(input.clone())?)) {
        let value = result.map_err(|exception| match exception.get_err() {
            Ok(error) => format!("error: {}", cell(&export(&error.into_val()))),
            Err(_) => "error: break".into(),
        })?;
        match export(&value) {
            Value::Null => {}
            Value::String(text) => out.push_str(&text),
            Value::Number(number) => out.push_str(&plain_number(&number)),
            other => out.push_str(&as_go(&other)),
        }
        out.push('\n');
    }
    Ok(())
}

/// Go escapes what is special in HTML.
fn as_go(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026")
}

/// Only a term is accepted, which leaves no place for `import` or `include`.
fn parse(program: &str) -> Result<Term<&str>, String> {
    let unexpected = |found: Option<&str>| {
        let found = found.filter(|found| !found.is_empty());
        let at = found.map_or(program.len(), |found| load::span(program, found).start);
        let (before, after) = program.split_at(at);
        let start = before.rsplit('\n').next().unwrap_or_default();
        let (row, column) = (before.split('\n').count(), start.chars().count() + 1);
        let rest = after.lines().next().unwrap_or_default();
        let token = found.and_then(|found| found.split_whitespace().next());
        let what = token.map_or("EOF".into(), |token| format!("token {token:?}"));
        format!(
            "failed to parse jq expression (line {row}, column {column})\n    \
             {start}{rest}\n    {:>column$}  unexpected {what}",
            "^"
        )
    };
    let tokens = Lexer::new(program).lex();
    let tokens = tokens.map_err(|errors| unexpected(errors.first().map(|error| error.1)))?;
    Parser::new(&tokens)
        .parse(|parser| parser.term())
        .map_err(|errors| unexpected(errors.first().and_then(|error| Some(error.1?.as_str()))))
}

fn compile<'a>(mut main: Term<&'a str>, now: &'a str) -> Result<Filter<Data>, FilterError> {
    let dialect = load::parse(include_str!("dialect.jq"), |parser| parser.defs());
    let replaced = |def: &Def| ["halt", "halt_error", "debug", "stderr"].contains(&def.name);
    let library = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
    let mut defs: Vec<Def<&str>> = library.filter(|def| !replaced(def)).collect();
    defs.extend(dialect.into_iter().flatten());
    defs.push(Def { name: "now", args: Vec::new(), body: Term::Num(now) });
    leniency::soften(&mut main);
    defs.push(Def { name: MAIN, args: vec!["$ENV"], body: main });

    let (arena, call) = (Arena::default(), format!("{MAIN}({{}})"));
    let modules = Loader::new(defs).load(&arena, File { code: &*call, path: () });
    let modules = modules.map_err(|_| "failed to parse jq expression".to_owned())?;
    let natives = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    let natives = natives.filter(|native| WITHHELD.split(' ').all(|name| name != native.0));
    Compiler::default().with_funs(natives).compile(modules).map_err(|errors| {
        match errors.iter().flat_map(|(_, errors)| errors).next() {
            Some((name, jaq_core::compile::Undefined::Filter(arity))) => {
                FilterError::Unsupported(format!("function not defined: {name}/{arity}"))
            }
            other => format!("variable not defined: {}", other.map_or("", |e| e.0)).into(),
        }
    })
}

/// gh's jq keeps keys in order, and so iterates over them in order.
fn import(mut value: Value) -> Result<Val, String> {
    value.sort_all_objects();
    jaq_json::read::parse_single(value.to_string().as_bytes()).map_err(|error| error.to_string())
}

fn export(value: &Val) -> Value {
    match value {
        Val::Null => Value::Null,
        Val::Bool(truth) => (*truth).into(),
        Val::Num(number) => {
            let digits = number.to_string();
            digits.strip_suffix(".0").unwrap_or(&digits).parse().unwrap_or_default()
        }
        Val::TStr(text) | Val::BStr(text) => String::from_utf8_lossy(text).into(),
        Val::Arr(items) => items.iter().map(export).collect(),
        Val::Obj(map) => {
            let name = |key: &Val| export(key).as_str().map_or_else(|| key.to_string(), Into::into);
            let mut map: serde_json::Map<_, _> =
                map.iter().map(|(key, value)| (name(key), export(value))).collect();
            map.sort_keys();
            map.into()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn run(program: &str) -> Result<String, FilterError> {
        let input = json!([
            { "number": 2, "title": "A\t\"b\"", "labels": [{ "name": "bug" }], "milestone": null },
            { "number": 1, "title": "Été", "labels": [], "milestone": null },
        ]);
        let mut out = String::new();
        jq(program, &input, Timestamp::constant(1_800_000_000, 0), &mut out).map(|()| out)
    }

    #[test]
    fn everyday_programs_give_what_gh_gives() {
        let cases = [
            (r##".[] | "#\(.number) \(.labels | map(.name) | join(","))""##, "#2 bug\n#1 \n"),
            (
                ".[0] | [.number, .title, .milestone] | @tsv, @csv",
                "2\tA\\t\"b\"\t\n2,\"A\t\"\"b\"\"\",\n",
            ),
            (r#"map(select(.title | test("^été"; "i") or startswith("É"))) | length"#, "1\n"),
            ("sort_by(.number)[0] | {title, number}", "{\"number\":1,\"title\":\"Été\"}\n"),
            (".[0].milestone | .title, .[0:3], (. // \"none\")", "\n\nnone\n"),
            (".[0].number |= . * 3 | .[0].number += 1 | del(.[1:]) | map(.number)", "[7]\n"),
            ("4 / 2, 1 / 3, \"-\" * 3, (\"[1]\" | fromjson)", "2\n0.33\n---\n[1]\n"),
            (".[].number | select(IN(1, 5))", "1\n"),
            ("\"<\" | ., [.]", "<\n[\"\\u003c\"]\n"),
            (r#""a1b" | gsub("[ab]"; "-"), [scan("[0-9]")], index("b")"#, "-1-\n[\"1\"]\n2\n"),
            ("now | todate", "2027-01-15T08:00:00Z\n"),
            ("[range(2000)] | add", "1999000\n"),
        ];
        for (program, expected) in cases {
            assert_eq!(run(program).as_deref(), Ok(expected), "{program}");
        }
    }

    #[test]
    fn the_surroundings_are_out_of_reach() {
        assert_eq!(
            run("env, $ENV, env.PATH, input_filename, [inputs]").unwrap(),
            "{}\n{}\n\n\n[]\n"
        );
        for program in
            ["halt", "halt_error", "halt(3)", "include \"a\"; .", "import \"a\" as $a; ."]
        {
            assert!(run(program).is_err(), "{program}");
        }
    }
}
