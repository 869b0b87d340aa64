//! Closing a pull request whose changes are on its base already, or that is stale.

use super::OpenPull;
use crate::domain::action::Action;
use crate::domain::item::{Case, Evidence, Finding, NextStep, Urgency};
use crate::domain::ticket::CloseReason;
use crate::scan::stale::marked_by_hand;
use crate::status::idleness::Idleness;
use crate::text::code;

impl OpenPull<'_> {
    pub(super) fn superseded(self) -> Finding {
        let base = &self.pull.base;
        let comment = format!(
            "Closing this pull request, as its changes are already on {}. Thank you for the work.",
            code(base)
        );
        let finding = self
            .finding(format!("Its changes are already on {base}."))
            .evidence([Evidence::new(format!(
                "Identical there: {}",
                self.pull.paths.join(", ")
            ))])
            .case(Case::SupersededPr)
            .batch(self.snapshot.settings.closes_stale());
        self.prefill(
            finding,
            NextStep::Close,
            Action::close(comment, CloseReason::NotPlanned),
            Urgency::Medium,
        )
    }

    /// Returns the close without a warning that `tidy.close_stale` or a workflow asks for, if due.
    pub(super) fn stale_close(self) -> Option<Finding> {
        let Self {
            ticket, snapshot, ..
        } = self;
        let by_hand = marked_by_hand(ticket, snapshot).filter(|_| self.status.is_authors_move());
        let finding = by_hand.or_else(|| self.idle_close())?;
        Some(finding.step(NextStep::CloseAsStale).case(Case::StalePr))
    }

    fn idle_close(self) -> Option<Finding> {
        let Self {
            ticket, snapshot, ..
        } = self;
        let terms = snapshot.settings.stale_terms(ticket);
        if !self.status.is_stale || !snapshot.settings.closes_stale() || terms.is_never_closed() {
            return None;
        }
        let idle = Idleness::of(ticket, terms.limit_days, snapshot);
        // The text gives a date rather than a count of days, so that a close that is approved on
        // one day still matches the recommendation on the next.
        let usual = format!(
            "Closing this pull request, as it has had no activity since {}. Thank you for the \
             work; \
             if you would like to take it up again, say so here and it can be reopened.",
            self.status.active_at.strftime("%F")
        );
        let text = terms.rule.and_then(|rule| rule.close_text.as_ref());
        let comment = text.map_or(usual, |text| text.fill(ticket, snapshot));
        let finding = self
            .finding(format!(
                "No one has touched it for {} days; the limit is {}.",
                idle.days, terms.limit_days
            ))
            .evidence([idle.evidence])
            .recommend(
                Action::close(comment, CloseReason::NotPlanned),
                Urgency::Medium,
            );
        Some(finding.unless_in_doubt(terms.doubt))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::stalled;
    use crate::domain::action::ActionKind;
    use crate::domain::ticket::{Author, Pull, Ticket};
    use crate::status::Statuses;
    use crate::testing::{comment, days_ago, issue, person, snapshot_of};

    fn idle(days: i64) -> Ticket {
        Ticket {
            created_at: days_ago(days),
            updated_at: days_ago(0),
            pull: Some(Box::new(Pull {
                conflicts: Some(true),
                ..Pull::default()
            })),
            ..issue("Change", "")
        }
    }

    fn stale_action(ticket: Ticket, tidy: Value) -> Option<ActionKind> {
        stalled(&Statuses::of(&snapshot_of(
            [ticket],
            json!({ "tidy": tidy }),
        )))
        .into_iter()
        .find(|item| item.details.json()["type"] == "stale-pr")
        .map(|item| item.action.kind())
        .map(|kind| {
            if kind == ActionKind::Close {
                kind
            } else {
                ActionKind::Keep
            }
        })
    }

    #[test]
    fn closing_is_pre_filled_only_past_the_limit_and_by_choice() {
        assert_eq!(stale_action(idle(90), json!({})), None);
        assert_eq!(stale_action(idle(91), json!({})), Some(ActionKind::Keep));
        assert_eq!(
            stale_action(idle(91), json!({ "close_stale": true })),
            Some(ActionKind::Close)
        );
        assert_eq!(
            stale_action(
                Ticket {
                    locked: true,
                    ..idle(91)
                },
                json!({ "close_stale": true })
            ),
            Some(ActionKind::Keep)
        );
        assert_eq!(
            stale_action(
                Ticket {
                    labels: vec!["do not merge".to_owned()],
                    ..idle(91)
                },
                json!({ "exempt_labels": ["Do Not Merge"] })
            ),
            None
        );
        assert_eq!(
            stale_action(
                Ticket {
                    assignees: vec!["x".to_owned()],
                    ..idle(91)
                },
                json!({ "exempt_assignees": ["*"] })
            ),
            None
        );
    }

    #[test]
    fn only_people_count_as_activity() {
        let after = |author: Author, body: &str| {
            stale_action(
                Ticket {
                    comments: vec![comment(author, body, 1)],
                    ..idle(200)
                },
                json!({}),
            )
            .is_some()
        };
        assert!(after(
            Author {
                is_app: true,
                ..person("stale", "NONE")
            },
            "Still there?"
        ));
        assert!(!after(
            person("me", "OWNER"),
            "Ping\n\n<!-- tidewatch:step x -->"
        ));
        assert!(!after(
            person("x", "NONE"),
            "Ping\n\n<!-- tidewatch:step x -->"
        ));
    }
}
