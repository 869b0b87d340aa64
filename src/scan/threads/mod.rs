//! One row for each unresolved review thread of an open pull request.

#[cfg(test)]
mod tests;

use crate::conventions::follow_ups::{self, Bundle};
use crate::domain::action::Action;
use crate::domain::item::{
    Confidence, Evidence, Facts, Finding, Item, Kind, Order, Target, ThreadFacts, Urgency,
};
use crate::domain::reading::{Met, Reading, ThreadReading};
use crate::domain::snapshot::{KnownPattern, Snapshot};
use crate::domain::status::{Citation, CommitEvidence, Disposition, ThreadStatus};
use crate::domain::ticket::{Author, ChangeExtent, Pull, RequestKind, Thread, ThreadState, Ticket};
use crate::status::Statuses;
use crate::status::thread::disposition;
use crate::status::thread::{ReplyKind, assess, policy, policy_lead, quoting};
use crate::text::short_sha;
use std::sync::Arc;

/// Returns a note for each pull request that the orders touch, listing the questions that they
/// leave open.
pub fn open_questions(orders: &[Order], snapshot: &Snapshot) -> Vec<String> {
    let acted_on: Vec<(u64, &String)> = orders
        .iter()
        .filter_map(|order| {
            if let Target::Thread { number, id, .. } = &order.subject.target {
                Some((*number, id))
            } else {
                None
            }
        })
        .collect();
    let note = |ticket: &Ticket| {
        let is_open = |thread: &&Thread| {
            !thread.resolved
                && !acted_on.contains(&(ticket.number, &thread.id))
                && assess(ticket, thread, snapshot)
                    .disposition
                    .kind()
                    .is_none()
        };
        let questions: Vec<String> = ticket
            .threads()
            .iter()
            .filter(is_open)
            .map(|thread| {
                format!(
                    "{} \"{}\"",
                    thread.place(),
                    crate::text::fit(&crate::text::without_comments(&thread.opening().body), 100)
                )
            })
            .collect();
        let more = if questions.len() > 3 {
            format!(
                "; `tidewatch report {}` lists all {}",
                ticket.number,
                questions.len()
            )
        } else {
            String::new()
        };
        (!questions.is_empty()).then(|| {
            format!(
                "Open questions on #{}: {}{more}",
                ticket.number,
                questions[..questions.len().min(3)].join("; ")
            )
        })
    };
    snapshot
        .open_pulls()
        .filter(|ticket| acted_on.iter().any(|(number, _)| *number == ticket.number))
        .filter_map(note)
        .collect()
}

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let bundles = follow_ups::bundles(snapshot);
    // This runs beside the other scanners, but on one core only, because its large patterns would
    // have to build their tables again on each core.
    threads(statuses, false)
        .map(|(ticket, thread)| {
            let row = ThreadInContext {
                ticket,
                thread,
                status: &statuses.thread(ticket, thread),
                bundles: bundles.get(&ticket.number).map_or(&[], Vec::as_slice),
                snapshot,
            };
            row.finding().finish(snapshot)
        })
        .collect()
}

fn threads<'a>(
    statuses: &Statuses<'a>,
    resolved: bool,
) -> impl Iterator<Item = (&'a Ticket, &'a Thread)> {
    let pulls = statuses.snapshot.open_pulls();
    pulls
        .filter(|it| statuses.wanted.lists(it))
        .flat_map(move |ticket| {
            ticket
                .threads()
                .iter()
                .filter(move |thread| thread.resolved == resolved)
                .map(move |thread| (ticket, thread))
        })
}

/// Returns a row for each resolved thread, from which it can be read or reopened.
pub fn resolved(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let item = |(ticket, thread): (&Ticket, &Thread)| {
        let reason = format!(
            "Resolved by {}.",
            thread.resolved_by.as_ref().map_or("someone", Author::name)
        );
        let finding = Finding::new(
            Kind::Resolved,
            Target::of_thread(ticket, thread),
            &ticket.title,
            reason,
        );
        finding
            .within(ticket, ticket.url_of(thread.opening()))
            .flag("resolved", Urgency::None)
            .finish(snapshot)
    };
    threads(statuses, true).map(item).collect()
}

/// All that one thread's row is made from.
struct ThreadInContext<'a> {
    ticket: &'a Ticket,
    thread: &'a Thread,
    status: &'a ThreadStatus,
    /// The follow-up records of its pull request.
    bundles: &'a [Bundle],
    snapshot: &'a Snapshot,
}

impl ThreadInContext<'_> {
    fn reading(&self) -> Option<(&Arc<Reading>, &ThreadReading)> {
        let reading = self
            .snapshot
            .reading(&Target::of_thread(self.ticket, self.thread))?;
        Some((reading, reading.of_thread()?))
    }

    fn resolving(&self, commit: Option<String>) -> Action {
        let settings = policy(self.ticket, self.snapshot).map(|policy| &policy.settings);
        Action::Resolve {
            quiet: settings.is_some_and(|it| it.resolve_quietly),
            commit,
        }
    }

    /// Returns the rules' finding, as corrected by a model's reading. The reading withdraws a
    /// Resolve whose change falls short, and proposes one for a fix that the lines do not show.
    fn finding(&self) -> Finding {
        let finding = self.finding_by_rules();
        let Some((reading, read)) = self.reading() else {
            return finding;
        };
        let finding = finding.with_reading(reading);
        if !reading.is_sure() || finding.so_far().batch {
            return finding;
        }
        let is_resolving = matches!(finding.action(), Action::Resolve { .. });
        let is_disputed = self.status.state == ThreadState::Declined
            || matches!(
                self.status.judgement.disposition,
                Disposition::PolicyOverride { .. }
            )
            || ReplyKind::Resolve.was_posted(self.thread);
        match read.met {
            Met::No | Met::Partly if is_resolving => {
                let note = if read.met == Met::No {
                    "not met"
                } else {
                    "partly met"
                };
                finding
                    .withdraw(note, "the change does not do all that was asked")
                    .by_model(true)
            }
            Met::Yes if !is_resolving && !is_disputed && read.commit.is_some() => {
                finding.taken_from(reading, self.resolving(read.commit.clone()))
            }
            _ => finding,
        }
    }

    fn finding_by_rules(&self) -> Finding {
        let Self {
            ticket,
            thread,
            status,
            ..
        } = self;
        let opening = thread.opening();
        let judgement = &status.judgement;
        let finding = Finding::new(
            Kind::Thread,
            Target::of_thread(ticket, thread),
            &ticket.title,
            &judgement.reasoning,
        )
        .within(ticket, ticket.url_of(opening))
        .active_at(thread.comments.last().unwrap_or(opening).created_at)
        .confidence(Confidence::Medium)
        .evidence(self.evidence())
        .by_model(judgement.by_model)
        .facts(self.facts(false));

        let is_own = opening.author.is_viewer || ticket.author.is_viewer;
        let is_safe = is_own && status.is_confirmed;
        let is_accepted_by_rules = || {
            let by_rules = disposition::of(ticket, thread, policy(ticket, self.snapshot));
            by_rules.disposition.kind().is_some()
        };
        let can_resolve = status.addressed_by.is_ok() && !ReplyKind::Resolve.was_posted(thread);
        let resolve = self.resolving(None);
        match &judgement.disposition {
            Disposition::PolicyOverride { citation, .. } => self.against_policy(finding, citation),
            _ if status.state == ThreadState::Declined => {
                finding.flag("your decision", Urgency::Low)
            }
            _ if status.state.is_settled_in_words() => {
                finding.flag("yours to resolve", Urgency::Low)
            }
            // Only what the rules accept by themselves is safe in a batch.
            Disposition::Accept(_)
                if can_resolve && is_safe && (!judgement.by_model || is_accepted_by_rules()) =>
            {
                finding
                    .by_model(false)
                    .confidence(Confidence::High)
                    .recommend(resolve, Urgency::Medium)
            }
            Disposition::Accept(_) if can_resolve => finding.propose(resolve, Urgency::Medium),
            Disposition::Accept(_) if self.can_apply_suggestion() => {
                finding.propose(Action::Suggestion, Urgency::Medium)
            }
            Disposition::Accept(kind) => self.still_to_do(finding, *kind),
            Disposition::Abstained if can_resolve => finding
                .confidence(Confidence::Low)
                .propose(resolve, Urgency::Medium),
            Disposition::Abstained => finding
                .confidence(Confidence::Low)
                .flag("your decision", Urgency::Info),
            Disposition::NeedsDecision => finding.flag("your decision", Urgency::Low),
        }
    }

    /// Whether the operator's own pull request is checked out, and the thread has exactly one
    /// suggestion, for lines that are still there.
    fn can_apply_suggestion(&self) -> bool {
        let Self { ticket, thread, .. } = self;
        ticket.author.is_viewer
            && self.snapshot.current_pull == Some(ticket.number)
            && !thread.outdated
            && !thread.flagged_lines().is_empty()
            && thread
                .suggestion()
                .is_some_and(|(_, blocks)| blocks.len() == 1)
    }

    fn evidence(&self) -> Vec<Evidence> {
        let opening = self.thread.opening();
        let judgement = &self.status.judgement;
        let mut evidence = Vec::new();
        if let Some(signal) = &judgement.signal {
            evidence.push(Evidence::linked(
                format!("{}: \"{signal}\"", opening.author.name()),
                self.ticket.url_of(opening),
            ));
        }
        if let Some(KnownPattern {
            file,
            line,
            section,
            ..
        }) = &judgement.pattern
        {
            evidence.push(Evidence::new(format!(
                "Known pattern: {file}:{line}, \"{section}\""
            )));
        }
        evidence.push(match &self.status.addressed_by {
            Ok(found) => self.commit_evidence(found),
            Err(why) => Evidence::new(format!("No commit evidence: {why}")),
        });
        let is_open_to_policy =
            !matches!(judgement.disposition, Disposition::PolicyOverride { .. });
        let written = policy(self.ticket, self.snapshot).filter(|_| is_open_to_policy);
        if let Some(Citation { file, line, quote }) =
            written.and_then(|it| policy_lead(self.thread, it))
        {
            evidence.push(Evidence::new(format!(
                "Policy may bear on it: {file}:{line}, \"{}\"",
                crate::text::fit(&quote, 200)
            )));
        }
        if self.status.is_from_outsider {
            evidence.push(Evidence::new(format!(
                "{} is not a maintainer",
                opening.author.name()
            )));
        }
        if self
            .ticket
            .pull
            .as_deref()
            .is_some_and(Pull::has_pending_review)
        {
            evidence.push(Evidence::new(
                "Your review in draft blocks replies; submit or discard it on GitHub",
            ));
        }
        evidence
    }

    fn commit_evidence(&self, found: &CommitEvidence) -> Evidence {
        let range = self.thread.range();
        let change = match found.extent {
            ChangeExtent::Flagged => format!("changed line {range}"),
            ChangeExtent::Suggested => format!("applied the suggestion to line {range}"),
            ChangeExtent::Beside => format!("changed what stands beside line {range}"),
        };
        let (maker, page) = match &found.commit {
            Some(commit) => (
                format!("{} \"{}\"", short_sha(&commit.sha), commit.headline),
                format!("commits/{}", commit.sha),
            ),
            None => (
                format!("As of {}, a push", short_sha(&found.head)),
                "files".to_owned(),
            ),
        };
        Evidence::linked(
            format!("{maker} {change} after the comment; no objection since"),
            format!("{}/{page}", self.ticket.url),
        )
    }

    fn facts(&self, is_stuck: bool) -> Facts {
        let ThreadStatus {
            judgement,
            addressed_by,
            is_from_outsider,
            ..
        } = self.status;
        let (question, policy) = match &judgement.disposition {
            Disposition::NeedsDecision | Disposition::Abstained => {
                (Some(self.thread.opening().body.clone()), None)
            }
            Disposition::PolicyOverride { citation, .. } => (None, Some(citation.clone())),
            Disposition::Accept(_) => (None, None),
        };
        Facts::Thread(Box::new(ThreadFacts {
            state: self.status.state,
            pattern: judgement.pattern.clone(),
            disposition: judgement.disposition.name(),
            request: judgement.disposition.kind(),
            reasoning: judgement.reasoning.clone(),
            addressed: addressed_by.is_ok(),
            commit: addressed_by
                .as_ref()
                .ok()
                .and_then(|found| Some(found.commit.as_ref()?.sha.clone())),
            abstained: judgement.disposition == Disposition::Abstained,
            outsider: *is_from_outsider,
            met: self.reading().map(|(_, read)| read.met),
            question,
            policy,
            stuck: is_stuck,
        }))
    }

    fn against_policy(&self, finding: Finding, citation: &Citation) -> Finding {
        let finding = finding.evidence([Evidence::new(format!(
            "{}:{}: \"{}\"",
            citation.file, citation.line, citation.quote
        ))]);
        if ReplyKind::Policy.was_posted(self.thread) {
            return finding.flag("policy explained", Urgency::None);
        }
        let reply = Action::Reply {
            body: quoting(citation),
            resolve: false,
        };
        let is_private = policy(self.ticket, self.snapshot)
            .is_some_and(|it| it.private_file.as_ref() == Some(&citation.file));
        if self.status.judgement.by_model || is_private {
            finding.propose(reply, Urgency::Medium)
        } else {
            finding
                .confidence(Confidence::High)
                .recommend(reply, Urgency::Medium)
        }
    }

    /// Finishes the finding of an accepted request whose lines have not changed, according to where
    /// it stands among the follow-ups.
    fn still_to_do(&self, finding: Finding, kind: RequestKind) -> Finding {
        let about = |bundle: &Bundle, text: &str| {
            [Evidence::new(format!(
                "The follow-up {} {text}",
                bundle.name
            ))]
        };
        let holders = self
            .bundles
            .iter()
            .filter(|bundle| bundle.threads.contains(&self.thread.id));
        if let Some(holder) = holders.max_by_key(|bundle| bundle.is_open) {
            if holder.is_open {
                return finding
                    .evidence(about(holder, "holds it"))
                    .flag("queued", Urgency::None);
            }
            return finding
                .evidence(about(holder, "is closed, and the lines have not changed"))
                .facts(self.facts(true))
                .flag("stuck", Urgency::Medium);
        }
        let to_do = format!("to do ({kind})");
        let fingerprint = follow_ups::fingerprint(self.ticket.number, kind);
        if let Some(open) = self
            .bundles
            .iter()
            .find(|bundle| bundle.is_open && bundle.fingerprint == fingerprint)
        {
            return finding
                .evidence(about(open, "is open, so this waits for the next one"))
                .flag(&to_do, Urgency::Low);
        }
        let by_policy = policy(self.ticket, self.snapshot).and_then(|policy| policy.settings.queue);
        if by_policy.unwrap_or(self.snapshot.settings.uses_taxonomy())
            && !self.status.is_from_outsider
        {
            finding.propose(Action::Queue { kind: Some(kind) }, Urgency::Low)
        } else {
            finding.flag(&to_do, Urgency::Low)
        }
    }
}
