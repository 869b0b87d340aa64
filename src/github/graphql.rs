//! GraphQL's own troubles: errors beside data, older schemas, and connections within connections.

use serde_json::{Value, json};

use super::client::{HttpReply, speaks_of_rate_limit};
use super::{Client, Error, Result, documents};
use crate::text::{fit, regex};

/// Set on every object that has something missing within it.
pub const GAP: &str = "_gap";

impl Client {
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
            let without = self
                .unknown_fields
                .lock()
                .expect("no holder panics")
                .clone();
            let query = documents::assemble(name, batch.len(), &without);
            let is_mutation = query.starts_with("mutation");
            let mut variables = variables.clone();
            if query.contains("$owner") {
                let repo = self.repo();
                variables["owner"] = repo.owner.into();
                if query.contains("$name") {
                    variables["name"] = repo.name.into();
                }
            }
            let reply = self
                .post_graphql(
                    name,
                    json!({ "operationName": name, "query": query, "variables": variables }),
                )
                .await?;
            let errors = reply.body["errors"].as_array().cloned().unwrap_or_default();
            let lacking: Vec<_> = errors
                .iter()
                .filter_map(lacking_field)
                .filter(|field| !without.contains(field))
                .collect();
            if lacking.is_empty() {
                return self.sort_out(reply, &errors, is_mutation);
            }
            self.unknown_fields
                .lock()
                .expect("no holder panics")
                .extend(lacking);
        }
    }

    fn sort_out(
        &self,
        mut reply: HttpReply,
        errors: &[Value],
        is_mutation: bool,
    ) -> Result<HttpReply> {
        let mut data = reply
            .body
            .get_mut("data")
            .map(Value::take)
            .unwrap_or_default();
        for error in errors {
            let (kind, message) = (
                error["type"].as_str().unwrap_or_default(),
                error["message"].as_str().unwrap_or_default(),
            );
            let path = error["path"].as_array().map_or(&[][..], Vec::as_slice);
            if kind.starts_with("RATE_LIMIT") || speaks_of_rate_limit(message) {
                return Err(reply.rate_limit());
            } else if message.contains("SAML") {
                return Err(self.needs_sso(&reply));
            } else if kind == "NOT_FOUND" && path == ["repository"] {
                return Err(Error::NoSuchRepository {
                    host: self.endpoint.host.clone(),
                    repo: self.repo().to_string(),
                });
            } else if kind == "NOT_FOUND" && path.len() == 2 && !is_mutation {
                // One of a batch does not exist, which is an answer.
            } else if is_mutation || path.len() < 3 {
                let is_timeout = kind.is_empty() && message.contains("Something went wrong");
                let is_unclear = is_timeout
                    || [
                        "INTERNAL",
                        "SERVICE_UNAVAILABLE",
                        "RESOURCE_LIMITS_EXCEEDED",
                    ]
                    .contains(&kind);
                return Err(if is_unclear {
                    Error::Unclear
                } else {
                    Error::Refused
                }(fit(message, 300)));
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

    /// Pages every connection within `value` to its end, and says whether anything is missing.
    pub(super) async fn complete(&self, value: &mut Value) -> Result<bool> {
        let mut gap = false;
        match value {
            Value::Array(nodes) => {
                let listed = nodes.len();
                nodes.retain(|node| !node.is_null());
                gap = nodes.len() < listed;
                for node in nodes {
                    gap |= Box::pin(self.complete(node)).await?;
                }
            }
            Value::Object(fields) => {
                let owner = fields
                    .get("__typename")
                    .and_then(Value::as_str)
                    .map(str::to_owned)
                    .zip(fields.get("id").cloned());
                gap = fields.contains_key(GAP);
                for (field, child) in fields
                    .iter_mut()
                    .filter(|(_, child)| child.is_object() || child.is_array())
                {
                    if let Some((kind, id)) = &owner {
                        self.page_to_end(kind, id, field, child).await?;
                    }
                    let incomplete = Box::pin(self.complete(child)).await? || falls_short(child);
                    // Some tokens may not read checks. They are then unknown, and the rest is whole.
                    gap |= incomplete && field != "statusCheckRollup";
                }
                if gap {
                    fields.insert(GAP.to_owned(), true.into());
                }
            }
            _ => {}
        }
        Ok(gap)
    }

    async fn page_to_end(
        &self,
        kind: &str,
        id: &Value,
        field: &str,
        connection: &mut Value,
    ) -> Result<()> {
        while let Some(after) = next_cursor(connection) {
            let name = format!("More{kind}{}{}", field[..1].to_uppercase(), &field[1..]);
            let read = async || {
                self.operation(
                    &name,
                    json!({ "id": id, "first": self.page_size(100), "after": after }),
                    &[],
                )
                .await
            };
            let mut page = self.retrying(read).await?.body["node"]["page"].clone();
            let (Value::Array(more), Some(nodes)) =
                (page["nodes"].take(), connection["nodes"].as_array_mut())
            else {
                connection[GAP] = true.into();
                return Ok(());
            };
            nodes.extend(more);
            if next_cursor(&page).as_ref() == Some(&after) {
                return Err(Error::garbled());
            }
            for key in ["pageInfo", "totalCount", GAP] {
                if let Some(value) = page.get_mut(key) {
                    connection[key] = value.take();
                }
            }
        }
        Ok(())
    }
}

pub fn next_cursor(connection: &Value) -> Option<String> {
    let info = &connection["pageInfo"];
    info["endCursor"]
        .as_str()
        .filter(|_| info["hasNextPage"] == true)
        .map(str::to_owned)
}

fn falls_short(connection: &Value) -> bool {
    connection["totalCount"]
        .as_u64()
        .zip(connection["nodes"].as_array())
        .is_some_and(|(total, nodes)| (nodes.len() as u64) < total)
}

fn lacking_field(error: &Value) -> Option<String> {
    let found = regex!(r#"Field '(\w+)' doesn't exist|Cannot query field "(\w+)""#)
        .captures(error["message"].as_str()?)?;
    Some(found.get(1).or(found.get(2))?.as_str().to_owned())
        .filter(|field| documents::is_optional(field))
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
        let error =
            |field| json!({ "message": format!("Field '{field}' doesn't exist on type 'Issue'") });
        assert_eq!(
            lacking_field(&error("issueType")).as_deref(),
            Some("issueType")
        );
        assert_eq!(lacking_field(&error("comments")), None);
    }
}
