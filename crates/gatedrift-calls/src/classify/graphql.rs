//! What a GraphQL request means: one operation for each mutation, or for each thing that it asks of
//! a repository.

use serde_json::Value;

use super::Classified;
use super::action::{add_params, of_action};
use super::api::{ApiRequest, Forge};
use crate::graphql::{self, Field};
use crate::http::REQUEST_LIMIT;
use crate::pack::{Api, always_on};
use crate::{Effect, Meaning};

pub(super) fn of_graphql(
    body: &Value,
    mut meaning: Meaning,
    api: Option<&Api>,
    forge: Option<Forge>,
    repo: &str,
) -> Vec<Classified> {
    let Some(operation) = graphql::operations(body).filter(|o| o.fields.len() <= REQUEST_LIMIT)
    else {
        // A mutation with a slip in it is still an attempt, so a faulty document is never a read.
        meaning.effect = Effect::Unknown;
        return vec![meaning.into()];
    };
    meaning.effect = if operation.mutation { Effect::Write } else { Effect::Read };
    let mut readings = Vec::new();
    if let Some(api) = api {
        meaning.repo = Some(repo.into());
        for field in &operation.fields {
            readings.extend(match operation.mutation {
                true => {
                    ApiRequest::mutation(field).attach(of_mutation(field, meaning.clone(), api))
                }
                false => of_query(field, meaning.clone(), api),
            });
        }
    }
    if !readings.is_empty() {
        return readings;
    }
    let Some(forge) = forge else { return vec![meaning.into()] };
    let mut request = ApiRequest::query(forge, &operation.fields);
    // GitHub Enterprise has the same mutations at another address.
    if let (Forge::GitHub, Some(gh), [field], true) =
        (forge, always_on("gh"), &operation.fields[..], operation.mutation)
    {
        let same = of_mutation(field, meaning.clone(), &gh.api).into_iter().map(|it| it.meaning);
        request = ApiRequest { equivalents: same.collect(), ..ApiRequest::mutation(field) };
    }
    request.attach(vec![meaning.into()])
}

fn of_mutation(field: &Field, mut meaning: Meaning, api: &Api) -> Vec<Classified> {
    let input = field.args.get("input").and_then(Value::as_object).cloned().unwrap_or_default();
    let Some(action) = api.graphql.get(&field.name) else {
        add_params(&mut meaning, &input);
        return vec![meaning.into()];
    };
    let verb = ["add", "remove", "delete"].into_iter().find(|verb| field.name.starts_with(verb));
    of_action(action, verb.unwrap_or_default(), input, meaning)
}

fn of_query(field: &Field, mut meaning: Meaning, api: &Api) -> Vec<Classified> {
    let text = |name| field.args.get(name).and_then(Value::as_str);
    let ("repository", Some(owner), Some(name)) = (&*field.name, text("owner"), text("name"))
    else {
        return Vec::new();
    };
    meaning.repo = Some(format!("{owner}/{name}"));
    let known =
        field.fields.iter().filter_map(|inner| Some((api.graphql.get(&inner.name)?, inner)));
    known
        .flat_map(|(action, inner)| {
            let request = ApiRequest::query(Forge::GitHub, std::slice::from_ref(inner));
            request.attach(of_action(action, "", inner.args.clone(), meaning.clone()))
        })
        .collect()
}
