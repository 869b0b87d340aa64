//! The next step of a pull request that a maintainer has approved.

use super::OpenPull;
use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, Finding, NextStep, Urgency};
use crate::domain::status::{BaseFate, Hindrance, VotedCommit};

impl OpenPull<'_> {
    fn approvers(self) -> String {
        Vec::from_iter(self.status.approvals().map(|it| it.by.as_str())).join(", ")
    }

    fn words_to_read(self) -> Vec<Evidence> {
        self.status
            .to_read
            .iter()
            .map(|it| it.evidence.clone())
            .collect()
    }

    pub(super) fn ready(self) -> Finding {
        let approved = format!("{} approved this head", self.approvers());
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
        if self.pull.has_merge_queue {
            let reason = format!(
                "{approved}; {} takes changes only through its merge queue, on GitHub.",
                self.pull.base
            );
            return self
                .finding(reason)
                .flag("for the merge queue", Urgency::Medium);
        }
        if let Some(behind) = self.status.hindrances.first() {
            let finding = self.finding(format!("{approved}, but {behind}."));
            if self.pull.head_repo.is_none() {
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
        let Some(&method) = self.snapshot.merge_methods().first() else {
            return finding.flag("ready", Urgency::High);
        };
        let finding = finding.evidence([Evidence::new("A merge cannot be undone")]);
        self.prefill(
            finding,
            NextStep::Merge,
            Action::Merge { head, method },
            Urgency::High,
        )
    }

    pub(super) fn approved(self) -> Finding {
        let blockers = self.status.blockers().join("; ");
        let finding = self
            .finding(format!(
                "{} approved this head, but {blockers}.",
                self.approvers()
            ))
            .evidence(self.words_to_read());
        if self.pull.auto_merge.is_some() {
            if self.status.to_read.is_empty() {
                return finding.flag("will merge by itself", Urgency::None);
            }
            return finding.flag("will merge by itself; read on", Urgency::High);
        }
        // Running checks end by themselves; the rest takes a person.
        let (note, urgency) = match self.status.hindrances.first() {
            _ if self.status.is_held() => ("approved; on hold", Urgency::None),
            Some(Hindrance::ChecksRunning(_)) => ("approved; checks run", Urgency::None),
            Some(Hindrance::Blocked) => ("approved; blocked", Urgency::Medium),
            Some(
                Hindrance::ChecksCancelled(_) | Hindrance::UnlistedCheck | Hindrance::ChecksUnknown,
            ) => ("approved; see checks", Urgency::Medium),
            _ => ("approved; mergeable?", Urgency::Medium),
        };
        finding.flag(note, urgency)
    }
}
