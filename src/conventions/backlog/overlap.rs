//! Records that repeat another, and so are best absorbed into it.

use std::collections::HashMap;

use super::Backlog;
use crate::conventions::records::{Record, Stage, body};
use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, Finding, Kind, Urgency};
use crate::domain::snapshot::{Opinion, Snapshot};
use crate::learn::overlap::{self, Alike};
use crate::text::{code, digest};

/// An older open record that is like a given one.
pub(super) struct Neighbour {
    id: u64,
    title: String,
    likeness: Alike,
    /// The question to ask a model about the pair. It is `None` without a model, or if either
    /// record is an outsider's, whose words are not sent.
    question: Option<OverlapQuestion>,
}

/// Two records for a model to compare.
#[derive(Clone)]
pub struct OverlapQuestion {
    pub key: String,
    pub input: String,
}

impl OverlapQuestion {
    pub fn new(newer: &Record, older: &Record) -> Self {
        // Each body is cut separately, so that it gets its share of the prompt however long the
        // other is.
        let start = |record: &Record| {
            crate::text::redacted(&record.body)
                .chars()
                .take(3000)
                .collect::<String>()
        };
        let input = format!(
            "# First\n{}\n\n{}\n\n# Second\n{}\n\n{}",
            older.title,
            start(older),
            newer.title,
            start(newer)
        );
        Self {
            key: digest(["overlap", &input]),
            input,
        }
    }
}

/// Maps each record to the older ones like it. The map is empty without the taxonomy, because only
/// there is Absorb pre-filled.
pub(super) fn neighbours(records: &[Record], snapshot: &Snapshot) -> HashMap<u64, Vec<Neighbour>> {
    if !snapshot.settings.uses_taxonomy() {
        return HashMap::new();
    }
    let mut oldest_first: Vec<&Record> = records.iter().collect();
    oldest_first.sort_by_key(|record| record.id);
    let texts: Vec<(&str, &str)> = oldest_first
        .iter()
        .map(|record| (&*record.title, &*record.body))
        .collect();
    let has_model = snapshot.settings.judge.is_on();
    let neighbour = |record: &Record, likeness: Alike| {
        let older = oldest_first[likeness.position];
        let may_ask = has_model && record.is_trusted(snapshot) && older.is_trusted(snapshot);
        Neighbour {
            id: older.id,
            title: older.title.to_string(),
            likeness,
            question: may_ask.then(|| OverlapQuestion::new(record, older)),
        }
    };
    let found = oldest_first.iter().zip(overlap::alike(&texts));
    found
        .map(|(record, alike)| {
            let older = alike.into_iter().map(|it| neighbour(record, it));
            (record.id, older.collect())
        })
        .collect()
}

/// Returns when each issue last absorbed another, going by the comments with which tidewatch closed
/// the absorbed issues.
pub(super) fn absorbed_at(snapshot: &Snapshot) -> HashMap<u64, jiff::Timestamp> {
    let closed = snapshot.issues().filter(|issue| !issue.is_open());
    let mut latest = HashMap::new();
    for comment in closed.flat_map(|issue| &issue.comments) {
        let rest = comment
            .body
            .strip_prefix("Absorbed into #")
            .filter(|_| comment.by_product());
        if let Some(target) = rest.and_then(|it| it.split('.').next()?.parse().ok()) {
            let at = latest.entry(target).or_insert(comment.created_at);
            *at = comment.created_at.max(*at);
        }
    }
    latest
}

/// Returns a question for a model on each pair of records that are alike, and that the rules cannot
/// settle.
pub fn overlap_questions(snapshot: &Snapshot) -> Vec<OverlapQuestion> {
    let records = Record::all_open(snapshot);
    let neighbours = neighbours(&records, snapshot);
    records
        .iter()
        .filter(|record| record.facets.stage() == Stage::Backlog)
        .filter_map(|record| neighbours.get(&record.id))
        .filter(|older| !older.iter().any(|it| it.likeness.holds_nearly_all))
        .flatten()
        .filter_map(|it| it.question.clone())
        .collect()
}

impl Backlog<'_> {
    pub(super) fn absorption(&self, record: &Record) -> Option<Finding> {
        let row = |into: u64, evidence: Evidence| {
            let reason = format!("It overlaps with {into}, which is open.");
            self.finding(Kind::Backlog, record, reason)
                .evidence([evidence])
                .propose(Action::absorb(into), Urgency::Medium)
        };
        if let Some((into, evidence)) = self.known_original(record) {
            return Some(row(into, evidence));
        }
        // A record that another waits for is not absorbed, as the other would be left waiting for
        // nothing.
        if self.dependants.contains_key(&record.id) {
            return None;
        }
        // Records that are split from one another, or that wait for one another, share text on
        // purpose.
        let kin = [
            record.blockers(),
            Vec::from_iter(record.facets.parent()),
            vec![record.id],
        ]
        .concat();
        let mut older = self
            .neighbours
            .get(&record.id)?
            .iter()
            .filter(|it| !kin.contains(&it.id));
        if let Some(other) = older.clone().find(|it| it.likeness.holds_nearly_all) {
            let text = format!("It shares nearly all its text with {}", code(&other.title));
            // One word of a title, such as a platform, may be all that tells two apart.
            let confidence = if other.likeness.has_same_title {
                Confidence::High
            } else {
                Confidence::Medium
            };
            return Some(row(other.id, Evidence::new(text)).confidence(confidence));
        }
        older.find_map(|other| {
            let opinions = &self.snapshot.opinions.by_key;
            let Opinion::Overlap(Some(why)) = opinions.get(&other.question.as_ref()?.key)? else {
                return None;
            };
            let text = format!(
                "A model finds the same work in {}: {why}",
                code(&other.title)
            );
            let finding = row(other.id, Evidence::new(text));
            Some(finding.confidence(Confidence::Medium).by_model(true))
        })
    }

    /// The open record that this one repeats, by a maintainer's word or by its fingerprint.
    fn known_original(&self, record: &Record) -> Option<(u64, Evidence)> {
        let statement = record
            .issue
            .and_then(|issue| self.statuses.issue(issue).duplicate_of.clone());
        let said = statement.map(|statement| {
            let text = format!(
                "{} says it is a duplicate of #{}",
                statement.remark.by, statement.number
            );
            (
                statement.number,
                Evidence {
                    text,
                    url: statement.remark.evidence.url,
                },
            )
        });
        let shared = || {
            let fingerprint = body::fingerprint(&record.body)?;
            Some((
                *self.by_fingerprint.get(&fingerprint)?,
                Evidence::new(format!("Both have the fingerprint {fingerprint}")),
            ))
        };
        said.into_iter()
            .chain(shared())
            .find(|(of, _)| *of != record.id && self.open.contains(of))
    }
}
