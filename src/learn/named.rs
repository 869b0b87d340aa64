//! Areas that an issue names outright, in its title or in a short answer of its form.

use std::collections::BTreeMap;

use super::Roles;
use super::conventions::sections;
use super::roles::{parts, plain};
use crate::domain::item::Confidence;
use crate::domain::snapshot::{Snapshot, Tally};
use crate::domain::ticket::Ticket;

/// An answer that is longer than this is ignored, as it is free text in which any word may come up.
const LONGEST_ANSWER: usize = 40;
/// Fewer cases than this neither confirm nor refute that a name means its label.
const LEAST_CASES: usize = 5;
/// Only this many of the newest issues with an area are read.
const MOST_ISSUES: usize = 2000;

pub struct NamedAreas {
    /// Maps an area's name, padded with spaces, to its label and to how often issues that used the
    /// name had that label.
    by_name: BTreeMap<String, (String, Tally)>,
}

fn naming_text(issue: &Ticket) -> String {
    let answers = sections(&issue.body)
        .map(|(_, answer)| answer)
        .filter(|it| it.len() <= LONGEST_ANSWER);
    let texts = [issue.title.as_str()].into_iter().chain(answers);
    texts
        .map(|text| format!(" {} |", plain(&text.to_lowercase())))
        .collect()
}

impl NamedAreas {
    pub fn of(snapshot: &Snapshot, roles: &Roles) -> Self {
        let names = roles
            .areas()
            .map(|label| (parts(label).1, label))
            .filter(|(name, _)| name.len() >= 2);
        let mut by_name: BTreeMap<_, _> = names
            .map(|(name, label)| (format!(" {name} "), (label.clone(), Tally::default())))
            .collect();
        let triaged = snapshot
            .issues()
            .rev()
            .filter(|it| !it.labels.is_empty() && !roles.was_labelled_by_guess(it));
        for issue in triaged
            .filter(|it| !roles.areas_of(it).is_empty())
            .take(MOST_ISSUES)
        {
            let text = naming_text(issue);
            for (_, (label, record)) in by_name.iter_mut().filter(|(name, _)| text.contains(*name))
            {
                record.add(issue.has_label(label));
            }
        }
        Self { by_name }
    }

    /// Returns the areas that the issue names. The confidence is low where history has too few
    /// cases, and an area is left out where its name mostly means something else.
    pub fn in_issue(&self, issue: &Ticket) -> impl Iterator<Item = (&str, Confidence)> {
        let text = if self.by_name.is_empty() {
            String::new()
        } else {
            naming_text(issue)
        };
        let named = self
            .by_name
            .iter()
            .filter(move |(name, _)| text.contains(*name));
        named.filter_map(|(_, (label, record))| {
            match record.share().filter(|_| record.of >= LEAST_CASES) {
                Some(0.8..) => Some((label.as_str(), Confidence::Medium)),
                Some(0.5..) | None => Some((label.as_str(), Confidence::Low)),
                Some(_) => None,
            }
        })
    }
}
