//! Actions that move a pull request along. Whether a merge may be sent is asked later, in
//! `plan/merging.rs`.

use std::collections::BTreeMap;

use super::{Builder, Refusable};
use crate::domain::status::VoteKind;
use crate::domain::step::{PullChange, Step};
use crate::domain::ticket::MergeGate;
use crate::domain::ticket::{CheckOutcome, MergeMethod, Pull, State, is_team, same_login};
use crate::status::Statuses;
use crate::text::{count, short_sha};

/// The preview of a merge quotes this many remarks, and counts the rest.
const MOST_QUOTED: usize = 10;

impl<'a> Builder<'a> {
    fn change(&mut self, change: PullChange) -> Refusable {
        let number = self.ticket()?.number;
        self.push(Step::Pull { number, change });
        Ok(())
    }

    fn warn(&mut self, what: &str) -> Refusable {
        let number = self.ticket()?.number;
        self.expansion
            .irreversible
            .push(format!("#{number}: {what}."));
        Ok(())
    }

    fn pull_at(&self, head: &str) -> Refusable<&'a Pull> {
        let ticket = self.ticket()?;
        let pull = match &ticket.pull {
            // A merged pull request is accepted, so that a merge that is applied again is found to
            // be done.
            Some(pull) if ticket.state == State::Merged => pull,
            _ => self.open_pull()?.1,
        };
        if !pull.has_head(head) {
            return Err(format!(
                "it is for the head {}, and the head is {}; look at it again",
                short_sha(head),
                short_sha(&pull.head_sha)
            ));
        }
        Ok(pull)
    }

    pub fn request_review(&mut self, add: &[String], remove: &[String]) -> Refusable {
        let (ticket, _) = self.open_pull()?;
        let owner = self.snapshot.repo.split('/').next().unwrap_or_default();
        for (names, present) in [(remove, false), (add, true)] {
            for name in names {
                let reviewer = match &self.snapshot.repository {
                    Some(repository) if name == "@me" => &repository.viewer,
                    _ => name.trim_start_matches('@'),
                };
                if present && same_login(reviewer, ticket.author.name()) {
                    return Err(format!(
                        "{reviewer} is its author, and cannot be asked to review it"
                    ));
                }
                // Only the team's own name is sent, so GitHub would pick the owner's team of that
                // name.
                if is_team(reviewer)
                    && reviewer
                        .split('/')
                        .next()
                        .is_some_and(|org| !same_login(org, owner))
                {
                    return Err(format!("{reviewer} is no team of {owner}"));
                }
                self.change(PullChange::ReviewRequest {
                    reviewer: reviewer.to_owned(),
                    present,
                })?;
            }
        }
        Ok(())
    }

    pub fn set_draft(&mut self, is_draft: bool) -> Refusable {
        let (_, pull) = self.open_pull()?;
        if is_draft && pull.auto_merge.is_some() {
            self.warn(
                "GitHub turns auto-merge off on a draft, and undo does not turn it on again",
            )?;
        }
        self.change(PullChange::Draft { is_draft })
    }

    pub fn retarget(&mut self, base: &str) -> Refusable {
        let (_, pull) = self.open_pull()?;
        if pull.head == base && self.snapshot.is_own_repo(pull.head_repo.as_deref()) {
            return Err(format!(
                "{base} is its own branch; name the one that it should go into"
            ));
        }
        if pull.auto_merge.is_some() {
            return Err(
                "auto-merge is on, and would merge it into the new base unseen; turn that \
                off on GitHub first"
                    .to_owned(),
            );
        }
        self.change(PullChange::Base {
            from: pull.base.clone(),
            to: base.to_owned(),
        })
    }

    pub fn rerun(&mut self) -> Refusable {
        let (_, pull) = self.open_pull()?;
        let checks = pull.checks.as_ref().ok_or("its checks could not be read")?;
        let mut by_run = BTreeMap::<u64, Vec<(u64, String)>>::new();
        let mut foreign = Vec::new();
        for check in checks.iter().filter(|check| check.wants_another_run()) {
            match check.job {
                Some(job) => by_run
                    .entry(job.run)
                    .or_default()
                    .push((job.id, check.name.clone())),
                None => foreign.push(check.name.as_str()),
            }
        }
        if !foreign.is_empty() {
            let why = format!(
                "only jobs of GitHub Actions can be run again from here, and not {}",
                foreign.join(", ")
            );
            if by_run.is_empty() {
                return Err(why);
            }
            self.expansion.remarks.push(format!("Left out: {why}."));
        }
        if by_run.is_empty() {
            return Err("no check has failed or was cancelled".to_owned());
        }
        let mut running = pull.checks_with(CheckOutcome::Pending);
        if let Some(check) =
            running.find(|it| it.job.is_some_and(|job| by_run.contains_key(&job.run)))
        {
            return Err(format!(
                "{} is still running, and GitHub starts nothing of its workflow again until it \
                 ends",
                check.name
            ));
        }
        self.warn("a new run of the checks cannot be undone")?;
        for (run, jobs) in by_run {
            self.change(PullChange::Rerun {
                head: pull.head_sha.clone(),
                run,
                jobs,
            })?;
        }
        Ok(())
    }

    pub fn update_branch(&mut self, head: &str) -> Refusable {
        let pull = self.pull_at(head)?;
        if self.ticket()?.has_lost_its_fork() {
            return Err("the fork that its branch was in has been deleted".to_owned());
        }
        if let Some(bot) = crate::status::pull::update_bot(self.ticket()?) {
            return Err(format!(
                "another's commit would stop {bot} from rebasing it; ask the bot"
            ));
        }
        if pull.gate == MergeGate::Behind && pull.refuses_update {
            return Err("only its author can update this branch".to_owned());
        }
        if pull.conflicts == Some(true) {
            return Err(format!(
                "it conflicts with {}, which only a person can resolve",
                pull.base
            ));
        }
        self.warn(&format!(
            "updating {} adds a commit to it, which cannot be undone",
            pull.head
        ))?;
        self.change(PullChange::UpdateBranch {
            head: pull.head_sha.clone(),
        })
    }

    pub fn approve_runs(&mut self, head: &str) -> Refusable {
        let pull = self.pull_at(head)?;
        if pull.held_runs().is_empty() {
            return Err("no run is known to await approval".to_owned());
        }
        let status = Statuses::of(self.snapshot).pull(self.ticket()?);
        self.warn(&format!(
            "this runs the code of {} in your workflows, which cannot be undone",
            short_sha(&pull.head_sha)
        ))?;
        self.warn(&format!(
            "it changes {}",
            crate::text::fit(&pull.paths.join(", "), 600)
        ))?;
        if let Some(risk) = status.and_then(|it| it.background.risk()) {
            self.warn(&risk)?;
        }
        for run in pull.held_runs() {
            self.change(PullChange::ApproveRun {
                head: pull.head_sha.clone(),
                run: run.id,
                workflow: run.workflow.clone(),
            })?;
        }
        Ok(())
    }

    fn allows(&self, method: MergeMethod, pull: &Pull) -> Refusable {
        let allowed = self.snapshot.merge_methods(pull);
        if allowed.contains(&method) || pull.has_merge_queue {
            return Ok(());
        }
        let names = Vec::from_iter(allowed.iter().map(ToString::to_string));
        Err(format!(
            "the repository does not allow the method {method}; it allows {}",
            names.join(", ")
        ))
    }

    pub fn merge(
        &mut self,
        head: &str,
        method: MergeMethod,
        despite_optional_checks: bool,
    ) -> Refusable {
        let pull = self.pull_at(head)?;
        self.allows(method, pull)?;
        let head = pull.head_sha.clone();
        let what = format!("{} into {}", short_sha(&head), pull.base);
        self.warn(&match pull.has_merge_queue {
            true => {
                format!("undo takes it out of the queue, but not once the queue has merged {what}")
            }
            false => format!("merging {what} cannot be undone"),
        })?;
        let mut despite = pull.optional_checks_in_the_way();
        despite.retain(|_| despite_optional_checks);
        if !despite.is_empty() {
            self.warn(&format!(
                "this merges past checks that are not required: {}",
                despite.join(", ")
            ))?;
        }
        if let Some(bot) = self.snapshot.merging_bot() {
            self.warn(&format!(
                "this merges directly, though merges here are made by {bot}"
            ))?;
        }
        self.warn_of_dissent()?;
        self.change(match pull.has_merge_queue {
            true => PullChange::Queue {
                head,
                present: true,
                despite,
            },
            false => PullChange::Merge {
                head,
                method,
                despite,
            },
        })
    }

    /// Warns of what people have said against the merge. Unlike GitHub's rules, that does not stop
    /// it, but the operator must see it to weigh it.
    fn warn_of_dissent(&mut self) -> Refusable {
        let Some(status) = Statuses::of(self.snapshot).pull(self.ticket()?) else {
            return Ok(());
        };
        let hold = status
            .labels
            .hold
            .iter()
            .map(|label| format!("it is labelled {label}"));
        let objections = status
            .votes
            .iter()
            .filter(|vote| vote.kind == VoteKind::Objection);
        let held = status
            .hold
            .iter()
            .map(|it| format!("it is held by {}", it.evidence.text));
        let dissents = hold
            .chain(held)
            .chain(status.base.obstacle())
            .chain(objections.map(ToString::to_string));
        for dissent in dissents {
            self.warn(&format!("this merges though {dissent}"))?;
        }
        for remark in status.to_read.iter().take(MOST_QUOTED) {
            self.warn(&format!(
                "this merges after {}",
                remark.evidence.text.trim_end_matches('.')
            ))?;
        }
        if let Some(more @ 1..) = status.to_read.len().checked_sub(MOST_QUOTED) {
            self.warn(&format!(
                "its conversation has {} to read",
                count(more, "more remark")
            ))?;
        }
        Ok(())
    }

    pub fn auto_merge(&mut self, head: &str, method: MergeMethod) -> Refusable {
        let pull = self.pull_at(head)?;
        if self
            .snapshot
            .repository
            .as_ref()
            .is_some_and(|it| !it.allows_auto_merge)
        {
            return Err(
                "the repository does not allow auto-merge; its settings on GitHub turn that on"
                    .to_owned(),
            );
        }
        if pull.draft {
            return Err("it is a draft".to_owned());
        }
        if pull.is_queued && pull.auto_merge.is_none() {
            self.expansion
                .remarks
                .push("It is in the merge queue already.".to_owned());
        }
        self.allows(method, pull)?;
        self.warn(&format!(
            "once GitHub has merged it into {}, that cannot be undone",
            pull.base
        ))?;
        self.warn_of_dissent()?;
        self.change(PullChange::AutoMerge {
            head: pull.head_sha.clone(),
            from: pull.auto_merge,
            to: Some(method),
        })
    }
}
