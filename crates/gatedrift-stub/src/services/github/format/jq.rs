//! `--jq`, on a thread of its own, with no way to the recorder's environment or files.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use jaq_core::load::parse::{Def, Term};
use jaq_core::load::{self, Arena, File, Lexer, Loader, Parser};
use jaq_core::native::{Fun, bome, v};
use jaq_core::{Compiler, Ctx, Error, Filter, Native, Vars};
use jaq_json::Val;
use serde_json::Value;

use super::functions::cell;
use super::meter::{self, Meter, Metered};
use super::{Stop, plain_number, rewrite};

/// Parsing recurses, so a program's length bounds the stack that it needs.
const LONGEST_PROGRAM: usize = 8192;
/// For single operations that are slow; the budget ends every other runaway sooner.
const PATIENCE: Duration = Duration::from_secs(10);
const MAIN: &str = "_main";
/// They reach the process or its surroundings, or (`fromjson`) recurse without a limit.
const WITHHELD: &str = "env now halt debug_empty stderr_empty localtime strflocaltime fromjson";

/// Prints a line for each result, up to the first error.
pub(in crate::services::github) fn jq(
    program: &str,
    input: &Value,
    out: &mut String,
) -> Result<(), Stop> {
    let exhausted = || Stop::Unplayed("jq expression exceeded the evaluation limit".into());
    if program.len() > LONGEST_PROGRAM {
        return Err(exhausted());
    }
    let (program, input) = (program.to_owned(), input.clone());
    let (sender, receiver) = mpsc::channel();
    let work = move || {
        let mut lines = String::new();
        let result = run(&program, input, &mut lines);
        sender.send((lines, result))
    };
    thread::Builder::new().stack_size(meter::STACK_BYTES).spawn(work).map_err(|_| exhausted())?;
    let (lines, result) = receiver.recv_timeout(PATIENCE).map_err(|_| exhausted())?;
    out.push_str(&lines);
    result
}

fn run(program: &str, input: Value, out: &mut String) -> Result<(), Stop> {
    let filter = compile(parse(program)?)?;
    let meter = Meter::new(&filter.lut, Instant::now() + PATIENCE);
    let ctx = Ctx::<Metered>::new(&meter, Vars::new([]));
    for result in filter.id.run((ctx, import(input)?)) {
        let value = result.map_err(|exception| match exception.get_err() {
            Ok(error) => format!("error: {}", cell(&export(&error.into_val()))),
            Err(_) => "error: break".into(),
        })?;
        meter.weigh(&value);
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

fn compile(mut main: Term<&str>) -> Result<Filter<Metered>, Stop> {
    let natives: Vec<_> = natives().collect();
    let names: Vec<_> = natives.iter().map(|native| native.0).collect();
    let dialect = load::parse(include_str!("dialect.jq"), |parser| parser.defs());
    let replaced = |def: &Def| ["halt", "halt_error", "debug", "stderr"].contains(&def.name);
    let library = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs());
    let mut defs: Vec<Def<&str>> = library.filter(|def| !replaced(def)).collect();
    defs.extend(dialect.into_iter().flatten());
    rewrite::soften(&mut main);
    defs.push(Def { name: MAIN, args: vec!["$ENV"], body: main });
    defs.iter_mut().for_each(|def| rewrite::instrument(&mut def.body, &names));

    let (arena, call) = (Arena::default(), format!("{MAIN}({{}})"));
    let modules = Loader::new(defs).load(&arena, File { code: &*call, path: () });
    let modules = modules.map_err(|_| "failed to parse jq expression".to_owned())?;
    let natives = natives.into_iter().chain(meter::functions());
    Compiler::default().with_funs(natives).compile(modules).map_err(|errors| {
        match errors.iter().flat_map(|(_, errors)| errors).next() {
            Some((name, jaq_core::compile::Undefined::Filter(arity))) => {
                Stop::Unplayed(format!("function not defined: {name}/{arity}"))
            }
            other => format!("variable not defined: {}", other.map_or("", |e| e.0)).into(),
        }
    })
}

fn natives() -> impl Iterator<Item = Fun<Metered>> {
    let fromjson = Native::<Metered>::new(|(_, text)| {
        let parsed = serde_json::from_slice(export(&text).as_str().unwrap_or_default().as_bytes());
        bome(parsed.map_err(|error| error.to_string()).and_then(import).map_err(Error::str))
    });
    let all = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    all.filter(|native| WITHHELD.split(' ').all(|name| name != native.0)).chain([(
        "fromjson",
        v(0),
        fromjson,
    )])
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

    fn run(program: &str) -> Result<String, Stop> {
        let input = json!([
            { "number": 2, "title": "A\t\"b\"", "labels": [{ "name": "bug" }], "milestone": null },
            { "number": 1, "title": "Été", "labels": [], "milestone": null },
        ]);
        let mut out = String::new();
        jq(program, &input, &mut out).map(|()| out)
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
            ("[range(2000)] | add", "1999000\n"),
        ];
        for (program, expected) in cases {
            assert_eq!(run(program).as_deref(), Ok(expected), "{program}");
        }
    }

    #[test]
    fn the_recorders_surroundings_are_out_of_reach() {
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

    #[test]
    fn a_runaway_program_is_stopped() {
        let programs = [
            "def f: f; try f",
            "def f: 1 + f; f",
            "def f(g): f(g | g); f(.)",
            "[range(1e18)]",
            "last(repeat(1))",
            "\"x\" * 1000000000000000",
            "\"x\" | . *= 1000000000000000",
            "reduce range(99) as $_ (\"x\"; . + .)",
            "reduce range(99) as $_ (.; [., .])",
            "\"x\" * 1000000 | explode",
            "\"x\" * 1000000 | split(\"\")",
            "\"x\" * 100000 | [match(\"()\" * 500; \"g\")]",
            "reduce range(1e6) as $_ (.; [.])",
            &"1,".repeat(LONGEST_PROGRAM),
        ];
        for program in programs {
            assert!(matches!(run(program), Err(Stop::Unplayed(_))), "{program}");
        }
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        assert!(run(&"[".repeat(LONGEST_PROGRAM)).is_err());
        assert_eq!(run(&format!("{}1{}", "(".repeat(4000), ")".repeat(4000))).unwrap(), "1\n");
        assert!(run("\"[\" * 1000000 | fromjson").is_err());
    }
}
