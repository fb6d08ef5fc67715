//! The GraphQL API. There is no schema: a field that is not simulated is null, and a gap.

mod git;
mod mutation;
mod pull;
mod query;

use std::ops::Range;

use gatedrift_calls::graphql::{Field, operations};
use gatedrift_calls::http::HttpResponse;
use serde_json::{Map, Value, json};

use super::GitHub;
use super::node::{Node, NodeKind};

/// In bytes of the reply. Connections can be nested without end, and each level multiplies.
const BUDGET: usize = 32 << 20;
const FIELD_COST: usize = 256;
const INTERFACES: &str = "Node Actor GitObject Reactable Assignable Closable Comment Labelable Lockable \
    ProjectV2FieldCommon ProjectV2Owner RepositoryOwner UniformResourceLocatable";

/// A field's value, before the query selects from it.
#[derive(Clone, Debug)]
enum Data {
    Query,
    Mutation,
    Node(Node),
    /// A user or an organisation.
    Owner(String),
    /// A branch or a tag, by its full name.
    Ref(String),
    Commit(String),
    Plain(Value),
    List(Vec<Data>),
    Record(Vec<(&'static str, Data)>),
}

enum FieldError {
    NotFound(String),
    Refused(String),
    /// GitHub's type for the error, and its message.
    Paging(&'static str, String),
    /// The field is not simulated.
    NotSimulated,
}

type Resolved<T = Data> = Result<T, FieldError>;

impl From<String> for FieldError {
    fn from(why: String) -> Self {
        Self::Refused(why)
    }
}

fn plain(value: impl Into<Value>) -> Data {
    Data::Plain(value.into())
}

pub(super) fn respond(github: &mut GitHub, body: &Value) -> HttpResponse {
    let refuse = |reply| HttpResponse { refused: true, ..HttpResponse::json(200, &reply) };
    let Some(operation) = operations(body) else {
        return refuse(json!({ "errors": [{ "message": "Parse error on the query document" }] }));
    };
    let root = if operation.mutation { Data::Mutation } else { Data::Query };
    let (path, errors) = Default::default();
    let mut execution = QueryRun { github, shows: !operation.mutation, path, errors, room: BUDGET };
    let data = execution.select(root, &operation.fields);
    if execution.room == 0 {
        let message = "This query requests too many nodes.";
        execution.github.note_gap();
        refuse(json!({ "errors": [{ "type": "MAX_NODE_LIMIT_EXCEEDED", "message": message }] }))
    } else if execution.errors.is_empty() {
        HttpResponse::json(200, &json!({ "data": data }))
    } else {
        refuse(json!({ "data": data, "errors": execution.errors }))
    }
}

struct QueryRun<'a> {
    github: &'a mut GitHub,
    /// Whether the objects in the reply are noted. A mutation is about what it changes alone.
    shows: bool,
    path: Vec<String>,
    errors: Vec<Value>,
    room: usize,
}

impl QueryRun<'_> {
    fn select(&mut self, data: Data, fields: &[Field]) -> Value {
        self.room = self.room.saturating_sub(FIELD_COST);
        match data {
            _ if self.room == 0 => Value::Null,
            Data::List(items) => items.into_iter().map(|item| self.select(item, fields)).collect(),
            Data::Plain(Value::Array(items)) => {
                self.select(Data::List(items.into_iter().map(Data::Plain).collect()), fields)
            }
            Data::Plain(value) if fields.is_empty() || !value.is_object() => {
                self.room = self.room.saturating_sub(value.to_string().len());
                value
            }
            object => self.select_object(&object, fields).into(),
        }
    }

    fn select_object(&mut self, object: &Data, fields: &[Field]) -> Map<String, Value> {
        let kind = query::type_name(self.github, object);
        let applies = |field: &&Field| match field.on.as_deref().zip(kind.as_deref()) {
            Some((on, kind)) => on == kind || INTERFACES.split(' ').any(|name| name == on),
            None => true,
        };
        if let (Data::Node(node), true) = (object, self.shows) {
            self.github.note_node(*node);
        }
        let mut selected = Map::new();
        for field in fields.iter().filter(applies) {
            let key = field.alias.as_ref().unwrap_or(&field.name);
            self.path.push(key.clone());
            let resolved = match object {
                _ if self.room == 0 => Ok(plain(Value::Null)),
                _ if field.name == "__typename" => Ok(plain(kind.clone())),
                _ if let Some(error) = paging_error(field) => Err(error),
                Data::Mutation => mutation::apply(self.github, field),
                _ => query::resolve(self.github, object, field),
            };
            let value = match resolved {
                Ok(data) => self.select(data, &field.fields),
                Err(problem) => self.report(problem),
            };
            merge(selected.entry(key).or_insert(Value::Null), value);
            self.path.pop();
        }
        selected
    }

    fn report(&mut self, problem: FieldError) -> Value {
        self.room = self.room.saturating_sub(FIELD_COST);
        let error = |kind, message| json!({ "type": kind, "path": self.path, "message": message });
        match problem {
            FieldError::NotFound(message) => self.errors.push(error("NOT_FOUND", message)),
            FieldError::Refused(message) => self.errors.push(error("UNPROCESSABLE", message)),
            FieldError::Paging(kind, message) => self.errors.push(error(kind, message)),
            FieldError::NotSimulated => self.github.note_gap(),
        }
        Value::Null
    }
}

/// Fragments may each select a part of the same field.
fn merge(known: &mut Value, more: Value) {
    match (known, more) {
        (Value::Object(known), Value::Object(more)) => {
            more.into_iter().for_each(|(key, v)| merge(known.entry(key).or_insert(Value::Null), v));
        }
        (Value::Array(known), Value::Array(more)) => {
            known.iter_mut().zip(more).for_each(|(known, more)| merge(known, more));
        }
        (known, more) => *known = more,
    }
}

/// A query must say how many of a connection's nodes it wants, and may not want more than 100.
fn paging_error(field: &Field) -> Option<FieldError> {
    field.fields.iter().find(|inner| inner.name == "nodes" || inner.name == "edges")?;
    let given = |end| Some((end, field.args.get(end)?.as_i64()?));
    let connection = format!("the `{}` connection", field.name);
    Some(match (given("first"), given("last")) {
        (None, None) => FieldError::Paging(
            "MISSING_PAGINATION_BOUNDARIES",
            format!(
                "You must provide a `first` or `last` value to properly paginate {connection}."
            ),
        ),
        (Some(_), Some(_)) => FieldError::Paging(
            "INVALID_PAGINATION",
            format!("Passing both `first` and `last` to paginate {connection} is not supported."),
        ),
        (Some((end, count @ 101..)), _) | (_, Some((end, count @ 101..))) => FieldError::Paging(
            "EXCESSIVE_PAGINATION",
            format!(
                "Requesting {count} records on {connection} exceeds the `{end}` limit of 100 records."
            ),
        ),
        _ => return None,
    })
}

/// The places in a list that `first`, `last` and `after` ask for. A cursor is a place.
fn window(field: &Field, total: usize) -> Range<usize> {
    let arg = |name| field.args.get(name);
    let count = |name| arg(name).and_then(Value::as_u64).map_or(usize::MAX, |n| n as usize);
    let after = arg("after").and_then(|cursor| cursor.as_str()?.strip_prefix("Y3Vy")?.parse().ok());
    let start = after.unwrap_or(0).max(total.saturating_sub(count("last"))).min(total);
    start..start.saturating_add(count("first"))
}

fn connection(all: impl IntoIterator<Item = Data>, field: &Field) -> Data {
    let all: Vec<_> = all.into_iter().collect();
    let (total, Range { start, end }) = (all.len(), window(field, all.len()));
    let nodes: Vec<_> = all.into_iter().take(end).skip(start).collect();
    let (end, cursor) = (start + nodes.len(), |position: usize| format!("Y3Vy{position}"));
    let edges = nodes.iter().zip(start + 1..).map(|(node, position)| {
        Data::Record(vec![("node", node.clone()), ("cursor", plain(cursor(position)))])
    });
    let page = json!({
        "hasNextPage": start < end && end < total, "endCursor": (start < end).then(|| cursor(end)),
        "hasPreviousPage": start > 0, "startCursor": (start < end).then(|| cursor(start + 1)),
    });
    Data::Record(vec![
        ("edges", Data::List(edges.collect())),
        ("nodes", Data::List(nodes)),
        ("pageInfo", plain(page)),
        ("totalCount", plain(total)),
        ("issueCount", plain(total)),
    ])
}

fn text<'a>(field: &'a Field, name: &str) -> &'a str {
    field.args.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn exported(value: &Value, field: &Field) -> Option<Data> {
    value.get(&field.name).map(|member| listed(member.clone(), field))
}

/// `--json` prints a plain list where GraphQL has a connection.
fn listed(value: Value, field: &Field) -> Data {
    let is_paged = |inner: &Field| ["nodes", "edges", "totalCount"].contains(&&*inner.name);
    match value {
        Value::Array(items) if field.fields.iter().any(is_paged) => {
            connection(items.into_iter().map(Data::Plain), field)
        }
        other => plain(other),
    }
}

fn nodes(kind: NodeKind, ids: impl Iterator<Item = u64>, field: &Field) -> Data {
    connection(ids.map(|id| Data::Node(Node(kind, id))), field)
}
