//! A type for every issue without one, and an area where history supports a guess.

use rustc_hash::FxHashMap;

use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, Facts, Finding, Kind, Urgency};
use crate::domain::snapshot::{Guess, Snapshot, Tally};
use crate::domain::ticket::{EventKind, Ticket, same_name};
use crate::learn::{Family, NamedAreas, Roles, by_convention};
use crate::status::Wanted;

const MOST_AREAS: usize = 3;

fn was_taken_off(issue: &Ticket, label: &str) -> bool {
    issue
        .events
        .iter()
        .any(|event| matches!(&event.kind, EventKind::Unlabeled(name) if same_name(name, label)))
}

pub struct Labeller<'a> {
    snapshot: &'a Snapshot,
    roles: Roles,
    named: NamedAreas,
    /// The family of each label, worked out once because a label may be on thousands of issues.
    families: FxHashMap<&'a str, Option<Family>>,
    /// The commonest type, which is the best guess when there is nothing else to go by.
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
        let labels = snapshot.repository.iter().flat_map(|it| &it.labels);
        Self {
            snapshot,
            families: labels
                .map(|it| (it.name.as_str(), Family::of_label(&it.name)))
                .collect(),
            named: NamedAreas::of(snapshot, &roles),
            roles,
            commonest,
        }
    }

    pub fn kind(&self, issue: &Ticket, wanted: &Wanted) -> Option<Finding> {
        if self.roles.has_type(issue) || issue.labels.iter().any(|it| Family::marks_a_bug(it)) {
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
                (None, _) if !wanted.is_in_full(issue) => return None,
                (None, Some(guess)) => row(
                    &guess.label,
                    &format!(
                        "The best guess is {}, but guesses this unsure are too often wrong here.",
                        guess.label
                    ),
                )
                .flag("type unclear", Urgency::None),
                (None, None) => row(commonest, "Too few issues have a type to learn from.")
                    .flag("no type", Urgency::None),
            },
        )
    }

    /// Returns the issue's family by its type or labels. A guess is never used, because a warning
    /// or a close depends on the answer.
    pub fn family(&self, issue: &Ticket) -> Option<Family> {
        let marks = || issue.issue_type.iter().chain(&issue.labels);
        let given = marks().find_map(|name| {
            let known = self.families.get(name.as_str()).copied();
            known.unwrap_or_else(|| Family::of_label(name))
        });
        let by_bug_label = || {
            marks()
                .any(|it| Family::marks_a_bug(it))
                .then_some(Family::Bug)
        };
        given.or_else(by_bug_label)
    }

    /// Proposes up to three areas for an issue that has none, from those that history supports and
    /// those that the issue names outright.
    pub fn areas(&self, issue: &Ticket) -> Option<Finding> {
        if !self.roles.areas_of(issue).is_empty() {
            return None;
        }
        let repository = self.snapshot.repository.as_ref()?;
        let (sure, unsure): (Vec<&Guess>, Vec<&Guess>) = self
            .snapshot
            .insight(issue.number)
            .into_iter()
            .flat_map(|it| &it.areas)
            .filter(|it| repository.label(&it.label).is_some())
            .partition(|it| it.standing.is_some_and(|(own, _)| own > Confidence::Low));
        self.sure_areas(issue, sure).or_else(|| {
            let guess = unsure.first()?;
            self.learned(Kind::Labels, issue, guess, Action::add_label(&guess.label))
        })
    }

    fn sure_areas(&self, issue: &Ticket, learned: Vec<&Guess>) -> Option<Finding> {
        let mut learned = learned.into_iter();
        let named: Vec<(&str, Confidence)> = self
            .named
            .in_issue(issue)
            .filter(|(it, _)| !was_taken_off(issue, it))
            .collect();
        let best = learned.next();
        let best_confidence = best.and_then(|it| Some(it.standing?.0));
        let surest = named
            .iter()
            .map(|(_, confidence)| *confidence)
            .max()
            .max(best_confidence)?;
        // If any guess is sure enough for a batch, those that are not are left out.
        let least = surest.min(Confidence::Medium);
        let by_history = best
            .into_iter()
            .chain(learned)
            .filter(|it| !was_taken_off(issue, &it.label));
        let mut all: Vec<(&str, Confidence)> = by_history
            .filter_map(|it| Some((it.label.as_str(), it.standing?.0)))
            .collect();
        let is_led_by_history = best_confidence >= Some(least);
        for &(name, confidence) in &named {
            if all
                .iter()
                .all(|(other, own)| *other != name || *own < least)
            {
                all.push((name, confidence));
            }
        }
        all.retain(|(_, confidence)| *confidence >= least);
        all.truncate(MOST_AREAS);
        let action = Action::Label {
            add: all.iter().map(|(name, _)| (*name).to_owned()).collect(),
            remove: Vec::new(),
        };
        let confidence = all.iter().map(|(_, it)| *it).min().unwrap_or(least);
        let namings = named
            .iter()
            .filter(|(name, _)| all.iter().any(|(it, _)| it == name));
        let finding = match best.filter(|_| is_led_by_history) {
            Some(guess) => self.learned(Kind::Labels, issue, guess, action)?,
            None => {
                let label = all.first()?.0.to_owned();
                Finding::on_ticket(Kind::Labels, issue, format!("It names {label} outright."))
                    .facts(Facts::Label { label })
                    .batch(self.is_safe(&action))
                    .propose(action, Urgency::Low)
            }
        };
        let evidence =
            namings.map(|(name, _)| Evidence::new(format!("Its title or form names {name}")));
        Some(finding.evidence(evidence).confidence(confidence))
    }

    fn is_safe(&self, action: &Action) -> bool {
        action
            .given_labels()
            .all(|name| self.roles.is_safe(name, self.snapshot))
    }

    fn learned(
        &self,
        kind: Kind,
        issue: &Ticket,
        guess: &Guess,
        action: Action,
    ) -> Option<Finding> {
        let (confidence, Tally { hits, of }) = guess.standing?;
        let was_refused = was_taken_off(issue, &guess.label);
        let record = match of {
            0 => "No guess on held-back history was this unsure.".to_owned(),
            _ => {
                format!("Of {of} such guesses on past issues, {hits} were right.")
            }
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
                let other = self.snapshot.ticket(similar.number())?;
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
            // An unsure area is not pre-filled, because there are many areas and unsure guesses
            // drift to the commonest.
            Confidence::Low if kind == Kind::Labels => {
                finding.flag(&format!("perhaps {}", guess.label), Urgency::None)
            }
            Confidence::Low => finding.propose(action, Urgency::Low),
            _ => finding.batch(self.is_safe(&action)).propose(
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
