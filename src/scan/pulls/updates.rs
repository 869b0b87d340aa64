//! The next step of a bot's dependency update. Nobody is nudged or asked to review, and only the
//! bot changes the branch.

use super::OpenPull;
use crate::domain::action::Action;
use crate::domain::item::{Confidence, Evidence, Finding, NextStep, Urgency};
use crate::domain::review::Verdict;
use crate::domain::status::{
    BaseFate, ChecksState, DependencyUpdate, Hindrance, PullState, StepSize, UpdateBot, VoteKind,
};
use crate::domain::ticket::{MergeGate, paths, same_login};

const DEPENDABOT_REBASE: &str = "@dependabot rebase";
const RENOVATE_REBASE_LABEL: &str = "rebase";

impl OpenPull<'_> {
    /// Returns the update's next step, or `None` if the usual rules for its state apply.
    pub(super) fn dependency_update(self, update: &DependencyUpdate) -> Option<Finding> {
        let what = match &update.bump {
            Some(bump) => format!("It updates {bump}"),
            None => "It updates several packages".to_owned(),
        };
        if let Some(newer) = update.replaced_by {
            let finding = self.finding(format!("{what}, and #{newer} takes that further."));
            return Some(finding.flag(&format!("replaced by #{newer}"), Urgency::Low));
        }
        if self.status.conflicts == Some(true) || self.pull.gate == MergeGate::Behind {
            let finding = self.finding(format!(
                "{what}, and needs a rebase onto {}.",
                self.pull.base
            ));
            return Some(self.ask_for_rebase(finding, update.bot));
        }
        let is_for_usual_rules = matches!(
            self.status.state,
            PullState::Draft | PullState::Failing | PullState::Abandoned
        );
        if is_for_usual_rules || self.status.checks == ChecksState::Held || self.rerun().is_some() {
            return None;
        }
        let method = self.snapshot.merge_methods(self.pull).first().copied();
        let Some(doubt) = self.doubt_about(update) else {
            return Some(
                self.approve_and_merge(&what, Action::merge(&self.pull.head_sha, method?)),
            );
        };
        // A maintainer's approval settles the doubt, so the usual rules apply.
        if matches!(self.status.state, PullState::Ready | PullState::Approved) {
            return None;
        }
        let size = update
            .bump
            .as_ref()
            .map_or("several".to_owned(), |it| it.size().to_string());
        let is_small = update
            .bump
            .as_ref()
            .is_some_and(|it| matches!(it.size(), StepSize::Patch | StepSize::Minor));
        let note = if is_small {
            "look first".to_owned()
        } else {
            format!("look first: {size}")
        };
        Some(
            self.finding(format!("{what}. No merge is pre-filled, as {doubt}."))
                .flag(&note, Urgency::Low),
        )
    }

    fn approve_and_merge(self, what: &str, merge: Action) -> Finding {
        let approval = Action::Review {
            head: self.pull.head_sha.clone(),
            verdict: Verdict::Approve,
            body: String::new(),
            comments: Vec::new(),
        };
        let ran = self
            .pull
            .checks
            .iter()
            .flatten()
            .filter(|it| !it.was_skipped);
        let ran = Vec::from_iter(ran.map(|it| it.name.as_str()));
        let has_approved = self.status.approvals().any(|it| it.is_viewers);
        let action = Action::all_of(
            (!has_approved)
                .then_some(approval)
                .into_iter()
                .chain([merge]),
        );
        let finding = self
            .finding(format!(
                "{what}. Its commits are the bot's, it changes only manifests, and its checks pass."
            ))
            .evidence([Evidence::new(format!(
                "These checks ran: {}",
                crate::text::fit(&ran.join(", "), 200)
            ))])
            .evidence([Evidence::new(
                "Neither the approval nor the merge can be undone",
            )])
            .confidence(Confidence::High);
        self.prefill(finding, NextStep::ApproveAndMerge, action, Urgency::Medium)
    }

    /// Returns, as a clause, why the update is not plainly small and safe to merge.
    fn doubt_about(self, update: &DependencyUpdate) -> Option<String> {
        let Self {
            ticket,
            pull,
            status,
            ..
        } = self;
        let is_bots = |author: &Option<String>| {
            author
                .as_ref()
                .is_some_and(|it| same_login(it, ticket.author.name()))
        };
        let is_in_the_way = |it: &&Hindrance| {
            !(matches!(it, Hindrance::ApprovalsMissing(_)) && pull.lacks_at_most_one_approval())
        };
        let doubt = match update.bump.as_ref().map(|it| it.size()) {
            None => "the size of each step is not known",
            Some(StepSize::EarlyMinor | StepSize::Major | StepSize::Unknown) => {
                "such a step may break things"
            }
            _ if pull.commits.is_empty()
                || !pull.commits.iter().all(|it| is_bots(&it.verified_author)) =>
            {
                "not every commit is the bot's, with GitHub's signature"
            }
            _ if pull.paths.is_empty() || status.background.has_unlisted_files => {
                "its files are not all known"
            }
            _ if let Some(path) = pull.paths.iter().find(|it| !paths::is_manifest(it)) => {
                return Some(format!("{path} is no manifest or lock file"));
            }
            _ if let Some(hindrance) = status.hindrances.iter().find(is_in_the_way) => {
                return Some(hindrance.to_string());
            }
            _ if pull.checks.iter().flatten().all(|it| it.was_skipped) => {
                "no check is known to have tried it"
            }
            _ if status.is_held()
                || status.votes.iter().any(|it| it.kind == VoteKind::Objection) =>
            {
                "someone holds it back"
            }
            _ if pull.auto_merge.is_some() => "it is set to merge by itself",
            _ if pull.threads.iter().any(|it| !it.resolved) => "it has an open thread",
            _ if let Some(words) = self.words_of_others() => return Some(words),
            _ if status.base != BaseFate::Alive => return status.base.obstacle(),
            _ => return self.reason_not_to_merge().map(|(why, _)| why),
        };
        Some(doubt.to_owned())
    }

    /// Asks the bot for a rebase. Both bots usually rebase by themselves, so they get a day first.
    fn ask_for_rebase(self, finding: Finding, bot: UpdateBot) -> Finding {
        let was_asked = self.ticket.has_label(RENOVATE_REBASE_LABEL)
            || self
                .since_push()
                .any(|it| it.body.starts_with(DEPENDABOT_REBASE));
        if was_asked || self.snapshot.days_since(self.status.pushed_at) < 1 {
            return finding.flag(&format!("left for {bot}"), Urgency::None);
        }
        let ask = match bot {
            UpdateBot::Dependabot => Action::comment(DEPENDABOT_REBASE),
            UpdateBot::Renovate => Action::add_label(RENOVATE_REBASE_LABEL),
        };
        self.prefill(finding, NextStep::AskForRebase, ask, Urgency::Low)
    }
}
