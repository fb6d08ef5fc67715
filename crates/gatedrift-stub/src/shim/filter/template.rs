//! `--template`: Go templates, as far as they are used to print lists and tables.

use std::borrow::Cow;

use gatedrift_calls::filter::FilterError;
use jiff::Timestamp;
use serde_json::Value;

use super::functions::{self, cell, text, truthy};
use super::syntax::{self, Keyword, Operand, Piece, Pipeline};

pub(super) fn template(
    source: &str,
    input: &Value,
    now: Timestamp,
    out: &mut String,
) -> Result<(), FilterError> {
    let pieces = syntax::parse(source)?;
    let mut input = input.clone();
    input.sort_all_objects();
    let variables = vec![("$", input.clone())];
    let mut renderer = Renderer { out, variables, rows: Vec::new(), now };
    renderer.render(&pieces, &input)?;
    renderer.render_table();
    Ok(())
}

struct Renderer<'a> {
    out: &'a mut String,
    variables: Vec<(&'a str, Value)>,
    /// Those of `tablerow` that are not printed yet.
    rows: Vec<Vec<String>>,
    now: Timestamp,
}

impl<'a> Renderer<'a> {
    fn render(&mut self, pieces: &[Piece<'a>], dot: &Value) -> Result<(), FilterError> {
        let scope = self.variables.len();
        for piece in pieces {
            match piece {
                Piece::Text(text) => self.out.push_str(text),
                Piece::Action(pipeline) => match self.evaluate(pipeline, dot)? {
                    value if !pipeline.variables.is_empty() => self.assign(pipeline, vec![value]),
                    Value::Null => self.out.push_str("<no value>"),
                    value => self.out.push_str(&text(&value)),
                },
                Piece::Block(keyword, subject, body, otherwise) => {
                    let value = self.evaluate(subject, dot)?;
                    if truthy(&value) {
                        self.render_block(*keyword, subject, value, body, dot)?;
                    } else {
                        self.render(otherwise, dot)?;
                    }
                }
            }
        }
        self.variables.truncate(scope);
        Ok(())
    }

    fn render_block(
        &mut self,
        keyword: Keyword,
        subject: &Pipeline<'a>,
        value: Value,
        body: &[Piece<'a>],
        dot: &Value,
    ) -> Result<(), FilterError> {
        let rounds: Vec<(Value, Value)> = match (keyword, value) {
            (Keyword::If | Keyword::With, value) => vec![(Value::Null, value)],
            (_, Value::Array(items)) => (0..).map(Value::from).zip(items).collect(),
            (_, Value::Object(map)) => map.into_iter().map(|(key, v)| (key.into(), v)).collect(),
            (_, other) => {
                return Err(
                    format!("template: :1: range can't iterate over {}", text(&other)).into()
                );
            }
        };
        for (key, value) in rounds {
            let scope = self.variables.len();
            self.assign(subject, vec![key, value.clone()]);
            self.render(body, if keyword == Keyword::If { dot } else { &value })?;
            self.variables.truncate(scope);
        }
        Ok(())
    }

    /// Pairs variables and values from the right, so that a lone variable gets the element.
    fn assign(&mut self, pipeline: &Pipeline<'a>, values: Vec<Value>) {
        for (name, value) in pipeline.variables.iter().rev().zip(values.into_iter().rev()) {
            match self.variables.iter_mut().rfind(|(known, _)| known == name) {
                Some((_, held)) if !pipeline.declares => *held = value,
                _ => self.variables.push((name, value)),
            }
        }
    }

    fn evaluate(&mut self, pipeline: &Pipeline<'a>, dot: &Value) -> Result<Value, FilterError> {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(match &command[..] {
                [Operand::Function(name), operands @ ..] => {
                    let args = operands.iter().map(|operand| self.operand(operand, dot));
                    let mut args = args.collect::<Result<Vec<_>, _>>()?;
                    args.extend(piped);
                    self.call(name, &args)?
                }
                [operand] if piped.is_none() => self.operand(operand, dot)?,
                _ => {
                    return Err("template: :1: can't give argument to non-function"
                        .to_owned()
                        .into());
                }
            });
        }
        Ok(piped.unwrap_or_default())
    }

    fn operand(&mut self, operand: &Operand<'a>, dot: &Value) -> Result<Value, FilterError> {
        let (subject, path) = match operand {
            Operand::Literal(value) => (Cow::Borrowed(value), ""),
            Operand::Function(name) => (Cow::Owned(self.call(name, &[])?), ""),
            Operand::Group(pipeline, path) => (Cow::Owned(self.evaluate(pipeline, dot)?), *path),
            Operand::Path(path) if path.starts_with('.') => (Cow::Borrowed(dot), *path),
            Operand::Path(path) => {
                let (name, path) = path.split_once('.').unwrap_or((path, ""));
                let held = self.variables.iter().rfind(|(known, _)| *known == name);
                let held =
                    held.ok_or_else(|| format!("template: :1: undefined variable {name:?}"))?;
                (Cow::Borrowed(&held.1), path)
            }
        };
        let mut keys = path.split('.').filter(|key| !key.is_empty());
        let value = keys.try_fold(&*subject, |value, key| match value {
            Value::Object(_) | Value::Null => Ok(&value[key]),
            _ => Err(format!("template: :1: can't evaluate field {key} in type interface {{}}")),
        });
        Ok(value?.clone())
    }

    fn call(&mut self, name: &str, args: &[Value]) -> Result<Value, FilterError> {
        match name {
            "tablerow" => self.rows.push(args.iter().map(cell).collect()),
            "tablerender" => self.render_table(),
            _ => return functions::call(name, &Vec::from_iter(args), self.now),
        }
        Ok("".into())
    }

    fn render_table(&mut self) {
        let rows = std::mem::take(&mut self.rows);
        let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or_default()];
        for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
            widths[column] = cell.chars().count().max(widths[column]);
        }
        for (last, cells) in rows.iter().filter_map(|row| row.split_last()) {
            for (cell, width) in cells.iter().zip(&widths) {
                self.out.push_str(cell);
                self.out.push_str(&" ".repeat(width + 2 - cell.chars().count()));
            }
            self.out.push_str(&format!("{last}\n"));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn run(source: &str) -> Result<String, FilterError> {
        let input = json!([
            { "number": 12, "title": "Crash on start", "labels": [{ "name": "a" }, { "name": "b" }] },
            { "number": 3, "title": "Été", "labels": [], "at": "2026-01-02T03:04:05Z" },
        ]);
        let mut out = String::new();
        template(source, &input, "2026-01-04T05:00:00Z".parse().unwrap(), &mut out).map(|()| out)
    }

    #[test]
    fn everyday_templates_give_what_gh_gives() {
        let cases = [
            (
                r#"{{range .}}{{.number}} {{pluck "name" .labels | join ","}}{{"\n"}}{{end}}"#,
                "12 a,b\n3 \n",
            ),
            ("{{range $i, $e := .}}{{if $i}}, {{end}}{{$e.title}}{{end}}", "Crash on start, Été"),
            ("{{range . -}} {{with .labels}}{{len .}}{{else}}none{{end}} {{- end}}", "2none"),
            (
                r#"{{range .}}{{if eq .title "x"}}x{{else if .labels}}y{{else}}z{{end}}{{end}}"#,
                "yz",
            ),
            (
                r##"{{range .}}{{tablerow (printf "#%v" .number) (truncate 8 .title)}}{{end}}"##,
                "#12  Crash...\n#3   Été\n",
            ),
            (
                r#"{{/* a */}}{{(index . 1).at | timefmt "Jan 2, 2006"}} {{(index . 0).at}}"#,
                "Jan 2, 2026 <no value>",
            ),
            ("{{timeago (index . 1).at}}", "2 days ago"),
            (r#"{{printf "%-4s|%3.0f" "a" 2.0}}"#, "a   |  2"),
        ];
        for (source, expected) in cases {
            assert_eq!(run(source).as_deref(), Ok(expected), "{source}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_template_that_renders_keeps_its_leading_text(
            source in r#"(\{\{|\}\}|range |if |else|end|printf |index |\$x|:=|[-.|()"`%é 0-9]){0,14}"#
        ) {
            if let Ok(out) = run(&format!("é{source}")) {
                prop_assert!(out.starts_with('é'));
            }
        }
    }
}
