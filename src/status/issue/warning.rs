//! Finds the warning that a silent issue will be closed, whether it came from tidewatch, a
//! maintainer or a stale bot.

use jiff::SignedDuration;

use super::Talk;
use crate::domain::markers;
use crate::domain::settings::StaleTerms;
use crate::domain::status::Warning;
use crate::domain::ticket::{Comment, EventKind, same_name};
use crate::prose::{Prose, Topic};

/// A label and a comment this close in time are one warning.
const TOGETHER: SignedDuration = SignedDuration::from_mins(10);

impl Talk<'_> {
    pub(super) fn warning(&self, stale_label: Option<&str>, terms: &StaleTerms) -> Option<Warning> {
        let issue = self.issue;
        let is_warning = |comment: &&Comment| {
            if comment.by_product() && comment.carries(markers::NUDGE) {
                return true;
            }
            // A bot's comment must speak of inactivity, because a greeting may announce a close on
            // any issue. The bot must be an app, because anyone can give an account a bot's name.
            let prose = Prose::of(&comment.body);
            let is_stale_bots = comment.author.is_app && prose.touches_on(Topic::Inactivity);
            let may_warn = is_stale_bots || self.statuses.maintainers.include(&comment.author);
            may_warn && !comment.is_hidden && prose.announces_a_close()
        };
        let in_words = issue
            .comments
            .iter()
            .rfind(is_warning)
            .map(|comment| Warning {
                at: comment.created_at,
                url: Some(issue.url_of(comment)),
                is_from_maintainer: !comment.author.is_bot() || comment.by_product(),
            });
        let Some(label) = stale_label else {
            let is_lifting = |kind: &EventKind| {
                matches!(kind,
                EventKind::Unlabeled(name) if terms.issues.is_stale_label(name))
            };
            let lifted_at = issue
                .events
                .iter()
                .rfind(|it| is_lifting(&it.kind))
                .map(|it| it.at);
            // Removing the stale label takes the warning back, unless someone has replied since the
            // warning, as that reply still needs an answer.
            return in_words.filter(|it| {
                Some(it.at) > lifted_at
                    || self.said.last().is_some_and(|last| last.created_at > it.at)
            });
        };
        let labelling = issue
            .events
            .iter()
            .rfind(|it| matches!(&it.kind, EventKind::Labeled(name) if same_name(name, label)));
        let bots_comment = issue.comments.iter().rfind(|it| it.author.is_bot());
        let labelled_at = labelling
            .map(|it| it.at)
            .or(in_words.as_ref().map(|it| it.at))
            .or(bots_comment.map(|it| it.created_at))
            .unwrap_or(issue.updated_at);
        let is_labelled_by_hand = match labelling {
            Some(event) => !event.actor.is_bot(),
            None => terms
                .rule
                .is_some_and(|rule| rule.closes_marked_after().is_some()),
        };
        Some(match in_words {
            Some(warning) if warning.at + TOGETHER >= labelled_at => Warning {
                at: warning.at.max(labelled_at),
                ..warning
            },
            _ => Warning {
                at: labelled_at,
                url: None,
                is_from_maintainer: is_labelled_by_hand,
            },
        })
    }
}
