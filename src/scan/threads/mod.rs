//! One row for each unresolved review thread of an open pull request.

mod disposition;
pub mod evidence;
#[cfg(test)]
mod tests;

use super::{Finding, Maintainers};
use crate::model::*;
use crate::text::{inert, quote, short_sha};
use disposition::Disposition;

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
        thread.comments.iter().any(|comment| self.is_marked_on(comment, thread))
    }

    fn is_marked_on(self, comment: &Comment, thread: &Thread) -> bool {
        comment.by_product() && comment.carries(&self.marker(thread))
    }
}

pub fn evidence_reply(thread: &Thread, commit: &Commit) -> String {
    format!("The flagged lines ({}:{}) changed in {}.", inert(&thread.path), thread.range(), commit.sha)
}

/// The reply that quotes policy, if the thread contradicts any.
pub fn policy_reply(ticket: &Ticket, thread: &Thread, snapshot: &Snapshot) -> Option<String> {
    let Disposition::PolicyOverride { citation, .. } =
        disposition::of(ticket, thread, policy(ticket, snapshot)).disposition
    else {
        return None;
    };
    let place = format!("{}:{}", inert(&citation.file), citation.line);
    Some(format!(
        "This goes against a decision in the repository's written policy, so it stays as it is:\n\n{}\n\n{place}",
        quote(&citation.quote)
    ))
}

fn policy<'a>(ticket: &Ticket, snapshot: &'a Snapshot) -> Option<&'a Policy> {
    snapshot.policies.get(&ticket.pull.as_ref()?.base)
}

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let maintainers = Maintainers::of(snapshot);
    let unresolved = snapshot.open_pulls().flat_map(|ticket| {
        ticket.threads().iter().filter(|thread| !thread.resolved).map(move |thread| (ticket, thread))
    });
    unresolved.map(|(ticket, thread)| finding(ticket, thread, &maintainers, snapshot).finish(snapshot)).collect()
}

fn finding(ticket: &Ticket, thread: &Thread, maintainers: &Maintainers, snapshot: &Snapshot) -> Finding {
    let (opening, policy) = (thread.opening(), policy(ticket, snapshot));
    let judgement = disposition::of(ticket, thread, policy);
    let addressed = evidence::addressing_commit(ticket, thread, snapshot);
    let trusted_bot = opening.author.bot
        && policy.is_some_and(|policy| {
            policy.settings.trusted_bots.iter().any(|bot| same_login(bot, opening.author.name()))
        });
    let is_outsider = !trusted_bot && !maintainers.include(&opening.author);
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
    let quoted = judgement
        .signal
        .as_ref()
        .map(|signal| Evidence::linked(format!("{}: \"{signal}\"", opening.author.name()), &opening.url));
    let outsider = is_outsider.then(|| Evidence::new(format!("{} is not a maintainer", opening.author.name())));

    let finding =
        Finding::new(Kind::Thread, Target::of_thread(ticket, thread), &ticket.title, judgement.reasoning.clone())
            .within(ticket, &opening.url)
            .pane(Pane::Threads)
            .active_at(thread.comments.last().unwrap_or(opening).created_at)
            .confidence(Confidence::Medium)
            .evidence(quoted.into_iter().chain([history]).chain(outsider))
            .detail("disposition", judgement.disposition.name())
            .detail("type", judgement.disposition.kind())
            .detail("reasoning", &judgement.reasoning)
            .detail("addressed", addressed.is_ok())
            .detail("commit", addressed.as_ref().ok().map(|commit| &commit.sha))
            .detail("abstained", judgement.disposition == Disposition::Abstained)
            .detail("outsider", is_outsider);
    let finding = match &judgement.disposition {
        Disposition::NeedsDecision | Disposition::Abstained => finding.detail("question", &opening.body),
        Disposition::PolicyOverride { citation, .. } => finding
            .evidence([Evidence::new(format!("{}:{}: \"{}\"", citation.file, citation.line, citation.quote))])
            .detail("policy", citation),
        Disposition::Accept(_) => finding,
    };

    // A changed line is no proof of a fix, so only the thread's or the pull request's author resolves in a batch.
    let is_own = opening.author.is_viewer || ticket.author.is_viewer;
    let can_resolve = addressed.is_ok() && !ReplyKind::Resolve.was_posted(thread);
    match judgement.disposition {
        Disposition::PolicyOverride { .. } => {
            match policy_reply(ticket, thread, snapshot).filter(|_| !ReplyKind::Policy.was_posted(thread)) {
                Some(body) => finding
                    .confidence(Confidence::High)
                    .recommend(Action::Reply { body, resolve: false }, Urgency::Medium),
                None => finding.flag("policy explained", Urgency::None),
            }
        }
        Disposition::Accept(_) if can_resolve && is_own => {
            finding.confidence(Confidence::High).recommend(Action::Resolve, Urgency::Medium)
        }
        Disposition::Accept(_) if can_resolve => finding.propose(Action::Resolve, Urgency::Medium),
        Disposition::Accept(kind) => finding.flag(&format!("to do ({kind})"), Urgency::Low),
        Disposition::Abstained if can_resolve => {
            finding.confidence(Confidence::Low).propose(Action::Resolve, Urgency::Medium)
        }
        Disposition::Abstained => finding.confidence(Confidence::Low).flag("your decision", Urgency::Info),
        Disposition::NeedsDecision => finding.flag("your decision", Urgency::Low),
    }
}
