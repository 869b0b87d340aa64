//! What a review thread asks for, and whether that has been done.

mod conversation;
pub mod disposition;
pub mod evidence;
mod patterns;
mod policy_leads;
pub mod tracing;

pub use patterns::known_patterns;
pub use policy_leads::policy_lead;

use super::Maintainers;
use crate::domain::item::Target;
use crate::domain::markers;
use crate::domain::reading::ThreadReading;
use crate::domain::snapshot::{Policy, Snapshot};
use crate::domain::status::{Citation, CommitEvidence, Disposition, Judgement, ThreadStatus};
use crate::domain::ticket::RequestKind;
use crate::domain::ticket::{Author, ChangeExtent, Comment, Commit, Thread, Ticket, same_login};
use crate::prose::Prose;
use crate::text::{inert, quote};
use conversation::Conversation;

/// Why tidewatch replied. The kind is recorded in a hidden marker at the end of the reply.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ReplyKind {
    Resolve,
    Policy,
    Reply,
}

impl ReplyKind {
    pub fn marker(self, thread: &Thread) -> String {
        markers::thread_reply(&thread.id, self)
    }

    pub fn was_posted(self, thread: &Thread) -> bool {
        thread
            .comments
            .iter()
            .any(|comment| self.is_marked_on(comment, thread))
    }

    fn is_marked_on(self, comment: &Comment, thread: &Thread) -> bool {
        comment.by_product() && comment.carries(&self.marker(thread))
    }
}

pub fn evidence_reply(thread: &Thread, evidence: &CommitEvidence) -> String {
    let lines = match evidence.extent {
        ChangeExtent::Beside => "lines beside the flagged ones",
        ChangeExtent::Flagged | ChangeExtent::Suggested => "flagged lines",
    };
    format!(
        "The {lines} ({}:{}) changed {}.",
        inert(&thread.path),
        thread.range(),
        evidence.when()
    )
}

pub fn fix_reply(commit: &Commit) -> String {
    format!("Fixed in {}.", commit.sha)
}

/// The reply that quotes policy, if the thread contradicts any.
pub fn policy_reply(ticket: &Ticket, thread: &Thread, snapshot: &Snapshot) -> Option<String> {
    let Disposition::PolicyOverride { citation, .. } = assess(ticket, thread, snapshot).disposition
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
        "This goes against a decision in the repository's written policy, so it stays as it is:\n\n\
         {}\n\n{}:{line}",
        quote(text),
        inert(file)
    )
}

pub(super) fn status(
    ticket: &Ticket,
    thread: &Thread,
    maintainers: &Maintainers,
    snapshot: &Snapshot,
) -> ThreadStatus {
    let viewer = snapshot
        .repository
        .as_ref()
        .map(|repository| &repository.viewer);
    let said = Conversation::of(ticket, thread);
    let addressed_by = evidence::weigh(&said, snapshot);
    ThreadStatus {
        judgement: assess(ticket, thread, snapshot),
        state: said.state(addressed_by.as_ref().ok()),
        is_confirmed: addressed_by
            .as_ref()
            .is_ok_and(|it| evidence::is_confirmed(&said, it)),
        addressed_by,
        is_from_outsider: !is_insider(
            &thread.opening().author,
            policy(ticket, snapshot),
            maintainers,
        ),
        awaits_viewer: viewer.is_some_and(|viewer| awaits_viewer(ticket, thread, viewer)),
    }
}

/// Judges what the thread asks for. A model's reading may correct the rules, but cannot overturn
/// written policy or settle an open question.
pub fn assess(ticket: &Ticket, thread: &Thread, snapshot: &Snapshot) -> Judgement {
    let policy = policy(ticket, snapshot);
    let by_rules = disposition::of(ticket, thread, policy);
    let reading = snapshot.reading(&Target::of_thread(ticket, thread));
    let Some(ThreadReading {
        kind,
        policy: quoted,
        reasoning,
        ..
    }) = reading.and_then(|it| it.of_thread())
    else {
        return by_rules;
    };
    let cited = |(file, quote): &(String, String)| disposition::cite(file, quote, policy?);
    let is_known_bug = by_rules.pattern.as_ref().is_some_and(|it| it.is_bug);
    let disposition = match (&by_rules.disposition, *kind, quoted.as_ref().map(cited)) {
        (Disposition::PolicyOverride { .. }, ..) | (.., Some(None)) => return by_rules,
        (_, Some(kind), Some(Some(citation))) => Disposition::PolicyOverride { citation, kind },
        (Disposition::Abstained, None, _) => Disposition::NeedsDecision,
        (Disposition::NeedsDecision, ..) | (_, None, _) => return by_rules,
        _ if is_known_bug => Disposition::Accept(RequestKind::Bug),
        (_, Some(kind), None) => Disposition::Accept(kind),
    };
    if disposition == by_rules.disposition {
        return by_rules;
    }
    Judgement {
        disposition,
        reasoning: reasoning.clone(),
        by_model: true,
        ..by_rules
    }
}

/// Whether a model should be asked about the thread. Besides those on which the rules abstain, it
/// is asked about some that they accept, because a bug or a request that goes against policy often
/// reads like any other request.
pub fn is_worth_a_model(ticket: &Ticket, thread: &Thread, snapshot: &Snapshot) -> bool {
    let has_policy =
        policy(ticket, snapshot).is_some_and(|policy| policy.public_files().next().is_some());
    match assess(ticket, thread, snapshot).disposition {
        Disposition::Abstained => true,
        Disposition::Accept(RequestKind::Feature) if thread.suggestion().is_none() => true,
        Disposition::Accept(_) => has_policy,
        Disposition::PolicyOverride { .. } | Disposition::NeedsDecision => false,
    }
}

/// Whether the last word is someone else's, in a thread that the viewer has a part in.
fn awaits_viewer(ticket: &Ticket, thread: &Thread, viewer: &str) -> bool {
    let last = thread.comments.last().unwrap_or(thread.opening());
    let has_part = ticket.author.is_viewer
        || thread
            .comments
            .iter()
            .any(|comment| comment.author.is_viewer);
    !thread.resolved
        && !last.author.is_viewer
        && (has_part || Prose::of(&last.body).mention_of(viewer).is_some())
}

pub fn policy<'a>(ticket: &Ticket, snapshot: &'a Snapshot) -> Option<&'a Policy> {
    snapshot.policies.get(&ticket.pull.as_deref()?.base)
}

pub fn is_insider(author: &Author, policy: Option<&Policy>, maintainers: &Maintainers) -> bool {
    maintainers.include(author)
        || (author.is_app
            && policy.is_some_and(|policy| {
                policy
                    .settings
                    .trusted_bots
                    .iter()
                    .any(|bot| same_login(bot, author.name()))
            }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{comment, issue, person};

    #[test]
    fn a_thread_awaits_the_viewer_only_for_a_mention_of_their_whole_name_in_the_writers_own_words()
    {
        let awaits = |body: &str| {
            let thread = Thread {
                comments: vec![comment(person("sam", "NONE"), body, 1)],
                ..Thread::default()
            };
            awaits_viewer(&issue("Change", ""), &thread, "mel")
        };
        let bodies = [
            "@Mel, why?",
            "@melissa, why?",
            "> @mel said\n\nWhy?",
            "Use `@mel`.",
        ];
        assert_eq!(bodies.map(awaits), [true, false, false, false]);
    }
}
