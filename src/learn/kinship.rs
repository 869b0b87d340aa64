//! What two issues have in common beside their wording: time, version, area and links.

use jiff::Timestamp;

use super::words::{Key, key};
use crate::domain::ticket::Ticket;
use crate::text::regex;

/// Nearness in time counts half after this many days. It matters because a fault is mostly reported
/// again soon.
const HALF_NEAR_DAYS: f32 = 60.0;
/// Each trait that a pair shares raises its odds by this fraction.
const FOR_TIME: f32 = 0.6;
const FOR_VERSION: f32 = 0.15;
const FOR_LABEL: f32 = 0.1;
const FOR_LINK: f32 = 0.3;
/// Only this much of a body is read, as forms ask for the version near their top.
const READ_BYTES: usize = 2000;

pub struct Traits {
    number: u64,
    created_at: Timestamp,
    /// The first three version numbers that the issue names.
    versions: Vec<Key>,
    labels: Vec<Key>,
    links: Vec<u64>,
}

impl Traits {
    pub fn of(issue: &Ticket) -> Self {
        let start = &issue.body[..issue.body.floor_char_boundary(READ_BYTES)];
        let versions = [&issue.title, start]
            .into_iter()
            .flat_map(|text| regex!(r"\d+\.\d+\.\d+").find_iter(text));
        let links = regex!(r"(#|/issues/)\d+").find_iter(start);
        Self {
            number: issue.number,
            created_at: issue.created_at,
            versions: versions.take(3).map(|it| key(it.as_str())).collect(),
            labels: issue.labels.iter().map(|it| key(it)).collect(),
            links: links
                .filter_map(|it| it.as_str().rsplit(['#', '/']).next()?.parse().ok())
                .collect(),
        }
    }
}

/// Returns the likeness of two issues' wording, from 0 to 1, with its odds raised by what else they
/// share.
pub fn adjusted(likeness: f32, newer: &Traits, older: &Traits) -> f32 {
    let days = super::days_apart(newer.created_at, older.created_at);
    let overlap = |a: &[Key], b: &[Key]| a.iter().any(|it| b.contains(it));
    let is_linked = newer.links.contains(&older.number)
        || newer.links.iter().any(|it| older.links.contains(it));
    let shared = [
        (overlap(&newer.versions, &older.versions), FOR_VERSION),
        (overlap(&newer.labels, &older.labels), FOR_LABEL),
        (is_linked, FOR_LINK),
    ];
    let factor = 1.0
        + FOR_TIME / (1.0 + days / HALF_NEAR_DAYS)
        + shared.iter().filter(|it| it.0).map(|it| it.1).sum::<f32>();
    let likeness = likeness.min(1.0);
    factor * likeness / (factor * likeness + 1.0 - likeness)
}
