//! One row for each unresolved review thread of an open pull request.

pub mod bundles;
pub mod disposition;
pub mod evidence;
mod patterns;
#[cfg(test)]
mod tests;
pub mod wording;

pub use patterns::known_patterns;

use rayon::prelude::*;

use super::{Finding, Maintainers};
use crate::model::*;
use crate::text::{inert, quote, short_sha};
use bundles::Bundle;
use disposition::{Citation, Disposition, Judgement};

/// Why tidewatch replied. It ends the reply, in a marker.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ReplyKind {
    Resolve,
    Policy,
    Reply,
}

impl ReplyKind {
    pub fn marker(self, thread: &Thread) -> String {
        format!("<!-- tidewatch:thread {} {self} -->", thread.id)
    }

    fn was_posted(self, thread: &Thread) -> bool {
        thread
            .comments
            .iter()
            .any(|comment| self.is_marked_on(comment, thread))
    }

    fn is_marked_on(self, comment: &Comment, thread: &Thread) -> bool {
        comment.by_product() && comment.carries(&self.marker(thread))
    }
}

pub fn evidence_reply(thread: &Thread, commit: &Commit) -> String {
    format!(
        "The flagged lines ({}:{}) changed in {}.",
        inert(&thread.path),
        thread.range(),
        commit.sha
    )
}

/// The reply that quotes policy, if the thread contradicts any.
pub fn policy_reply(ticket: &Ticket, thread: &Thread, snapshot: &Snapshot) -> Option<String> {
    let Disposition::PolicyOverride { citation, .. } = judge(ticket, thread, snapshot).disposition
    else {
        return None;
    };
    Some(quoting(&citation))
}

pub fn quoting(
    Citation {
        file,
        line,
        quote: text,
    }: &Citation,
) -> String {
    format!(
        "This goes against a decision in the repository's written policy, so it stays as it is:\n\n{}\n\n{}:{line}",
        quote(text),
        inert(file)
    )
}

pub fn judge<'a>(ticket: &Ticket, thread: &Thread, snapshot: &'a Snapshot) -> Judgement<'a> {
    let (policy, opinions) = (policy(ticket, snapshot), &snapshot.opinions.by_key);
    let by_rules = disposition::of(ticket, thread, policy);
    let opinion = (by_rules.disposition == Disposition::Abstained && !opinions.is_empty())
        .then(|| opinions.get(&opinion_key(thread)))
        .flatten();
    let Some(Opinion::Thread {
        kind,
        policy: quoted,
        reasoning,
    }) = opinion
    else {
        return by_rules;
    };
    let cited = |(file, quote): &(String, String)| {
        disposition::cite(
            &PolicyRule {
                phrases: Vec::new(),
                file: file.clone(),
                quote: quote.clone(),
            },
            policy?,
        )
    };
    let disposition = match (*kind, quoted.as_ref().map(cited)) {
        (_, Some(None)) => return by_rules,
        (None, _) => Disposition::NeedsDecision,
        (Some(kind), Some(Some(citation))) => Disposition::PolicyOverride { citation, kind },
        (Some(kind), None) => Disposition::Accept(kind),
    };
    Judgement {
        disposition,
        reasoning: reasoning.clone(),
        by_model: true,
        ..by_rules
    }
}

/// tidewatch's own replies do not change what was asked.
pub fn opinion_key(thread: &Thread) -> String {
    crate::text::digest(
        [&thread.id].into_iter().chain(
            thread
                .comments
                .iter()
                .filter(|comment| !comment.by_product())
                .map(|comment| &comment.body),
        ),
    )
}

/// For each pull request that the orders touch, the questions that they leave open.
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
                && judge(ticket, thread, snapshot).disposition.kind().is_none()
        };
        let questions: Vec<String> = ticket
            .threads()
            .iter()
            .filter(is_open)
            .map(|thread| {
                format!(
                    "{} \"{}\"",
                    thread.place(),
                    crate::text::fit(&thread.opening().body, 100)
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

/// Whether the last word is someone else's, in a thread that the viewer has a part in.
pub fn awaits_viewer(ticket: &Ticket, thread: &Thread, viewer: &str) -> bool {
    let last = thread.comments.last().unwrap_or(thread.opening());
    let has_part = ticket.author.is_viewer
        || thread
            .comments
            .iter()
            .any(|comment| comment.author.is_viewer);
    !thread.resolved
        && !last.author.is_viewer
        && (has_part
            || last
                .body
                .to_lowercase()
                .contains(&format!("@{}", viewer.to_lowercase())))
}

pub fn policy<'a>(ticket: &Ticket, snapshot: &'a Snapshot) -> Option<&'a Policy> {
    snapshot.policies.get(&ticket.pull.as_ref()?.base)
}

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let (maintainers, bundles) = (Maintainers::of(snapshot), bundles::bundles(snapshot));
    let item = |(ticket, thread): (&Ticket, &Thread)| {
        finding(
            ticket,
            thread,
            bundles.get(&ticket.number).map_or(&[], Vec::as_slice),
            &maintainers,
            snapshot,
        )
        .finish(snapshot)
    };
    Vec::from_iter(threads(snapshot, false))
        .into_par_iter()
        .map(item)
        .collect()
}

fn threads(snapshot: &Snapshot, resolved: bool) -> impl Iterator<Item = (&Ticket, &Thread)> {
    snapshot.open_pulls().flat_map(move |ticket| {
        ticket
            .threads()
            .iter()
            .filter(move |thread| thread.resolved == resolved)
            .map(move |thread| (ticket, thread))
    })
}

/// Rows with nothing to do, from which a thread can be read or reopened.
pub fn resolved(snapshot: &Snapshot) -> Vec<Item> {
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
            .within(ticket, &thread.opening().url)
            .pane(Pane::Threads)
            .flag("resolved", Urgency::None)
            .finish(snapshot)
    };
    threads(snapshot, true).map(item).collect()
}

pub fn is_insider(author: &Author, policy: Option<&Policy>, maintainers: &Maintainers) -> bool {
    maintainers.include(author)
        || (author.bot
            && policy.is_some_and(|policy| {
                policy
                    .settings
                    .trusted_bots
                    .iter()
                    .any(|bot| same_login(bot, author.name()))
            }))
}

fn finding(
    ticket: &Ticket,
    thread: &Thread,
    bundles: &[Bundle],
    maintainers: &Maintainers,
    snapshot: &Snapshot,
) -> Finding {
    let (opening, policy) = (thread.opening(), policy(ticket, snapshot));
    let judgement = judge(ticket, thread, snapshot);
    let addressed = evidence::addressing_commit(ticket, thread, snapshot);
    let is_outsider = !is_insider(&opening.author, policy, maintainers);
    let history = match &addressed {
        Ok(commit) => {
            let text = format!(
                "{} \"{}\" changed line {} after the comment; no objection since",
                short_sha(&commit.sha),
                commit.headline,
                thread.range()
            );
            Evidence::linked(text, &format!("{}/commits/{}", ticket.url, commit.sha))
        }
        Err(why) => Evidence::new(format!("No commit evidence: {why}")),
    };
    let quoted = judgement.signal.as_ref().map(|signal| {
        Evidence::linked(
            format!("{}: \"{signal}\"", opening.author.name()),
            &opening.url,
        )
    });
    let known = judgement.pattern.map(|pattern| {
        Evidence::new(format!(
            "Known pattern: {}:{}, \"{}\"",
            pattern.file, pattern.line, pattern.section
        ))
    });
    let pending = ticket
        .pull
        .as_ref()
        .is_some_and(Pull::has_pending_review)
        .then(|| {
            Evidence::new("Your review in draft blocks replies; submit or discard it on GitHub")
        });
    let outsider = is_outsider
        .then(|| Evidence::new(format!("{} is not a maintainer", opening.author.name())));

    let finding = Finding::new(
        Kind::Thread,
        Target::of_thread(ticket, thread),
        &ticket.title,
        judgement.reasoning.clone(),
    )
    .within(ticket, &opening.url)
    .pane(Pane::Threads)
    .active_at(thread.comments.last().unwrap_or(opening).created_at)
    .confidence(Confidence::Medium)
    .evidence(
        quoted
            .into_iter()
            .chain(known)
            .chain([history])
            .chain(outsider)
            .chain(pending),
    )
    .by_model(judgement.by_model)
    .detail("pattern", judgement.pattern)
    .detail("disposition", judgement.disposition.name())
    .detail("type", judgement.disposition.kind())
    .detail("reasoning", &judgement.reasoning)
    .detail("addressed", addressed.is_ok())
    .detail("commit", addressed.as_ref().ok().map(|commit| &commit.sha))
    .detail("abstained", judgement.disposition == Disposition::Abstained)
    .detail("outsider", is_outsider);
    let finding = match &judgement.disposition {
        Disposition::NeedsDecision | Disposition::Abstained => {
            finding.detail("question", &opening.body)
        }
        Disposition::PolicyOverride { citation, .. } => finding
            .evidence([Evidence::new(format!(
                "{}:{}: \"{}\"",
                citation.file, citation.line, citation.quote
            ))])
            .detail("policy", citation),
        Disposition::Accept(_) => finding,
    };

    // A changed line is no proof of a fix, so only the thread's or the pull request's author resolves in a batch.
    let is_own = opening.author.is_viewer || ticket.author.is_viewer;
    let can_resolve = addressed.is_ok() && !ReplyKind::Resolve.was_posted(thread);
    match judgement.disposition {
        Disposition::PolicyOverride { .. } => {
            match policy_reply(ticket, thread, snapshot)
                .filter(|_| !ReplyKind::Policy.was_posted(thread))
            {
                Some(body) if judgement.by_model => finding.propose(
                    Action::Reply {
                        body,
                        resolve: false,
                    },
                    Urgency::Medium,
                ),
                Some(body) => finding.confidence(Confidence::High).recommend(
                    Action::Reply {
                        body,
                        resolve: false,
                    },
                    Urgency::Medium,
                ),
                None => finding.flag("policy explained", Urgency::None),
            }
        }
        Disposition::Accept(_) if can_resolve && is_own && !judgement.by_model => finding
            .confidence(Confidence::High)
            .recommend(Action::Resolve, Urgency::Medium),
        Disposition::Accept(_) if can_resolve => finding.propose(Action::Resolve, Urgency::Medium),
        Disposition::Accept(kind) => {
            let queues = policy
                .and_then(|policy| policy.settings.queue)
                .unwrap_or(snapshot.settings.uses_taxonomy());
            let holder = bundles
                .iter()
                .filter(|bundle| bundle.threads.contains(&thread.id))
                .max_by_key(|bundle| bundle.is_open);
            let open = bundles.iter().find(|bundle| {
                bundle.is_open && bundle.fingerprint == bundles::fingerprint(ticket.number, kind)
            });
            let about = |bundle: &Bundle, text: &str| {
                [Evidence::new(format!(
                    "The follow-up {} {text}",
                    bundle.name
                ))]
            };
            match (holder, open) {
                (Some(bundle), _) if bundle.is_open => finding
                    .evidence(about(bundle, "holds it"))
                    .flag("queued", Urgency::None),
                (Some(bundle), _) => finding
                    .evidence(about(bundle, "is closed, and the lines have not changed"))
                    .detail("stuck", true)
                    .flag("stuck", Urgency::Medium),
                (None, Some(bundle)) => finding
                    .evidence(about(bundle, "is open, so this waits for the next one"))
                    .flag(&format!("to do ({kind})"), Urgency::Low),
                (None, None) if queues && !is_outsider => {
                    finding.propose(Action::Queue { kind: Some(kind) }, Urgency::Low)
                }
                (None, None) => finding.flag(&format!("to do ({kind})"), Urgency::Low),
            }
        }
        Disposition::Abstained if can_resolve => finding
            .confidence(Confidence::Low)
            .propose(Action::Resolve, Urgency::Medium),
        Disposition::Abstained => finding
            .confidence(Confidence::Low)
            .flag("your decision", Urgency::Info),
        Disposition::NeedsDecision => finding.flag("your decision", Urgency::Low),
    }
}
