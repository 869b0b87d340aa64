//! The next step of a pull request that a maintainer has approved.

use super::OpenPull;
use crate::model::{
    Action, Confidence, Evidence, Finding, Hindrance, NextStep, Urgency, VotedCommit,
};

impl OpenPull<'_> {
    fn approvers(self) -> String {
        Vec::from_iter(self.status.approvals().map(|it| it.by.as_str())).join(", ")
    }

    pub(super) fn ready(self) -> Finding {
        let approved = format!("{} approved this head", self.approvers());
        let head = self.pull.head_sha.clone();
        if let Some(remark) = &self.status.reservation {
            let reason = format!("{approved}, but {} has had more to say since.", remark.by);
            return self
                .finding(reason)
                .evidence([remark.evidence.clone()])
                .flag("approved; read on first", Urgency::Medium);
        }
        if let Some(parent) = self.status.stacked_on {
            let reason =
                format!("{approved}, but a merge now would go into the branch of #{parent}.");
            return self
                .finding(reason)
                .flag(&format!("after #{parent}"), Urgency::None);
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
        let finding = self.finding(format!(
            "{} approved this head, but {blockers}.",
            self.approvers()
        ));
        if self.pull.auto_merge.is_some() {
            return finding.flag("will merge by itself", Urgency::None);
        }
        // Running checks end by themselves; the rest takes a person.
        let (note, urgency) = match self.status.hindrances.first() {
            _ if self.status.labels.hold.is_some() => ("approved; on hold", Urgency::None),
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
