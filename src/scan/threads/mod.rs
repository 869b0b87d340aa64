//! One row for each unresolved review thread of an open pull request.

#[cfg(test)]
mod tests;

use rayon::prelude::*;

use crate::conventions::follow_ups::{self, Bundle};
use crate::model::{
    Action, Author, Confidence, Evidence, Finding, Item, Kind, Order, Pane, Pull, Snapshot, Target,
    Thread, Ticket, Urgency,
};
use crate::status::Maintainers;
use crate::status::thread::disposition::Disposition;
use crate::status::thread::{ReplyKind, assess, evidence, is_insider, policy, policy_reply};
use crate::text::short_sha;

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

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let maintainers = Maintainers::of(snapshot);
    let bundles = follow_ups::bundles(snapshot);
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

fn finding(
    ticket: &Ticket,
    thread: &Thread,
    bundles: &[Bundle],
    maintainers: &Maintainers,
    snapshot: &Snapshot,
) -> Finding {
    let opening = thread.opening();
    let policy = policy(ticket, snapshot);
    let judgement = assess(ticket, thread, snapshot);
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
                bundle.is_open && bundle.fingerprint == follow_ups::fingerprint(ticket.number, kind)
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
