//! A type for every issue without one, and an area where history supports a guess.

use crate::learn::{Roles, by_convention};
use crate::model::{
    Action, Confidence, EventKind, Evidence, Facts, Finding, Guess, Kind, Snapshot, Tally, Ticket,
    Urgency, same_name,
};

pub struct Labeller<'a> {
    snapshot: &'a Snapshot,
    roles: Roles,
    /// The best guess where nothing else speaks.
    commonest: Option<String>,
}

impl<'a> Labeller<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let roles = Roles::of(snapshot);
        let given: Vec<&str> = snapshot
            .issues()
            .flat_map(|issue| roles.kinds_of(issue))
            .collect();
        let commonest = roles
            .kinds
            .iter()
            .rev()
            .max_by_key(|kind| given.iter().filter(|name| *name == kind).count())
            .cloned();
        Self {
            snapshot,
            roles,
            commonest,
        }
    }

    pub fn kind(&self, issue: &Ticket) -> Option<Finding> {
        if self.roles.has_type(issue) {
            return None;
        }
        let commonest = self.commonest.as_ref()?;
        let action = |name: &str| {
            if self.roles.native {
                Action::SetType {
                    name: name.to_owned(),
                }
            } else {
                Action::add_label(name)
            }
        };
        let learned = self
            .snapshot
            .insight(issue.number)
            .and_then(|insight| insight.kind.as_ref());
        let learned = learned.filter(|guess| self.roles.kinds.contains(&guess.label));
        if let Some(finding) =
            learned.and_then(|guess| self.learned(Kind::Type, issue, guess, action(&guess.label)))
        {
            return Some(finding);
        }
        let row = |label: &str, reason: &str| {
            Finding::on_ticket(Kind::Type, issue, reason)
                .facts(Facts::Label {
                    label: label.to_owned(),
                })
                .confidence(Confidence::Low)
        };
        Some(
            match (
                by_convention(issue, &self.roles, &self.snapshot.templates),
                learned,
            ) {
                (Some((label, why)), _) => row(
                    label,
                    &format!("By convention it is {label}; history does not confirm that."),
                )
                .evidence([Evidence::new(why)])
                .propose(action(label), Urgency::Low),
                (None, Some(guess)) => row(
                    &guess.label,
                    &format!(
                        "The best guess is {}, but guesses this unsure are too often wrong here.",
                        guess.label
                    ),
                )
                .flag("type unclear", Urgency::Info),
                (None, None) => row(commonest, "Too few issues have a type to learn from.")
                    .flag("no type", Urgency::None),
            },
        )
    }

    pub fn area(&self, issue: &Ticket) -> Option<Finding> {
        let guess = self.snapshot.insight(issue.number)?.area.as_ref()?;
        if !self.roles.areas_of(issue).is_empty() {
            return None;
        }
        self.snapshot.repository.as_ref()?.label(&guess.label)?;
        self.learned(Kind::Labels, issue, guess, Action::add_label(&guess.label))
    }

    fn learned(
        &self,
        kind: Kind,
        issue: &Ticket,
        guess: &Guess,
        action: Action,
    ) -> Option<Finding> {
        let (confidence, Tally { hits, of }) = guess.standing?;
        let was_refused = issue
            .events
            .iter()
            .any(|event| matches!(&event.kind, EventKind::Unlabeled(name) if same_name(name, &guess.label)));
        let record = match of {
            0 => "No guess on held-back history was this unsure.".to_owned(),
            _ => format!("On held-back history, {hits} of {of} guesses this sure were right."),
        };
        let reason = format!("It reads like the {} issues here. {record}", guess.label);
        let words = (!guess.words.is_empty())
            .then(|| Evidence::new(format!("Telling words: {}", guess.words.join(", "))));
        let neighbours = self
            .snapshot
            .insight(issue.number)?
            .similar
            .iter()
            .filter_map(|similar| {
                let other = self.snapshot.ticket(similar.number)?;
                let labels = if kind == Kind::Type {
                    self.roles.kinds_of(other)
                } else {
                    self.roles.areas_of(other)
                };
                (!labels.is_empty()).then(|| {
                    Evidence::linked(
                        format!(
                            "Near #{} ({}): {}",
                            other.number,
                            labels.join(", "),
                            other.title
                        ),
                        &other.url,
                    )
                })
            });
        let finding = Finding::on_ticket(kind, issue, reason)
            .facts(Facts::Label {
                label: guess.label.clone(),
            })
            .confidence(confidence)
            .evidence(words)
            .evidence(neighbours.take(3));
        Some(match confidence {
            _ if was_refused => finding
                .evidence([Evidence::new(format!(
                    "Not pre-filled: someone took {} off it",
                    guess.label
                ))])
                .flag("label was removed", Urgency::None),
            Confidence::Low => finding.propose(action, Urgency::Low),
            _ => finding.recommend(
                action,
                if kind == Kind::Type {
                    Urgency::Medium
                } else {
                    Urgency::Low
                },
            ),
        })
    }
}
