//! One GraphQL request and its own troubles: errors beside data, and older schemas.

use serde::Deserialize;
use serde_json::{Value, json};

use super::answers::parse;
use super::reply::{HttpReply, speaks_of_rate_limit};
use super::sizes::QuerySize;
use super::{Client, Error, Result, documents, gaps};
use crate::domain::ticket::GapCause;
use crate::text::{fit, regex};

/// An entry of `errors`.
#[derive(Deserialize)]
struct GraphqlError {
    /// Errors for time-outs and invalid documents have no type.
    #[serde(rename = "type")]
    kind: Option<String>,
    message: Option<String>,
    /// Field names and list positions that lead to the error. An error of the whole request has no
    /// path.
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

    /// The optional field or argument that the server says it does not have, or that the token may
    /// not ask for.
    fn lacking_field(&self) -> Option<String> {
        let found = regex!(concat!(
            r#"(?:accept|Unknown) argument ['"](\w+)|Field '(\w+)' doesn't exist"#,
            r#"|Cannot query field "(\w+)"|The '(\w+)' field requires one of"#,
        ))
        .captures(self.message())?;
        let [field] = found.extract().1;
        documents::is_optional(field).then(|| field.to_owned())
    }

    fn is_too_heavy(&self) -> bool {
        ["RESOURCE_LIMITS_EXCEEDED", "MAX_NODE_LIMIT_EXCEEDED"].contains(&self.kind())
            || regex!(r"(?i)time-?out|timed out|in time").is_match(self.message())
    }

    fn cause(&self) -> GapCause {
        let message = fit(self.message(), 300);
        match self.kind() {
            "FORBIDDEN" | "INSUFFICIENT_SCOPES" => GapCause::Refused(message),
            _ => GapCause::Failed(message),
        }
    }

    fn as_failure(&self) -> Error {
        let is_unclear = match self.kind() {
            "" => self.message().contains("Something went wrong"),
            "INTERNAL" | "SERVICE_UNAVAILABLE" => true,
            _ => false,
        };
        let message = fit(self.message(), 300);
        if is_unclear || self.is_too_heavy() {
            Error::Unclear(message)
        } else {
            Error::Refused(message)
        }
    }
}

impl Client {
    /// Sends a query that is neither a page nor a batch, and retries it like any read. The reply's
    /// body is its `data`.
    pub(super) async fn query(&self, name: &str, variables: Value) -> Result<HttpReply> {
        let read = async |size: QuerySize| {
            self.operation(name, variables.clone(), &[], size.halvings)
                .await
        };
        self.adapting(name, 1, read).await
    }

    /// One request, never repeated after an unclear answer. The reply's body is its `data`, with
    /// its gaps noted.
    pub(super) async fn operation(
        &self,
        name: &str,
        mut variables: Value,
        batch: &[Value],
        halvings: u32,
    ) -> Result<HttpReply> {
        for (index, value) in batch.iter().enumerate() {
            variables[format!("v{index}")] = value.clone();
        }
        loop {
            let without = self.fields_lacking();
            let whole = documents::assemble(name, batch.len(), &without);
            let query = documents::narrowed(&whole, halvings);
            let repo = self.repo();
            for (variable, value) in [("owner", repo.owner), ("name", repo.name)] {
                if query.contains(&format!("${variable}")) && variables[variable].is_null() {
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
                return self.apply_errors(name, reply, &errors);
            }
            tracing::info!(?lacking, "asking again without what this server lacks");
            self.known().lacking.extend(lacking);
        }
    }

    /// The optional fields that this server has said it does not have.
    pub fn fields_lacking(&self) -> Vec<String> {
        self.known().lacking.clone()
    }

    /// Each error fails the request, or is noted as a gap in its data.
    fn apply_errors(
        &self,
        operation: &str,
        mut reply: HttpReply,
        errors: &[GraphqlError],
    ) -> Result<HttpReply> {
        let is_mutation = documents::is_mutation(operation);
        let mut data = reply.body.get_mut("data").map_or(Value::Null, Value::take);
        // This is checked first, or nulls caused by a limit would be blamed on an earlier error in
        // the list.
        if let Some(error) = errors.iter().find(|it| it.is_too_heavy() && !is_mutation) {
            let why = fit(error.message().trim_end_matches('.'), 120);
            let reference = reply.reference(operation);
            return Err(Error::TooHeavy(format!("{why}; {reference}")));
        }
        for error in errors {
            let path = error.path();
            let is_not_found = error.kind() == "NOT_FOUND";
            // `node` is the root of a query for a later page, so losing it costs only that page.
            let is_all_lost = match path.first().and_then(Value::as_str) {
                Some(root) => data[root].is_null() && (root != "node" || !data.is_object()),
                None => true,
            };
            if error.kind().starts_with("RATE_LIMIT") || speaks_of_rate_limit(error.message()) {
                return Err(reply.rate_limit());
            } else if error.message().contains("SAML") && (is_all_lost || is_mutation) {
                return Err(self.needs_sso(&reply));
            } else if is_not_found && path == ["repository"] {
                return Err(Error::NoSuchRepository {
                    host: self.endpoint.host.clone(),
                    repo: self.repo().to_string(),
                });
            } else if is_mutation || is_all_lost {
                return Err(error.as_failure());
            } else if is_not_found && path.len() == 2 {
                // One entry of a batch does not exist, which is a valid answer.
            } else if errors.iter().any(|outer| is_inside(path, outer.path())) {
                // The object around this field is lost as a whole, and its own error says why.
            } else {
                gaps::mark(&mut data, path, &error.cause());
            }
        }
        if !data.is_object() {
            return Err(Error::garbled());
        }
        reply.body = data;
        Ok(reply)
    }
}

fn is_inside(path: &[Value], outer: &[Value]) -> bool {
    !outer.is_empty() && path.len() > outer.len() && path.starts_with(outer)
}

/// Logs GraphQL errors, which come with status 200 and so do not show in the request's own line.
/// Messages are left out, because they may quote a name.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_optional_fields_are_given_up() {
        let lacking = |field| {
            let message = format!("Field '{field}' doesn't exist on type 'Issue'");
            let error: GraphqlError = parse(&json!({ "message": message })).unwrap();
            error.lacking_field()
        };
        assert_eq!(lacking("issueType").as_deref(), Some("issueType"));
        assert_eq!(lacking("comments"), None);

        let message = "Field 'stateReason' doesn't accept argument 'enableDuplicate'";
        let error: GraphqlError = parse(&json!({ "message": message })).unwrap();
        assert_eq!(error.lacking_field().as_deref(), Some("enableDuplicate"));
    }
}
