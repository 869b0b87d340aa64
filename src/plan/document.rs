//! The plan as JSON: what `scan` writes and `apply` reads.

use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::domain::action::Action;
use crate::domain::item::{Decision, Item, Offered, Order, Scope};
use crate::domain::snapshot::Snapshot;
use crate::domain::{parse_time, usage};
use crate::text::{RawObject, decode_as_is, nearest};

const VERSION: u64 = 1;
pub const MAX_BYTES: u64 = 256 << 20;
/// Items are built one at a time, and this bounds the memory that one can take.
const MAX_ITEM_BYTES: usize = 2 << 20;

/// The outermost level of a plan, with the rest left as text.
#[derive(Deserialize)]
struct PlanHeader<'a> {
    #[serde(borrow)]
    version: Option<&'a RawValue>,
    repos: Option<&'a RawValue>,
    now: Option<&'a RawValue>,
    scopes: Option<&'a RawValue>,
    items: Option<&'a RawValue>,
}

/// Reads a short field of the header. An absent field gives `None`, and one of the wrong kind is an
/// error.
fn short_field<'a, T: Deserialize<'a>>(
    name: &str,
    raw: Option<&'a RawValue>,
    kind: &str,
) -> Result<Option<T>, String> {
    let read = |raw: &'a RawValue| {
        let text = Some(raw.get()).filter(|text| text.len() <= MAX_ITEM_BYTES);
        text.and_then(|text| serde_json::from_str(text).ok())
            .ok_or_else(|| format!("its \"{name}\" must be {kind}"))
    };
    raw.map(read).transpose()
}

#[derive(Serialize)]
pub struct PlanOutput<'a> {
    version: u64,
    repos: Vec<&'a str>,
    now: Timestamp,
    scopes: Vec<String>,
    warnings: Vec<String>,
    items: &'a [Item],
}

pub fn write<'a>(
    items: &'a [Item],
    snapshots: &[&'a Snapshot],
    scopes: &[Scope],
) -> PlanOutput<'a> {
    let named = |snapshot: &Snapshot, warning: &String| {
        if snapshots.len() > 1 {
            format!("{}: {warning}", snapshot.repo)
        } else {
            warning.clone()
        }
    };
    PlanOutput {
        version: VERSION,
        repos: snapshots
            .iter()
            .map(|snapshot| snapshot.repo.as_str())
            .collect(),
        now: snapshots
            .iter()
            .map(|snapshot| snapshot.now)
            .max()
            .unwrap_or_default(),
        scopes: Scope::names(scopes),
        warnings: snapshots
            .iter()
            .flat_map(|snapshot| {
                snapshot
                    .warnings
                    .iter()
                    .map(|warning| named(snapshot, warning))
            })
            .collect(),
        items,
    }
}

pub struct Plan {
    pub repos: Vec<String>,
    pub scanned_at: Option<Timestamp>,
    pub scopes: Vec<Scope>,
    pub lines: Vec<PlanItem>,
}

/// One item of a plan.
pub struct PlanItem {
    pub order: Order,
    pub decision: Decision,
    pub batch: bool,
}

impl Plan {
    pub fn of(items: &[Item], snapshots: &[&Snapshot], scopes: &[Scope]) -> Self {
        let lines = items
            .iter()
            .map(|item| PlanItem {
                order: item.order(),
                decision: item.decision,
                batch: item.batch,
            })
            .collect();
        Self {
            repos: snapshots
                .iter()
                .map(|snapshot| snapshot.repo.to_string())
                .collect(),
            scanned_at: snapshots.iter().map(|snapshot| snapshot.now).max(),
            scopes: scopes.to_vec(),
            lines,
        }
    }

    pub fn read(name: &str, bytes: &[u8]) -> Result<Self> {
        let way_out = "`tidewatch scan --format json` writes one";
        let not_a_plan = |why: String| usage!("{name} is not a plan: {why}; {way_out}");
        let text = decode_as_is(bytes).map_err(|cause| usage!("{name}: {cause}"))?;
        let document: PlanHeader =
            serde_json::from_str(&text).map_err(|error| not_a_plan(error.to_string()))?;
        match document
            .version
            .and_then(|version| version.get().parse().ok())
        {
            Some(VERSION) => {}
            Some(version) => {
                return Err(usage!(
                    "{name} is a plan of version {version}, and this tidewatch reads {VERSION}; \
                     upgrade it, or scan again"
                ));
            }
            None => {
                return Err(usage!(
                    "{name} is not a plan: its \"version\" must be the number {VERSION}; {way_out}"
                ));
            }
        }
        let items = document
            .items
            .and_then(|items| serde_json::from_str::<Vec<RawObject>>(items.get()).ok());
        let items = items
            .ok_or_else(|| not_a_plan("it has no list of \"items\", each an object".to_owned()))?;
        let mut ids = HashSet::new();
        let mut line = |(index, raw): (usize, RawObject)| {
            let numbered = format!("number {}", index + 1);
            if raw.len() > MAX_ITEM_BYTES {
                let limit = MAX_ITEM_BYTES >> 20;
                return Err(usage!(
                    "{name}: item {numbered} is over {limit} MiB, the limit for one item; leave it \
                     out"
                ));
            }
            let item: Value = raw
                .read()
                .map_err(|cause| usage!("{name}: item {numbered}: {cause}"))?;
            let item = with_plain_keys(item)
                .map_err(|cause| usage!("{name}: item {numbered}: {cause}"))?;
            let id = item["id"].as_str().map_or(numbered, str::to_owned);
            let read = if ids.insert(id.clone()) {
                read_line(&item)
            } else {
                Err("it is listed twice".to_owned())
            };
            read.map_err(|cause| usage!("{name}: item {id}: {cause}"))
        };
        let mut lines: Vec<PlanItem> = items
            .into_iter()
            .enumerate()
            .map(&mut line)
            .collect::<Result<_>>()?;
        let listed: Vec<String> = short_field("repos", document.repos, "a list of names")
            .map_err(not_a_plan)?
            .unwrap_or_default();
        let is_stray = |repo: &str| {
            !repo.is_empty()
                && !listed.is_empty()
                && listed.iter().all(|other| !other.eq_ignore_ascii_case(repo))
        };
        if let Some(PlanItem { order, .. }) =
            lines.iter().find(|line| is_stray(&line.order.subject.repo))
        {
            return Err(usage!(
                "{name}: the plan is for {}, but item {} is in {}; scan again",
                listed.join(" and "),
                order.id,
                order.subject.repo
            ));
        }
        let mut repos = listed;
        repos.extend(
            lines
                .iter()
                .map(|line| &line.order.subject.repo)
                .collect::<HashSet<_>>()
                .into_iter()
                .map(ToString::to_string),
        );
        repos.retain(|repo| !repo.is_empty());
        repos.sort();
        repos.dedup();
        if repos.is_empty() && !lines.is_empty() {
            return Err(usage!(
                "{name} does not say which repository it is for; keep the \"repos\" that the scan \
                 wrote"
            ));
        }
        for PlanItem { order, .. } in lines
            .iter_mut()
            .filter(|line| line.order.subject.repo.is_empty())
        {
            let [only] = &repos[..] else {
                return Err(usage!(
                    "{name}: item {} does not say which repository it is in; keep its subject's \
                     \"repo\"",
                    order.id
                ));
            };
            order.subject.repo = only.into();
        }
        let scopes: Option<Vec<String>> =
            short_field("scopes", document.scopes, "a list of names").map_err(not_a_plan)?;
        let now: Option<String> = short_field("now", document.now, "a time").map_err(not_a_plan)?;
        let scanned_at = now
            .as_deref()
            .map(parse_time)
            .transpose()
            .map_err(|why| usage!("{name}: \"now\": {why}"))?;
        Ok(Self {
            repos,
            scopes: Scope::parse_all(&scopes.unwrap_or_default())?,
            scanned_at,
            lines,
        })
    }

    /// The items that the plan approves, and those that `approve` names: ids, or `all` for the
    /// batch.
    pub fn orders(&self, approve: &[String]) -> Result<Vec<Order>> {
        let ids = || self.lines.iter().map(|line| line.order.id.as_str());
        if let Some(unknown) = approve
            .iter()
            .find(|id| *id != "all" && ids().all(|known| known != *id))
        {
            let hint = nearest(unknown, ids()).map_or(
                "`tidewatch scan --format json` lists the ids".to_owned(),
                |id| format!("did you mean {id}?"),
            );
            return Err(usage!("there is no item {unknown} to approve; {hint}"));
        }
        let all = approve.iter().any(|id| id == "all");
        let is_approved = |line: &&PlanItem| match line.decision {
            _ if approve.contains(&line.order.id) => true,
            Decision::Approved => true,
            Decision::Pending => all && line.batch && !line.order.action.is_decided_alone(),
            Decision::Skipped => false,
        };
        let checked =
            |PlanItem { order, .. }: &PlanItem| match order.action.flaw(&order.subject.target) {
                Some(flaw) => Err(usage!("item {}: {flaw}", order.id)),
                None => Ok(order.clone()),
            };
        self.lines.iter().filter(is_approved).map(checked).collect()
    }
}

/// Normalises an item's keys, and refuses near misses. People edit plans by hand, and an unread key
/// would silently lose their decision.
pub(super) fn with_plain_keys(item: Value) -> Result<Value, String> {
    const EDITED: [&str; 3] = ["decision", "action", "also"];
    let Value::Object(fields) = item else {
        return Ok(item);
    };
    let mut plain = serde_json::Map::new();
    for (written, value) in fields {
        let key = written.trim().to_lowercase();
        let is_near = |meant: &&str| strsim::damerau_levenshtein(&key, meant) == 1;
        if let Some(meant) = EDITED.into_iter().find(is_near) {
            return Err(format!(
                "there is no field \"{written}\"; did you mean \"{meant}\"?"
            ));
        }
        if plain.insert(key.clone(), value).is_some() {
            return Err(format!(
                "\"{key}\" is given twice, in different letter case; keep one"
            ));
        }
    }
    Ok(plain.into())
}

fn field<'a, T: Deserialize<'a>>(name: &str, value: &'a Value) -> Result<T, String> {
    match value {
        Value::Null => Err(format!("\"{name}\" is missing")),
        value => T::deserialize(value).map_err(|error| format!("\"{name}\": {error}")),
    }
}

/// Trims and lower-cases a string, because people edit these words by hand.
fn in_lower_case(value: &Value) -> Value {
    value
        .as_str()
        .map_or_else(|| value.clone(), |word| word.trim().to_lowercase().into())
}

/// An item's `action` with its `also`.
pub(super) fn read_actions(item: &Value) -> Result<Action, String> {
    let read_action = |name: &str, written: &Value| {
        let mut action = written.clone();
        for word in ["type", "reason", "method"] {
            if let Some(value) = action.get_mut(word) {
                *value = in_lower_case(value);
            }
        }
        match action["due"].as_str() {
            Some(due) if due.parse::<jiff::civil::Date>().is_err() => {
                Err(format!("\"due\" is {due}; write it as YYYY-MM-DD"))
            }
            _ => field::<Action>(name, &action),
        }
    };
    let also = match &item["also"] {
        Value::Null => &[][..],
        Value::Array(more) => more,
        _ => return Err("\"also\" must be a list of actions".to_owned()),
    };
    let mut actions = vec![read_action("action", &item["action"])];
    actions.extend(also.iter().map(|more| read_action("also", more)));
    Ok(Action::all_of(
        actions.into_iter().collect::<Result<Vec<_>, _>>()?,
    ))
}

fn read_line(item: &Value) -> Result<PlanItem, String> {
    let order = Order {
        id: field("id", &item["id"])?,
        subject: field("subject", &item["subject"])?,
        action: read_actions(item)?,
        basis: field("basis", &item["basis"])?,
        was_batched: item["batch"] == true,
        cites_commit: item["details"]["addressed"] == true,
        offered: Offered::deserialize(json!({
            "kind": item["kind"], "confidence": item["confidence"], "summary": item["recommended"],
            "step": item["details"]["step"], "text": item["recommended_text"],
            "source": item["source"].as_str().unwrap_or_default(),
        }))
        .ok(),
    };
    if !order.basis.is_well_formed() {
        return Err(
            "\"basis\" is not what a scan wrote; leave it as it was, or scan again".to_owned(),
        );
    }
    let decision = item
        .get("decision")
        .map(|word| field("decision", &in_lower_case(word)))
        .transpose()?;
    Ok(PlanItem {
        order,
        decision: decision.unwrap_or_default(),
        batch: item["batch"] == true,
    })
}
