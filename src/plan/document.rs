//! The plan as JSON: what `scan` writes and `apply` reads.

use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::*;
use crate::text::{decode, nearest};

const VERSION: u64 = 1;
pub const MAX_BYTES: u64 = 256 << 20;

#[derive(Serialize)]
pub struct Written<'a> {
    version: u64,
    repos: Vec<&'a str>,
    now: Timestamp,
    scopes: Vec<String>,
    warnings: Vec<String>,
    items: &'a [Item],
}

pub fn write<'a>(items: &'a [Item], snapshots: &[&'a Snapshot], scopes: &[Scope]) -> Written<'a> {
    let named = |snapshot: &Snapshot, warning: &String| {
        if snapshots.len() > 1 { format!("{}: {warning}", snapshot.repo) } else { warning.clone() }
    };
    Written {
        version: VERSION,
        repos: snapshots.iter().map(|snapshot| snapshot.repo.as_str()).collect(),
        now: snapshots.iter().map(|snapshot| snapshot.now).max().unwrap_or_default(),
        scopes: Scope::names(scopes),
        warnings: snapshots
            .iter()
            .flat_map(|snapshot| snapshot.warnings.iter().map(|warning| named(snapshot, warning)))
            .collect(),
        items,
    }
}

pub struct Plan {
    pub repos: Vec<String>,
    pub scanned_at: Option<Timestamp>,
    pub scopes: Vec<Scope>,
    pub lines: Vec<Line>,
}

/// One item of a plan.
pub struct Line {
    pub order: Order,
    pub decision: Decision,
    pub batch: bool,
}

impl Plan {
    pub fn of(items: &[Item], snapshots: &[&Snapshot], scopes: &[Scope]) -> Self {
        let lines =
            items.iter().map(|item| Line { order: item.order(), decision: item.decision, batch: item.batch }).collect();
        Self {
            repos: snapshots.iter().map(|snapshot| snapshot.repo.clone()).collect(),
            scanned_at: snapshots.iter().map(|snapshot| snapshot.now).max(),
            scopes: scopes.to_vec(),
            lines,
        }
    }

    pub fn read(name: &str, bytes: &[u8]) -> Result<Self> {
        let way_out = "`tidewatch scan --format json` writes one";
        let text = decode(bytes).map_err(|cause| usage!("{name}: {cause}"))?;
        let document: Value =
            serde_json::from_str(&text).map_err(|error| usage!("{name} is not a plan: {error}; {way_out}"))?;
        match document["version"].as_u64() {
            Some(VERSION) => {}
            Some(version) => {
                return Err(usage!(
                    "{name} is a plan of version {version}, and this tidewatch reads {VERSION}; upgrade it, or scan again"
                ));
            }
            None => {
                return Err(usage!("{name} is not a plan: its \"version\" must be the number {VERSION}; {way_out}"));
            }
        }
        let items = document["items"]
            .as_array()
            .ok_or_else(|| usage!("{name} is not a plan: it has no list of \"items\"; {way_out}"))?;
        let mut ids = HashSet::new();
        let mut line = |(index, item): (usize, &Value)| {
            let id = item["id"].as_str().map_or_else(|| format!("number {}", index + 1), str::to_owned);
            let read = if ids.insert(id.clone()) { read_line(item) } else { Err("it is listed twice".to_owned()) };
            read.map_err(|cause| usage!("{name}: item {id}: {cause}"))
        };
        let mut lines: Vec<Line> = items.iter().enumerate().map(&mut line).collect::<Result<_>>()?;
        let listed: Vec<&str> = document["repos"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let is_stray = |repo: &String| {
            !repo.is_empty() && !listed.is_empty() && listed.iter().all(|other| !other.eq_ignore_ascii_case(repo))
        };
        if let Some(Line { order, .. }) = lines.iter().find(|line| is_stray(&line.order.subject.repo)) {
            return Err(usage!(
                "{name}: the plan is for {}, but item {} is in {}; scan again",
                listed.join(" and "),
                order.id,
                order.subject.repo
            ));
        }
        let mut repos: Vec<String> = listed
            .into_iter()
            .chain(lines.iter().map(|line| line.order.subject.repo.as_str()))
            .map(str::to_owned)
            .collect();
        repos.retain(|repo| !repo.is_empty());
        repos.sort();
        repos.dedup();
        if repos.is_empty() && !lines.is_empty() {
            return Err(usage!(
                "{name} does not say which repository it is for; keep the \"repos\" that the scan wrote"
            ));
        }
        for Line { order, .. } in lines.iter_mut().filter(|line| line.order.subject.repo.is_empty()) {
            let [only] = &repos[..] else {
                return Err(usage!(
                    "{name}: item {} does not say which repository it is in; keep its subject's \"repo\"",
                    order.id
                ));
            };
            order.subject.repo.clone_from(only);
        }
        let scopes = Scope::parse_all(&Vec::<String>::deserialize(&document["scopes"]).unwrap_or_default())?;
        Ok(Self { repos, scopes, scanned_at: document["now"].as_str().and_then(|now| now.parse().ok()), lines })
    }

    /// The items that the plan approves, and those that `approve` names: ids, or `all` for the batch.
    pub fn orders(&self, approve: &[String]) -> Result<Vec<Order>> {
        let ids = || self.lines.iter().map(|line| line.order.id.as_str());
        if let Some(unknown) = approve.iter().find(|id| *id != "all" && ids().all(|known| known != *id)) {
            let hint = nearest(unknown, ids())
                .map_or("`tidewatch scan --format json` lists the ids".to_owned(), |id| format!("did you mean {id}?"));
            return Err(usage!("there is no item {unknown} to approve; {hint}"));
        }
        let all = approve.iter().any(|id| id == "all");
        let is_approved = |line: &&Line| match line.decision {
            _ if approve.contains(&line.order.id) => true,
            Decision::Approved => true,
            Decision::Pending => all && line.batch,
            Decision::Skipped => false,
        };
        let checked = |Line { order, .. }: &Line| match order.action.flaw(&order.subject.target) {
            Some(flaw) => Err(usage!("item {}: {flaw}", order.id)),
            None => Ok(order.clone()),
        };
        self.lines.iter().filter(is_approved).map(checked).collect()
    }
}

fn read_line(item: &Value) -> Result<Line, String> {
    fn field<'a, T: Deserialize<'a>>(name: &str, value: &'a Value) -> Result<T, String> {
        match value {
            Value::Null => Err(format!("\"{name}\" is missing")),
            value => T::deserialize(value).map_err(|error| format!("\"{name}\": {error}")),
        }
    }
    // People edit these words by hand.
    let in_lower_case =
        |value: &Value| value.as_str().map_or_else(|| value.clone(), |word| word.trim().to_lowercase().into());
    let mut action = item["action"].clone();
    for word in ["type", "reason"] {
        if let Some(value) = action.get_mut(word) {
            *value = in_lower_case(value);
        }
    }
    if let Some(due) = action["due"].as_str().filter(|due| due.parse::<jiff::civil::Date>().is_err()) {
        return Err(format!("\"due\" is {due}; write it as YYYY-MM-DD"));
    }
    let order = Order {
        id: field("id", &item["id"])?,
        subject: field("subject", &item["subject"])?,
        action: field("action", &action)?,
        basis: field("basis", &item["basis"])?,
        was_batched: item["batch"] == true,
        cites_commit: item["details"]["addressed"] == true,
        offered: Offered::deserialize(
            json!({ "kind": item["kind"], "confidence": item["confidence"], "summary": item["recommended"] }),
        )
        .ok(),
    };
    if !order.basis.is_well_formed() {
        return Err("\"basis\" is not what a scan wrote; leave it as it was, or scan again".to_owned());
    }
    let decision = item.get("decision").map(|word| field("decision", &in_lower_case(word))).transpose()?;
    Ok(Line { order, decision: decision.unwrap_or_default(), batch: item["batch"] == true })
}
