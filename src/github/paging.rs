//! Reading more than one request can hold: listings, batches, and connections within connections.

use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::answers::{Nullable, PageInfo, parse};
use super::graphql::GAP;
use super::{Client, Error, Result};

/// One page of a listing.
pub struct ListingPage<T> {
    pub entries: Vec<T>,
    pub next: Option<String>,
    /// GitHub left out an entry or a part of one.
    pub partial: bool,
}

impl<T> ListingPage<T> {
    pub(super) fn map<U>(self, convert: impl FnMut(T) -> U) -> ListingPage<U> {
        ListingPage {
            entries: self.entries.into_iter().map(convert).collect(),
            next: self.next,
            partial: self.partial,
        }
    }
}

impl Client {
    /// A page of the connection that the operation calls `repository.page`.
    pub(super) async fn page<T: DeserializeOwned>(
        &self,
        operation: &str,
        variables: Value,
        size: usize,
    ) -> Result<ListingPage<T>> {
        let read = async || {
            let mut variables = variables.clone();
            variables["first"] = self.page_size(size).into();
            self.operation(operation, variables, &[]).await
        };
        let mut connection = take(&mut self.retrying(read).await?.body, "/repository/page")?;
        let has_gap = self.complete(&mut connection).await?;
        let next = parse::<PageInfo>(&connection["pageInfo"])?.next_cursor();
        if next.is_some() && next.as_deref() == variables["after"].as_str() {
            return Err(Error::garbled());
        }
        let nodes = connection["nodes"].as_array().ok_or_else(Error::garbled)?;
        // One entry that cannot be read is a gap, and does not cost the others.
        let entries: Vec<T> = nodes.iter().filter_map(|node| parse(node).ok()).collect();
        Ok(ListingPage {
            partial: has_gap || entries.len() < nodes.len(),
            entries,
            next,
        })
    }

    /// A whole listing. Its use is to tell what is absent, so a gap is an error.
    pub(super) async fn listing<T: DeserializeOwned>(
        &self,
        operation: &str,
        size: usize,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let mut after = None;
        loop {
            let variables = json!({ "after": after });
            let page = self.page(operation, variables, size).await?;
            if page.partial {
                return Err(Error::Unclear(
                    "GitHub left entries out of a listing".to_owned(),
                ));
            }
            all.extend(page.entries);
            after = page.next;
            if after.is_none() {
                return Ok(all);
            }
        }
    }

    /// One answer for each value, in order; `None` where there is no such thing.
    pub(super) async fn batch<T: DeserializeOwned>(
        &self,
        operation: &str,
        values: Vec<Value>,
        size: usize,
    ) -> Result<Vec<Option<T>>> {
        let mut answers = Vec::with_capacity(values.len());
        while answers.len() < values.len() {
            let rest = &values[answers.len()..];
            let read = async || {
                let asked = &rest[..self.page_size(size).min(rest.len())];
                let mut reply = self.operation(operation, json!({}), asked).await?;
                (0..asked.len())
                    .map(|index| take(&mut reply.body, &format!("/repository/a{index}")))
                    .collect::<Result<Vec<_>>>()
            };
            for mut answer in self.retrying(read).await? {
                self.complete(&mut answer).await?;
                answers.push(parse::<Nullable<T>>(&answer)?.0);
            }
        }
        Ok(answers)
    }

    pub(super) async fn rest_listing<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for page in 1.. {
            let path = format!("{path}?per_page=100&page={page}");
            let reply = self
                .retrying(async || self.rest(Method::GET, &path, None).await)
                .await?;
            all.extend(parse::<Vec<T>>(&reply.body)?);
            let link = reply.header("link").unwrap_or_default();
            if !link.contains("rel=\"next\"") {
                break;
            }
        }
        Ok(all)
    }

    /// Pages every connection within `value` to its end, drops null nodes, and says whether anything is missing.
    /// This works on plain JSON, so that it holds for any query.
    pub(super) async fn complete(&self, value: &mut Value) -> Result<bool> {
        let mut has_gap = false;
        match value {
            Value::Array(nodes) => {
                let listed = nodes.len();
                nodes.retain(|node| !node.is_null());
                has_gap = nodes.len() < listed;
                for node in nodes {
                    has_gap |= Box::pin(self.complete(node)).await?;
                }
            }
            Value::Object(fields) => {
                let kind = fields.get("__typename").and_then(Value::as_str);
                let owner = kind.map(str::to_owned).zip(fields.get("id").cloned());
                has_gap = fields.contains_key(GAP);
                for (field, child) in fields.iter_mut() {
                    if !child.is_object() && !child.is_array() {
                        continue;
                    }
                    if let Some((kind, id)) = &owner {
                        self.page_to_end(kind, id, field, child).await?;
                    }
                    let incomplete = Box::pin(self.complete(child)).await? || falls_short(child);
                    // Some tokens may not read checks. They are then unknown, and the rest is whole.
                    has_gap |= incomplete && field != "statusCheckRollup";
                }
                if has_gap {
                    fields.insert(GAP.to_owned(), true.into());
                }
            }
            _ => {}
        }
        Ok(has_gap)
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
                let variables = json!({ "id": id, "first": self.page_size(100), "after": after });
                self.operation(&name, variables, &[]).await
            };
            let mut page = self.retrying(read).await?.body["node"]["page"].clone();
            let (Value::Array(more), Some(nodes)) =
                (page["nodes"].take(), connection["nodes"].as_array_mut())
            else {
                connection[GAP] = true.into();
                return Ok(());
            };
            nodes.extend(more);
            if parse::<PageInfo>(&page["pageInfo"])?.next_cursor() == Some(after) {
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

/// Moves the part that a JSON pointer names out of an answer.
pub fn take(answer: &mut Value, pointer: &str) -> Result<Value> {
    let part = answer.pointer_mut(pointer).ok_or_else(Error::garbled)?;
    Ok(part.take())
}

/// `None` too for a value that is no connection.
pub fn next_cursor(connection: &Value) -> Option<String> {
    let info = PageInfo::deserialize(connection.get("pageInfo")?).ok()?;
    info.next_cursor()
}

fn falls_short(connection: &Value) -> bool {
    let total = connection["totalCount"].as_u64();
    let nodes = connection["nodes"].as_array();
    total
        .zip(nodes)
        .is_some_and(|(total, nodes)| (nodes.len() as u64) < total)
}
