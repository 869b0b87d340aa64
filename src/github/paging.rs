//! Reading more than one request can hold: listings, batches, and connections within connections.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::answers::{PageInfo, parse};
use super::gaps::{self, LeftOut};
use super::sizes::QuerySize;
use super::{Client, Error, Result};
use crate::domain::ticket::{Gap, GapPart};

/// No more than this many of a pull request's changed files are wanted.
const MOST_FILES: usize = 100;

/// An entry of a listing or a batch, with what GitHub left out of it.
pub struct Received<T> {
    pub node: T,
    pub gaps: Vec<Gap>,
    /// When it was read, by the server's clock.
    pub at: Timestamp,
}

impl<T> Received<T> {
    /// Returns the node, or an error if it has a gap. Use it where a partial answer is useless.
    pub fn whole(self) -> Result<T> {
        match self.gaps.into_iter().next() {
            Some(gap) => Err(gap.into()),
            None => Ok(self.node),
        }
    }
}

/// One page of a listing.
pub struct ListingPage<T> {
    pub entries: Vec<Received<T>>,
    /// One gap for each entry that is missing altogether.
    pub lost: Vec<Gap>,
    pub next: Option<String>,
    /// The size of the whole listing, if the query asks for it.
    pub total: Option<usize>,
}

/// The answer for one value of a batch.
pub enum Lookup<T> {
    Found(Received<T>),
    Absent,
    /// GitHub failed to give the entry, which may still exist.
    Lost(Gap),
}

impl Client {
    /// At most `wanted` entries of the connection that the operation calls `repository.page`.
    pub(super) async fn page<T: DeserializeOwned>(
        &self,
        operation: &str,
        variables: Value,
        wanted: usize,
    ) -> Result<ListingPage<T>> {
        let read = async |size: QuerySize| {
            let mut variables = variables.clone();
            variables["first"] = size.entries.into();
            let mut reply = self
                .operation(operation, variables, &[], size.halvings)
                .await?;
            if !reply.body["repository"]["page"]["nodes"].is_array() {
                let why = gaps::take_all(&mut reply.body).pop();
                return Err(why.map_or_else(Error::garbled, |it| it.into_gap().into()));
            }
            Ok(reply)
        };
        let mut reply = self.adapting(operation, wanted, read).await?;
        let mut connection = take(&mut reply.body, "/repository/page")?;
        let next = parse::<PageInfo>(&connection["pageInfo"])?.next_cursor();
        if next.is_some() && next.as_deref() == variables["after"].as_str() {
            return Err(Error::garbled());
        }
        let mut page = ListingPage {
            entries: Vec::new(),
            lost: Vec::new(),
            next,
            total: parse(&connection["totalCount"])?,
        };
        let mut reasons = gaps::take_own(&mut connection).into_iter();
        for node in connection["nodes"].as_array_mut().into_iter().flatten() {
            let why = node.is_null().then(|| reasons.next()).flatten();
            match self.entry(node.take(), why, reply.date()).await? {
                Lookup::Found(entry) => page.entries.push(entry),
                Lookup::Lost(gap) => page.lost.push(gap),
                Lookup::Absent => page.lost.push(LeftOut::unexplained().into_gap()),
            }
        }
        Ok(page)
    }

    /// Reads every page of a listing, and joins them into one.
    pub(super) async fn listing<T: DeserializeOwned>(
        &self,
        operation: &str,
        mut variables: Value,
    ) -> Result<ListingPage<T>> {
        let mut all = self.page(operation, variables.clone(), usize::MAX).await?;
        while let Some(after) = all.next {
            variables["after"] = after.into();
            let page = self.page(operation, variables.clone(), usize::MAX).await?;
            all.entries.extend(page.entries);
            all.lost.extend(page.lost);
            all.next = page.next;
            all.total = page.total;
        }
        Ok(all)
    }

    /// One answer for each value, in order.
    pub(super) async fn batch<T: DeserializeOwned>(
        &self,
        operation: &str,
        values: &[impl Clone + Into<Value>],
    ) -> Result<Vec<Lookup<T>>> {
        let values: Vec<Value> = values.iter().cloned().map(Into::into).collect();
        let mut answers = Vec::with_capacity(values.len());
        while answers.len() < values.len() {
            let rest = &values[answers.len()..];
            let read = async |size: QuerySize| {
                let asked = &rest[..size.entries];
                let mut reply = self
                    .operation(operation, json!({}), asked, size.halvings)
                    .await?;
                let mut repository = take(&mut reply.body, "/repository")?;
                let nodes = (0..asked.len())
                    .map(|index| take(&mut repository, &format!("/a{index}")))
                    .collect::<Result<Vec<_>>>()?;
                Ok((nodes, gaps::take_own(&mut repository), reply.date()))
            };
            let (nodes, reasons, at) = self.adapting(operation, rest.len(), read).await?;
            for (index, node) in nodes.into_iter().enumerate() {
                let alias = format!("a{index}");
                let why = reasons.iter().find(|it| it.path.first() == Some(&alias));
                let why = why.map(|it| LeftOut {
                    path: it.path[1..].to_vec(),
                    cause: it.cause.clone(),
                });
                answers.push(self.entry(node, why, at).await?);
            }
        }
        Ok(answers)
    }

    /// Reads a batch in which any gap is an error. An entry is `None` if it does not exist.
    pub(super) async fn whole_batch<T: DeserializeOwned>(
        &self,
        operation: &str,
        values: &[impl Clone + Into<Value>],
    ) -> Result<Vec<Option<T>>> {
        let whole = |answer: Lookup<T>| match answer {
            Lookup::Found(entry) => entry.whole().map(Some),
            Lookup::Absent => Ok(None),
            Lookup::Lost(gap) => Err(gap.into()),
        };
        let answers = self.batch(operation, values).await?;
        answers.into_iter().map(whole).collect()
    }

    /// Reads one entry, so that an unreadable one does not fail the others. `why` is the error that
    /// made it null, if any.
    async fn entry<T: DeserializeOwned>(
        &self,
        mut node: Value,
        why: Option<LeftOut>,
        at: Timestamp,
    ) -> Result<Lookup<T>> {
        let lost = |gap: Gap| {
            Lookup::Lost(Gap {
                part: GapPart::Essential,
                ..gap
            })
        };
        if node.is_null() {
            return Ok(why.map_or(Lookup::Absent, |why| lost(why.into_gap())));
        }
        let mut gaps = self.complete(&mut node).await?;
        Ok(match parse(&node) {
            Ok(node) => Lookup::Found(Received { node, gaps, at }),
            Err(_) => lost(gaps.pop().unwrap_or(LeftOut::unexplained().into_gap())),
        })
    }

    pub(super) async fn rest_listing<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        // Each size divides the one before, so a smaller page begins where the last one ended.
        let mut sizes: &[usize] = &[100, 50, 25, 5, 1];
        let mut all = Vec::new();
        let mut offset = 0;
        loop {
            let page = offset / sizes[0] + 1;
            let reply = match self
                .get(&format!("{path}?per_page={}&page={page}", sizes[0]))
                .await
            {
                // GitHub answers 422 when a page of diffs takes it too long.
                Err(Error::Refused(why)) if why.ends_with("(422)") && sizes.len() > 1 => {
                    sizes = &sizes[1..];
                    continue;
                }
                other => other?,
            };
            all.extend(parse::<Vec<T>>(&reply.body)?);
            offset += sizes[0];
            if !reply
                .header("link")
                .is_some_and(|it| it.contains("rel=\"next\""))
            {
                return Ok(all);
            }
        }
    }

    /// Pages every connection within `value` to its end, drops null nodes, and gives what is
    /// missing. This works on plain JSON, so that it holds for any query.
    pub(super) async fn complete(&self, value: &mut Value) -> Result<Vec<Gap>> {
        self.page_all(value).await?;
        let mut gaps = Vec::from_iter(gaps::take_all(value).into_iter().map(LeftOut::into_gap));
        gaps.sort();
        gaps.dedup();
        Ok(gaps)
    }

    async fn page_all(&self, value: &mut Value) -> Result<()> {
        match value {
            Value::Array(nodes) => {
                for node in nodes {
                    Box::pin(self.page_all(node)).await?;
                }
            }
            Value::Object(fields) => {
                let kind = fields.get("__typename").and_then(Value::as_str);
                let owner = kind.map(str::to_owned).zip(fields.get("id").cloned());
                for (field, child) in fields.iter_mut() {
                    if !child.is_object() && !child.is_array() {
                        continue;
                    }
                    if let Some((kind, id)) = &owner {
                        self.page_to_end(kind, id, field, child).await?;
                    }
                    Box::pin(self.page_all(child)).await?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    async fn page_to_end(
        &self,
        kind: &str,
        id: &Value,
        field: &str,
        connection: &mut Value,
    ) -> Result<()> {
        while let Some(after) = next_cursor(connection) {
            let wanted = match (field, connection["nodes"].as_array()) {
                ("files", Some(nodes)) => MOST_FILES.saturating_sub(nodes.len()),
                _ => usize::MAX,
            };
            if wanted == 0 {
                break;
            }
            let name = format!("More{kind}{}{}", field[..1].to_uppercase(), &field[1..]);
            let read = async |size: QuerySize| {
                let variables = json!({ "id": id, "first": size.entries, "after": after });
                self.operation(&name, variables, &[], size.halvings).await
            };
            let mut data = self.adapting(&name, wanted, read).await?.body;
            let more = data.pointer_mut("/node/page/nodes").map(Value::take);
            let (Some(Value::Array(more)), Some(nodes)) =
                (more, connection["nodes"].as_array_mut())
            else {
                let why = gaps::take_all(&mut data).pop();
                let note = LeftOut {
                    path: Vec::new(),
                    ..why.unwrap_or_else(LeftOut::unexplained)
                };
                gaps::add_notes(connection, vec![note]);
                break;
            };
            nodes.extend(more);
            let page = &mut data["node"]["page"];
            if parse::<PageInfo>(&page["pageInfo"])?.next_cursor() == Some(after) {
                return Err(Error::garbled());
            }
            gaps::add_notes(connection, gaps::take_own(page));
            for key in ["pageInfo", "totalCount"] {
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

/// The cursor of the next page. It is `None` on the last page, or if the value is no connection.
pub fn next_cursor(connection: &Value) -> Option<String> {
    let info = PageInfo::deserialize(connection.get("pageInfo")?).ok()?;
    info.next_cursor()
}
