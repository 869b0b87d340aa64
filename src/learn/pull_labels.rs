//! A pull request's label, learned from the title, description, paths, size and author of those
//! before it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::classifier::{Classifier, LabelAxis};
use super::roles::{is_barred, is_workflow};
use super::words::{Text, words};
use super::{features, fingerprint};
use crate::domain::snapshot::{Guess, Snapshot};
use crate::domain::ticket::{PullSummary, same_name};

/// Labels are suggested only if at least this many tenths of the last hundred ended pull requests
/// have one.
const LEAST_TENTHS_LABELLED: usize = 3;

/// The labels that say what a pull request is, and not how far it has come.
pub struct PullLabels<'a>(Vec<&'a str>);

impl<'a> PullLabels<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let settings = &snapshot.settings.issues;
        let is_of_progress = crate::text::regex!(concat!(
            r"(?i)\b(lgtm|merged?|automerge|review(ed)?|cla|dco|rebase|conflicts?",
            r"|failed|failing|hold|draft|ok\W?to\W?test|size\W+(x*[sl]|m))\b",
        ));
        let defined = snapshot.repository.iter().flat_map(|it| &it.labels);
        let names = defined.map(|label| label.name.as_str()).filter(|name| {
            let is_ignored = settings.ignore_labels.iter().any(|it| same_name(it, name));
            !(is_ignored
                || settings.is_turn_label(name)
                || is_workflow(name)
                || is_barred(name, snapshot)
                || is_of_progress.is_match(name))
        });
        Self(names.collect())
    }

    pub fn among<'l>(&self, labels: &'l [String]) -> Vec<&'l str> {
        labels
            .iter()
            .map(String::as_str)
            .filter(|it| self.0.contains(it))
            .collect()
    }

    pub fn are_in_use(&self, snapshot: &Snapshot) -> bool {
        let latest = snapshot.past_pulls.values().rev().take(100);
        let labelled = latest
            .clone()
            .filter(|it| !self.among(&it.labels).is_empty());
        10 * labelled.count() >= LEAST_TENTHS_LABELLED * latest.count()
    }

    /// Trains a classifier on pull requests, which must be given oldest first.
    pub(super) fn train(&self, pulls: &[&PullSummary]) -> Option<Classifier> {
        let examples = pulls.iter().map(|&pull| (pull, self.among(&pull.labels)));
        let labelled = Vec::from_iter(examples.filter(|(_, labels)| !labels.is_empty()));
        Classifier::train(LabelAxis::Pull, &labelled, |pull| {
            features::of_pull(pull, &text_of(pull))
        })
    }
}

fn text_of(pull: &PullSummary) -> Text {
    Text::new(&pull.title, &pull.opening)
}

pub(super) fn guess(classifier: &Classifier, pull: &PullSummary) -> Option<Guess> {
    let text = text_of(pull);
    let own = words(&text.title).chain(text.lines().flat_map(|line| words(line.text)));
    classifier
        .guesses(&features::of_pull(pull, &text), own)
        .into_iter()
        .next()
}

/// What was learned, kept until a label is given or a pull request ends.
#[derive(Default, Serialize, Deserialize)]
pub struct PullLabelMemory {
    classifier: Option<Classifier>,
    /// A fingerprint of the examples and labels that the classifier was trained on.
    examples: u64,
    /// A fingerprint of the pull requests for which guesses were last made.
    unlabelled: u64,
}

impl PullLabelMemory {
    /// Returns guesses for the open pull requests that have no such label, or `None` if nothing has
    /// changed.
    pub fn update(&mut self, snapshot: &Snapshot) -> Option<BTreeMap<u64, Guess>> {
        let labels = PullLabels::of(snapshot);
        let open = snapshot.pulls().map(|(ticket, pull)| PullSummary {
            reviewed: Vec::new(),
            commenters: Default::default(),
            ..PullSummary::of(ticket, pull)
        });
        let (unlabelled, labelled): (Vec<_>, Vec<_>) =
            open.partition(|it| labels.among(&it.labels).is_empty());
        let ended = snapshot
            .past_pulls
            .values()
            .filter(|it| snapshot.ticket(it.number).is_none_or(|it| !it.is_open()));
        let mut examples: Vec<&PullSummary> = ended.chain(&labelled).collect();
        examples.retain(|it| !snapshot.labelled_by_guess.contains(&it.number));
        examples.sort_by_key(|it| it.number);

        let marks = (
            fingerprint((&examples, &labels.0)),
            fingerprint(&unlabelled),
        );
        if marks == (self.examples, self.unlabelled) {
            return None;
        }
        if marks.0 != self.examples {
            self.classifier = labels.train(&examples);
        }
        (self.examples, self.unlabelled) = marks;
        let guesses = unlabelled
            .iter()
            .filter_map(|pull| Some((pull.number, guess(self.classifier.as_ref()?, pull)?)));
        Some(guesses.collect())
    }
}
