//! The operation that a GraphQL request runs.

use std::cell::Cell;

use apollo_parser::Parser;
use apollo_parser::cst::{self, CstNode, Definition, Selection};
use serde_json::{Map, Value};

/// Fragments that spread one another could otherwise grow without end.
const SPREAD_LIMIT: usize = 200;
const NESTING_LIMIT: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct GraphqlOperation {
    pub mutation: bool,
    pub fields: Vec<Field>,
}

/// A selected field, with its variables resolved and its fragments flattened.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub alias: Option<String>,
    /// The type condition of the fragment that it came from.
    pub on: Option<String>,
    pub args: Map<String, Value>,
    pub fields: Vec<Field>,
}

/// The operation that `body` runs; `None` if its document is faulty or does not single one out.
pub fn operations(body: &Value) -> Option<GraphqlOperation> {
    let tree = Parser::new(body.get("query")?.as_str()?).recursion_limit(NESTING_LIMIT).parse();
    if tree.errors().next().is_some() {
        return None;
    }
    let (mut operations, mut fragments) = (Vec::new(), Vec::new());
    for definition in tree.document().definitions() {
        match definition {
            Definition::OperationDefinition(operation) => operations.push(operation),
            Definition::FragmentDefinition(fragment) => fragments.push(fragment),
            _ => return None,
        }
    }
    if let Some(wanted) = body["operationName"].as_str().filter(|name| !name.is_empty()) {
        operations.retain(|operation| text(operation.name()).as_deref() == Some(wanted));
    }
    let [operation] = operations.as_slice() else { return None };

    let variables = match &body["variables"] {
        Value::String(json) => serde_json::from_str(json).unwrap_or_default(),
        other => other.as_object().cloned().unwrap_or_default(),
    };
    let mut scope = Definitions { fragments, variables, spreads: Cell::new(0) };
    scope.add_defaults(operation);
    Some(GraphqlOperation {
        mutation: operation.operation_type().is_some_and(|kind| kind.mutation_token().is_some()),
        fields: scope.fields(operation.selection_set(), 0)?,
    })
}

fn text(name: Option<cst::Name>) -> Option<String> {
    name.map(|name| name.text().to_string())
}

struct Definitions {
    fragments: Vec<cst::FragmentDefinition>,
    variables: Map<String, Value>,
    spreads: Cell<usize>,
}

impl Definitions {
    fn add_defaults(&mut self, operation: &cst::OperationDefinition) {
        let declared = operation.variable_definitions();
        for definition in declared.iter().flat_map(|all| all.variable_definitions()) {
            let name = definition.variable().and_then(|variable| text(variable.name()));
            let default = self.value(definition.default_value().and_then(|given| given.value()));
            self.variables.entry(name.unwrap_or_default()).or_insert(default);
        }
    }

    fn fields(&self, set: Option<cst::SelectionSet>, depth: usize) -> Option<Vec<Field>> {
        if depth > NESTING_LIMIT {
            return None;
        }
        let mut fields = Vec::new();
        for selection in set.iter().flat_map(cst::SelectionSet::selections) {
            let (condition, inner) = match selection {
                Selection::Field(field) => {
                    fields.push(self.field(&field, depth)?);
                    continue;
                }
                Selection::InlineFragment(fragment) => {
                    (fragment.type_condition(), fragment.selection_set())
                }
                Selection::FragmentSpread(spread) => {
                    let fragment = self.fragment(&spread)?;
                    (fragment.type_condition(), fragment.selection_set())
                }
            };
            let on = condition.and_then(|condition| text(condition.named_type()?.name()));
            for field in self.fields(inner, depth + 1)? {
                fields.push(Field { on: field.on.clone().or(on.clone()), ..field });
            }
        }
        Some(fields)
    }

    fn fragment(&self, spread: &cst::FragmentSpread) -> Option<&cst::FragmentDefinition> {
        if self.spreads.replace(self.spreads.get() + 1) > SPREAD_LIMIT {
            return None;
        }
        let name = text(spread.fragment_name()?.name());
        self.fragments.iter().find(|f| f.fragment_name().and_then(|n| text(n.name())) == name)
    }

    fn field(&self, field: &cst::Field, depth: usize) -> Option<Field> {
        let arguments = field.arguments();
        let arguments = arguments.iter().flat_map(cst::Arguments::arguments);
        Some(Field {
            name: text(field.name())?,
            on: None,
            alias: field.alias().and_then(|alias| text(alias.name())),
            args: arguments
                .filter_map(|a| Some((text(a.name())?, self.value(a.value()))))
                .collect(),
            fields: self.fields(field.selection_set(), depth + 1)?,
        })
    }

    fn value(&self, value: Option<cst::Value>) -> Value {
        match value {
            Some(cst::Value::Variable(variable)) => text(variable.name())
                .and_then(|name| self.variables.get(&name).cloned())
                .unwrap_or_default(),
            Some(cst::Value::EnumValue(name)) => text(name.name()).into(),
            Some(cst::Value::ListValue(list)) => {
                list.values().map(|v| self.value(Some(v))).collect()
            }
            Some(cst::Value::ObjectValue(object)) => (object.object_fields())
                .filter_map(|field| Some((text(field.name())?, self.value(field.value()))))
                .collect(),
            Some(scalar) => literal(
                &scalar.syntax().first_token().map_or_else(String::new, |t| t.text().into()),
            ),
            None => Value::Null,
        }
    }
}

/// Apart from block strings, GraphQL writes its scalars as JSON does.
fn literal(source: &str) -> Value {
    match source.strip_prefix("\"\"\"").and_then(|rest| rest.strip_suffix("\"\"\"")) {
        Some(block) => block.trim().into(),
        None => serde_json::from_str(source).unwrap_or_else(|_| source.trim_matches('"').into()),
    }
}
