//! The next step of a pull request that a maintainer has approved.

use super::OpenPull;
use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, Finding, NextStep, Urgency};
use crate::domain::status::{BaseFate, Hindrance, VotedCommit};
use crate::domain::ticket::ReviewState;
use crate::domain::ticket::{EventKind, paths};

impl OpenPull<'_> {
    fn who_approved(self) -> String {
        let names = Vec::from_iter(self.status.approvals().map(|it| it.by.as_str())).join(", ");
        match self
            .status
            .approvals()
            .all(|it| it.on == VotedCommit::CarriedOver)
        {
            true => format!("The approval by {names} was carried over to this head"),
            false => format!("{names} approved this head"),
        }
    }

    pub(super) fn queued(self) -> Finding {
        self.finding(format!("It is in the merge queue of {}.", self.pull.base))
    }

    /// Why no merge is pre-filled although GitHub's rules allow one, as a clause and as a note.
    pub(super) fn reason_not_to_merge(self) -> Option<(String, String)> {
        let last_removal = self
            .ticket
            .events
            .iter()
            .rev()
            .find_map(|event| match &event.kind {
                EventKind::LeftQueue(why) => {
                    Some((event, why.as_deref().unwrap_or("no reason given")))
                }
                _ => None,
            });
        let lacks_scope = self
            .snapshot
            .repository
            .as_ref()
            .is_some_and(|it| it.lacks_workflow_scope);
        let verdicts = self
            .pull
            .reviews
            .iter()
            .filter(|it| it.author.is_bot() && it.state != ReviewState::Commented);
        let by_bot =
            std::collections::BTreeMap::from_iter(verdicts.map(|it| (it.author.name(), it.state)));
        if let Some((bot, _)) = by_bot
            .iter()
            .find(|it| *it.1 == ReviewState::ChangesRequested)
        {
            Some((
                format!("{bot} has requested changes"),
                "a bot objects".to_owned(),
            ))
        } else if let Some(bot) = self.snapshot.merging_bot() {
            Some((
                format!("merges here are made by {bot}"),
                format!("ready for {bot}"),
            ))
        } else if let Some((_, why)) =
            last_removal.filter(|(it, _)| it.at >= self.status.pushed_at && !it.actor.is_viewer)
        {
            let why = why.to_lowercase().replace('_', " ");
            Some((
                format!("it was taken out of the merge queue ({why})"),
                "out of the queue".to_owned(),
            ))
        } else if lacks_scope && self.pull.paths.iter().any(|it| paths::is_workflow(it)) {
            let why = "it changes a workflow, and the token lacks the scope for that; `gh auth \
                refresh -s workflow` adds it";
            Some((why.to_owned(), "needs the workflow scope".to_owned()))
        } else {
            None
        }
    }

    fn words_to_read(self) -> Vec<Evidence> {
        self.status
            .to_read
            .iter()
            .map(|it| it.evidence.clone())
            .collect()
    }

    pub(super) fn ready(self) -> Finding {
        let approved = self.who_approved();
        let head = self.pull.head_sha.clone();
        if let Some(obstacle) = self.status.base.obstacle() {
            let finding = self
                .finding(format!("{approved}, but {obstacle}."))
                .evidence(self.words_to_read());
            return match &self.status.base {
                BaseFate::Merged { into, .. } => {
                    let retarget = Action::Retarget { base: into.clone() };
                    self.prefill(finding, NextStep::Retarget, retarget, Urgency::High)
                }
                BaseFate::Open { parent } => {
                    finding.flag(&format!("after #{parent}"), Urgency::None)
                }
                _ => finding.flag("approved; see its base", Urgency::Medium),
            };
        }
        if let Some(first) = self.status.to_read.first() {
            return self
                .finding(format!("Read first: {}. {approved}.", first.evidence.text))
                .evidence(self.words_to_read())
                .flag("approved; read on first", Urgency::Medium);
        }
        if !self.status.approvals().any(|it| it.is_known_to_push) {
            return self
                .finding(format!(
                    "{approved}, but it is not known that they can push."
                ))
                .flag("approved; by whom?", Urgency::Medium);
        }
        if let Some((why, note)) = self.reason_not_to_merge() {
            return self
                .finding(format!("{approved}, but {why}."))
                .flag(&note, Urgency::Medium);
        }
        if let Some(behind) = self.status.hindrances.first() {
            let finding = self.finding(format!("{approved}, but {behind}."));
            if self.ticket.has_lost_its_fork() {
                return finding.flag("behind; fork deleted", Urgency::Low);
            }
            return self.prefill(
                finding,
                NextStep::UpdateBranch,
                Action::UpdateBranch { head },
                Urgency::High,
            );
        }
        let mut approvals = self.status.approvals().filter(|it| it.is_maintainers);
        let is_certain =
            approvals.any(|it| it.on == VotedCommit::Head) && self.pull.conflicts.is_some();
        let rest = match self.pull.threads.iter().filter(|it| !it.resolved).count() {
            0 if self.status.background.rivalry.is_some() => {
                "no rule blocks it, though it has a rival".to_owned()
            }
            0 => "nothing stands in its way".to_owned(),
            open => format!(
                "no rule blocks it, though it has {}",
                crate::text::count(open, "unresolved thread")
            ),
        };
        let finding = self
            .finding(format!("{approved}, and {rest}."))
            .confidence(if is_certain {
                Confidence::High
            } else {
                Confidence::Medium
            });
        let Some(&method) = self.snapshot.merge_methods(self.pull).first() else {
            return finding.flag("ready", Urgency::High);
        };
        let (step, warning) = match self.pull.has_merge_queue {
            true => (
                NextStep::JoinQueue,
                "It can be taken out of the merge queue until that has merged it",
            ),
            false => (NextStep::Merge, "A merge cannot be undone"),
        };
        let finding = finding.evidence([Evidence::new(warning)]);
        self.prefill(finding, step, Action::merge(&head, method), Urgency::High)
    }

    pub(super) fn approved(self) -> Finding {
        // Where a bot makes the merges, the rules block everyone else, so the block is expected.
        if let Some(bot) = self
            .snapshot
            .merging_bot()
            .filter(|_| self.status.hindrances == [Hindrance::Blocked] && !self.status.is_held())
        {
            let finding = self.finding(format!(
                "{}, and merges here are made by {bot}.",
                self.who_approved()
            ));
            return finding
                .evidence(self.words_to_read())
                .flag(&format!("approved; for {bot}"), Urgency::Medium);
        }
        let blockers = self.status.blockers().join("; ");
        let finding = self
            .finding(format!("{}, but {blockers}.", self.who_approved()))
            .evidence(self.words_to_read());
        if self.pull.auto_merge.is_some() {
            if self.status.to_read.is_empty() {
                return finding.flag("will merge by itself", Urgency::None);
            }
            return finding.flag("will merge by itself; read on", Urgency::High);
        }
        // Running checks finish by themselves, but the other hindrances need a person.
        let (note, urgency) = match self.status.hindrances.first() {
            _ if self.status.is_held() => ("approved; on hold", Urgency::None),
            Some(Hindrance::ChecksRunning(_)) => ("approved; checks run", Urgency::None),
            Some(Hindrance::Blocked) => ("approved; blocked", Urgency::Medium),
            Some(Hindrance::InStack) => ("approved; in a stack", Urgency::Medium),
            Some(Hindrance::ThreadsOpen(_)) => ("approved; threads open", Urgency::Low),
            Some(Hindrance::BehindInFork(_)) => ("approved; author to update", Urgency::Low),
            Some(Hindrance::Unsigned) => ("approved; unsigned?", Urgency::Low),
            Some(
                Hindrance::ChecksCancelled(_)
                | Hindrance::ChecksMissing(_)
                | Hindrance::UnlistedCheck
                | Hindrance::ChecksUnknown,
            ) => ("approved; see checks", Urgency::Medium),
            _ => ("approved; mergeable?", Urgency::Medium),
        };
        finding.flag(note, urgency)
    }
}
