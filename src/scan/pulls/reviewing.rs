//! Chooses whom to ask for a review, and spreads the requests so that no one gets a whole batch.

use std::collections::HashMap;

use jiff::Timestamp;
use rayon::prelude::*;

use super::{OpenPull, PATIENCE_DAYS};
use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, Finding, NextStep, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::status::{Vote, VoteKind, VotedCommit};
use crate::domain::ticket::{EventKind, Pull, Ticket, is_team, same_login};
use crate::learn::{Reviewers, Submission, Suggestion};
use crate::status::Statuses;
use crate::text::{count, elapsed_days};

const SUGGESTED: usize = 3;
/// This many reviewers are ranked, so that three remain once those already involved are left out.
const RANKED: usize = 10;
/// One scan proposes at most this many new requests to one person.
const MOST_AT_ONCE: usize = 5;

/// The reviewers, and how many requests each of them has.
pub(super) struct Roster<'a> {
    reviewers: Reviewers<'a>,
    snapshot: &'a Snapshot,
    /// The suggested reviewers of each pull request, best first.
    ranked: HashMap<u64, Vec<Suggestion>>,
    /// The number of open requests to each person. Here and in `planned`, names are in lower case.
    open_requests: HashMap<String, usize>,
    planned: HashMap<String, usize>,
}

impl<'a> Roster<'a> {
    pub fn of(statuses: &Statuses<'a>) -> Self {
        let snapshot = statuses.snapshot;
        let mut open_requests = HashMap::new();
        for name in snapshot.pulls().flat_map(|(_, pull)| &pull.requested) {
            *open_requests.entry(name.to_lowercase()).or_default() += 1;
        }
        let reviewers = Reviewers::of(snapshot);
        let rank = |(ticket, pull): (&Ticket, &Pull)| {
            (
                ticket.number,
                reviewers.suggest(Submission::of(ticket, pull), snapshot.now, RANKED),
            )
        };
        Self {
            ranked: Vec::from_iter(snapshot.pulls())
                .into_par_iter()
                .map(rank)
                .collect(),
            reviewers,
            snapshot,
            open_requests,
            planned: HashMap::new(),
        }
    }

    pub fn suggestions(&self, open: OpenPull) -> &[Suggestion] {
        let ranked = &self.ranked[&open.ticket.number];
        &ranked[..ranked.len().min(SUGGESTED)]
    }

    pub fn describe(&self, login: &str, open: OpenPull) -> String {
        let reason = self
            .reviewers
            .reason(login, Submission::of(open.ticket, open.pull));
        format!(
            "{login}: {reason}; {}",
            count(number_for(&self.open_requests, login), "open request")
        )
    }

    /// Whether a review can be requested from this person or team. GitHub must have confirmed that
    /// a person can be asked, or the request could be refused.
    fn may_request(&self, name: &str) -> bool {
        let is_viewer = self
            .snapshot
            .repository
            .as_ref()
            .is_some_and(|it| it.is_viewer(name));
        !is_viewer && (is_team(name) || self.snapshot.requestable.includes(name) == Some(true))
    }

    fn plan(&mut self, name: &str) {
        *self.planned.entry(name.to_lowercase()).or_default() += 1;
    }

    /// Picks the best reviewer who is not yet involved. The more requests someone has, the lower
    /// they score.
    fn pick(&mut self, open: OpenPull) -> Option<String> {
        let is_on_it = |name: &str| {
            let voters = open.status.votes.iter().map(|it| &it.by);
            open.status
                .looking
                .iter()
                .chain(voters)
                .any(|it| same_login(it, name))
                || open.was_requested_after(name, open.status.pushed_at)
        };
        let worth = |it: &Suggestion| {
            let load =
                number_for(&self.open_requests, &it.login) + number_for(&self.planned, &it.login);
            it.score / (1.0 + load as f64 / 2.0)
        };
        let fresh = self.ranked[&open.ticket.number]
            .iter()
            .filter(|it| !is_on_it(&it.login) && self.may_request(&it.login));
        let free = fresh
            .take(SUGGESTED)
            .filter(|it| number_for(&self.planned, &it.login) < MOST_AT_ONCE);
        let best = free
            .min_by(|a, b| worth(b).total_cmp(&worth(a)))?
            .login
            .clone();
        self.plan(&best);
        Some(best)
    }
}

fn number_for(counts: &HashMap<String, usize>, name: &str) -> usize {
    counts.get(&name.to_lowercase()).copied().unwrap_or(0)
}

impl OpenPull<'_> {
    fn was_requested_after(self, name: &str, then: Timestamp) -> bool {
        self.ticket.events.iter().any(|event| {
            event.at > then
                && matches!(&event.kind,
                EventKind::ReviewRequested(Some(login)) if same_login(login, name))
        })
    }

    fn waited(self) -> String {
        elapsed_days(self.snapshot.days_since(self.status.turn_since))
    }

    fn with_new_reviewer(self, finding: Finding, urgency: Urgency, roster: &mut Roster) -> Finding {
        let Some(reviewer) = roster.pick(self) else {
            let why = if roster.suggestions(self).is_empty() {
                "Neither history nor CODEOWNERS suggests a reviewer"
            } else {
                "Those who are suggested are on it already, or have their share of requests"
            };
            return finding.evidence([Evidence::new(why)]);
        };
        let finding = finding
            .evidence([Evidence::new(roster.describe(&reviewer, self))])
            .confidence(Confidence::Medium);
        self.prefill(
            finding,
            NextStep::RequestReview,
            Action::request_review(vec![reviewer]),
            urgency,
        )
    }

    pub(super) fn needs_reviewer(self, roster: &mut Roster) -> Finding {
        let reason = match self.status.approvals().next() {
            Some(vote) if vote.is_maintainers => format!(
                "No one else has been asked; it has waited {}.",
                self.waited()
            ),
            Some(vote) => format!(
                "{} approved it, but no maintainer has; it has waited {}.",
                vote.by,
                self.waited()
            ),
            None => format!(
                "No one has been asked to review it; it has waited {}.",
                self.waited()
            ),
        };
        let finding = self.finding(reason).flag("needs a reviewer", Urgency::Low);
        self.with_new_reviewer(finding, Urgency::Medium, roster)
    }

    pub(super) fn in_review(self, roster: &mut Roster) -> Finding {
        // Teams are left unnamed, because not every token may see a team's name.
        let people = Vec::from_iter(
            self.status
                .looking
                .iter()
                .map(String::as_str)
                .filter(|it| !is_team(it)),
        );
        let who = match people[..] {
            [] => "a team".to_owned(),
            [first, second, _, _, ..] => {
                format!("{first}, {second} and {} others", people.len() - 2)
            }
            _ => people.join(", "),
        };
        let finding = self.finding(format!("It has waited {} for {who}.", self.waited()));
        let requests = self
            .ticket
            .events
            .iter()
            .filter(|it| matches!(it.kind, EventKind::ReviewRequested(_)));
        let asked_at = requests.map(|it| it.at).max();
        let is_late = |at: Timestamp| {
            at.duration_since(self.status.pushed_at).as_hours() >= 24 * PATIENCE_DAYS
        };
        let has_one_more = self.status.looking.len() > 1 && asked_at.is_some_and(is_late);
        let quiet_days = self
            .snapshot
            .days_since(self.status.active_at.max(asked_at.unwrap_or_default()));
        if quiet_days < PATIENCE_DAYS
            || has_one_more
            || self.status.call.is_some()
            || self.status.is_held()
        {
            return finding;
        }
        if let Some(remark) = &self.status.reservation {
            let reason = format!(
                "It has been quiet since a remark of {}, which may be for its author to answer.",
                remark.by
            );
            return self
                .finding(reason)
                .evidence([remark.evidence.clone()])
                .flag("stalled: whose move?", Urgency::Low);
        }
        self.with_new_reviewer(finding, Urgency::Low, roster)
    }

    pub(super) fn needs_rereview(self, roster: &mut Roster) -> Finding {
        let outdated: Vec<&Vote> = self
            .status
            .votes
            .iter()
            .filter(|it| it.kind == VoteKind::Objection || it.is_stale_approval())
            .collect();
        let names = Vec::from_iter(outdated.iter().map(|it| it.by.as_str())).join(", ");
        if outdated
            .iter()
            .all(|it| it.is_stale_approval() && it.on == VotedCommit::Unknown)
        {
            let reason = format!(
                "{names} approved without naming a commit, and nothing shows that this head was \
                 there by then."
            );
            return self
                .finding(reason)
                .flag("approved; which commit?", Urgency::Medium);
        }
        let what = if outdated.iter().all(|it| it.is_current()) {
            "An answer"
        } else {
            "A push"
        };
        let repository = self.snapshot.repository.as_ref();
        let finding = self.finding(if repository.is_some_and(|it| it.is_viewer(&names)) {
            format!("{what} came after your verdict.")
        } else {
            format!("{what} came after the verdict of {names}.")
        });
        let is_asked = |vote: &Vote| {
            self.pull.has_requested(&vote.by)
                || self.was_requested_after(&vote.by, vote.at.max(self.status.pushed_at))
        };
        let is_within_reach = |vote: &Vote| {
            roster.may_request(&vote.by)
                && roster.reviewers.can_be_asked(&vote.by, self.snapshot.now)
        };
        let to_ask = outdated
            .iter()
            .filter(|it| !is_asked(it) && is_within_reach(it));
        let to_ask: Vec<String> = to_ask.map(|it| it.by.clone()).collect();
        if !to_ask.is_empty() {
            to_ask.iter().for_each(|name| roster.plan(name));
            return self.prefill(
                finding,
                NextStep::RequestAgain,
                Action::request_review(to_ask),
                Urgency::Medium,
            );
        }
        if self.status.call.is_some()
            || !self.pull.requested.is_empty()
            || outdated.iter().any(|it| is_asked(it))
        {
            return finding.flag("asked again", Urgency::None);
        }
        let finding = self.finding(format!(
            "{what} came after the verdict of {names}, who cannot \
            be asked again or has long been gone."
        ));
        self.with_new_reviewer(
            finding.flag("needs a reviewer", Urgency::Low),
            Urgency::Medium,
            roster,
        )
    }
}
