//! One GraphQL request and its own troubles: errors beside data, and older schemas.

use serde::Deserialize;
use serde_json::{Value, json};

use super::answers::parse;
use super::client::{HttpReply, speaks_of_rate_limit};
use super::{Client, Error, Result, documents};
use crate::text::{fit, regex};

/// Set on every object that has something missing within it. The answer types read it under this name.
pub const GAP: &str = "_gap";

/// An entry of `errors`.
#[derive(Deserialize)]
struct GraphqlError {
    /// Time-outs and invalid documents have none.
    #[serde(rename = "type")]
    kind: Option<String>,
    message: Option<String>,
    /// Field names and list positions. An error of the whole request has none.
    path: Option<Vec<Value>>,
}

impl GraphqlError {
    fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or_default()
    }

    fn message(&self) -> &str {
        self.message.as_deref().unwrap_or_default()
    }

    fn path(&self) -> &[Value] {
        self.path.as_deref().unwrap_or_default()
    }

    /// The optional field that the server says it does not have.
    fn lacking_field(&self) -> Option<String> {
        let found = regex!(r#"Field '(\w+)' doesn't exist|Cannot query field "(\w+)""#)
            .captures(self.message())?;
        let field = found.get(1).or(found.get(2))?.as_str();
        documents::is_optional(field).then(|| field.to_owned())
    }

    fn as_failure(&self) -> Error {
        let is_unclear = match self.kind() {
            "" => self.message().contains("Something went wrong"),
            "INTERNAL" | "SERVICE_UNAVAILABLE" | "RESOURCE_LIMITS_EXCEEDED" => true,
            _ => false,
        };
        let message = fit(self.message(), 300);
        if is_unclear {
            Error::Unclear(message)
        } else {
            Error::Refused(message)
        }
    }
}

impl Client {
    /// A query that needs no paging, repeated as reads are. The reply's body is its `data`.
    pub(super) async fn query(&self, name: &str, variables: Value) -> Result<HttpReply> {
        self.retrying(async || self.operation(name, variables.clone(), &[]).await)
            .await
    }

    /// One request, never repeated after an unclear answer. The reply's body is its `data`.
    pub(super) async fn operation(
        &self,
        name: &str,
        mut variables: Value,
        batch: &[Value],
    ) -> Result<HttpReply> {
        for (index, value) in batch.iter().enumerate() {
            variables[format!("v{index}")] = value.clone();
        }
        loop {
            let without = self.fields_lacking();
            let query = documents::assemble(name, batch.len(), &without);
            let is_mutation = query.starts_with("mutation");
            let repo = self.repo();
            for (variable, value) in [("owner", repo.owner), ("name", repo.name)] {
                if query.contains(&format!("${variable}")) {
                    variables[variable] = value.into();
                }
            }
            let request = json!({ "operationName": name, "query": query, "variables": variables });
            let reply = self.post_graphql(name, request).await?;
            let errors: Option<Vec<GraphqlError>> = parse(&reply.body["errors"])?;
            let errors = errors.unwrap_or_default();
            log_errors(name, &errors);
            let lacking: Vec<_> = errors
                .iter()
                .filter_map(GraphqlError::lacking_field)
                .filter(|field| !without.contains(field))
                .collect();
            if lacking.is_empty() {
                return self.apply_errors(reply, &errors, is_mutation);
            }
            tracing::info!(?lacking, "asking again without what this server lacks");
            self.unknown_fields
                .lock()
                .expect("no holder panics")
                .extend(lacking);
        }
    }

    /// The optional fields that this server has said it does not have.
    pub fn fields_lacking(&self) -> Vec<String> {
        self.unknown_fields
            .lock()
            .expect("no holder panics")
            .clone()
    }

    /// Each error fails the request, or marks a gap in its data.
    fn apply_errors(
        &self,
        mut reply: HttpReply,
        errors: &[GraphqlError],
        is_mutation: bool,
    ) -> Result<HttpReply> {
        let mut data = reply.body.get_mut("data").map_or(Value::Null, Value::take);
        for error in errors {
            let path = error.path();
            let is_not_found = error.kind() == "NOT_FOUND";
            if error.kind().starts_with("RATE_LIMIT") || speaks_of_rate_limit(error.message()) {
                return Err(reply.rate_limit());
            } else if error.message().contains("SAML") {
                return Err(self.needs_sso(&reply));
            } else if is_not_found && path == ["repository"] {
                return Err(Error::NoSuchRepository {
                    host: self.endpoint.host.clone(),
                    repo: self.repo().to_string(),
                });
            } else if is_not_found && path.len() == 2 && !is_mutation {
                // One of a batch does not exist, which is an answer.
            } else if is_mutation || path.len() < 3 {
                return Err(error.as_failure());
            } else {
                mark_gap(&mut data, path);
            }
        }
        if !data.is_object() {
            return Err(Error::garbled());
        }
        reply.body = data;
        Ok(reply)
    }
}

/// These come with status 200, so the request's own line does not show them. A message may quote a name.
fn log_errors(operation: &str, errors: &[GraphqlError]) {
    if let Some(first) = errors.first() {
        let path = Value::from(first.path());
        tracing::warn!(
            operation,
            errors = errors.len(),
            kind = first.kind(),
            %path,
            "the answer has errors"
        );
    }
}

/// A null under an error's path means unknown, not empty.
fn mark_gap(value: &mut Value, path: &[Value]) {
    let Some((part, rest)) = path.split_first() else {
        return;
    };
    if part == "statusCheckRollup" && value.is_object() {
        value["statusCheckRollup"] = json!({ GAP: true });
        return;
    }
    let child = match part {
        Value::String(key) => value.get_mut(key),
        index => index
            .as_u64()
            .and_then(|index| value.get_mut(index as usize)),
    };
    if let Some(child) =
        child.filter(|child| !rest.is_empty() && (child.is_object() || child.is_array()))
    {
        return mark_gap(child, rest);
    }
    // A null in a list is noticed as the list is completed.
    if value.is_object() {
        value[GAP] = true.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_marks_the_object_that_lost_a_field() {
        let mut data = json!({ "nodes": [{ "comments": null }, { "statusCheckRollup": null }] });
        mark_gap(
            &mut data,
            &[json!("nodes"), json!(0), json!("comments"), json!("nodes")],
        );
        mark_gap(
            &mut data,
            &[json!("nodes"), json!(1), json!("statusCheckRollup")],
        );
        let expected = json!({ "nodes": [{ "comments": null, GAP: true }, { "statusCheckRollup": { GAP: true } }] });
        assert_eq!(data, expected);
    }

    #[test]
    fn only_optional_fields_are_given_up() {
        let lacking = |field| {
            let message = format!("Field '{field}' doesn't exist on type 'Issue'");
            let error: GraphqlError = parse(&json!({ "message": message })).unwrap();
            error.lacking_field()
        };
        assert_eq!(lacking("issueType").as_deref(), Some("issueType"));
        assert_eq!(lacking("comments"), None);
    }
}
