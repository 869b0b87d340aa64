//! A label for a pull request that has none.

use super::OpenPull;
use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, Facts, Finding, Kind, Urgency};
use crate::domain::snapshot::Tally;
use crate::domain::status::PullState;
use crate::domain::ticket::{EventKind, Permission, same_name};
use crate::learn::{PullLabels, Roles};

impl OpenPull<'_> {
    pub(super) fn label(self, labels: &PullLabels, roles: &Roles) -> Option<Finding> {
        let guess = self.snapshot.label_guesses.get(&self.ticket.number)?;
        let label = &guess.label;
        if !labels.among(&self.ticket.labels).is_empty()
            || labels.among(std::slice::from_ref(label)).is_empty()
        {
            return None;
        }
        let (confidence, reason) = match guess.standing {
            Some((confidence, Tally { hits, of: of @ 1.. })) => (
                confidence,
                format!(
                    "It looks like the {label} pull requests here. Of {of} such guesses on past \
                     ones, \
                     {hits} were right."
                ),
            ),
            _ => (
                Confidence::Low,
                format!(
                    "The best guess is {label}, but guesses this unsure are too often wrong here."
                ),
            ),
        };
        let words = (!guess.words.is_empty())
            .then(|| Evidence::new(format!("Telling words: {}", guess.words.join(", "))));
        let finding = Finding::on_ticket(Kind::Labels, self.ticket, reason)
            .facts(Facts::Label {
                label: label.clone(),
            })
            .confidence(confidence)
            .evidence(words);
        let was_taken_off = self
            .ticket
            .events
            .iter()
            .any(|it| matches!(&it.kind, EventKind::Unlabeled(name) if same_name(name, label)));
        let is_on_its_way_out = matches!(
            self.status.state,
            PullState::Superseded | PullState::Abandoned
        );
        let is_of_use = confidence > Confidence::Low && !was_taken_off && !is_on_its_way_out;
        Some(if is_of_use && self.snapshot.may(Permission::Triage) {
            finding
                .propose(Action::add_label(label), Urgency::Low)
                .batch(roles.is_safe(label, self.snapshot))
        } else {
            finding.flag(&format!("perhaps {label}"), Urgency::None)
        })
    }
}
