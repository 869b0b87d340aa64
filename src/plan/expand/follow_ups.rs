//! Threads as follow-up records. The plan's threads of one pull request and kind share a record.

use super::{Builder, Refusable};
use crate::conventions::follow_ups;
use crate::conventions::records::Facets;
use crate::domain::action::Action;
use crate::domain::item::Order;
use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{RequestKind, Thread, Ticket};
use crate::status::thread::assess;
use crate::text::{code, defused, inert};

const BUG_CRITERIA: &str = "- Each defect is reproduced\n\
    - A regression test for each fails before the fix and passes after it\n- Each defect is fixed";
const FEATURE_CRITERIA: &str = "- Only what was asked is done\n\
    - The file's conventions are followed\n- Any new behaviour is tested";
const COMMON_CRITERIA: &str = "- It lands on the pull request's own branch, with no force-push and \
    no new pull request\n- CI passes";

impl<'a> Builder<'a> {
    pub fn queue(&mut self) -> Refusable {
        let ticket = self.ticket()?;
        let snapshot = self.snapshot;
        let queued = |order: &Order| {
            let Action::Queue { kind } = order.action else {
                return None;
            };
            if order.subject.target.number() != Some(ticket.number) {
                return None;
            }
            let thread = snapshot.thread_of(&order.subject.target)?;
            Some((
                thread,
                kind.or_else(|| assess(ticket, thread, snapshot).disposition.kind())
                    .unwrap_or(RequestKind::Feature),
            ))
        };
        let (own, kind) = queued(self.order).ok_or("the thread was deleted")?;
        let fingerprint = follow_ups::fingerprint(ticket.number, kind);
        let known = follow_ups::bundles(snapshot)
            .remove(&ticket.number)
            .unwrap_or_default();
        if let Some(open) = known
            .iter()
            .find(|bundle| bundle.is_open && bundle.fingerprint == fingerprint)
        {
            let standing = if open.threads.contains(&own.id) {
                "is in"
            } else {
                "waits for the next follow-up after"
            };
            self.expansion
                .remarks
                .push(format!("{} {standing} {}.", own.place(), open.name));
            return Ok(());
        }
        let threads: Vec<&Thread> = self
            .queued
            .iter()
            .filter_map(queued)
            .filter(|(_, other)| *other == kind)
            .map(|(thread, _)| thread)
            .collect();
        let ids = threads
            .iter()
            .map(|thread| thread.id.as_str())
            .collect::<Vec<_>>()
            .join(" ");
        let each = |line: &dyn Fn(&Thread) -> String| {
            threads
                .iter()
                .map(|thread| line(thread))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let identity = [markers::fingerprint(&fingerprint), markers::follow_up(&ids)].join("\n");
        let body = format!(
            "Review feedback on #{}.\n\n## Current State\n\n{}\n## Deliverables\n\n{}\n\n\
             ## Acceptance Criteria\n\n{}\n{COMMON_CRITERIA}\n\n\
             {identity}",
            ticket.number,
            each(&|thread| state_of(ticket, thread, snapshot)),
            each(&|thread| format!(
                "- [ ] Address {} ({})",
                code(&thread.place()),
                ticket.url_of(thread.opening())
            )),
            if kind == RequestKind::Bug {
                BUG_CRITERIA
            } else {
                FEATURE_CRITERIA
            },
        );
        let mut facets = Facets::default();
        facets.set("type", &kind.to_string())?;
        facets.set("origin", "capture")?;
        // The marker is the same for every thread of the record, so that only the first thread
        // files it.
        let marker = markers::step([&fingerprint, &ids, &known.len().to_string()]);
        self.new_record(
            &format!("PR #{} review: {kind} follow-ups", ticket.number),
            &body,
            &facets,
            marker,
        )?;
        if threads.first().is_some_and(|first| first.id != own.id) {
            self.expansion.fallback = None;
            self.expansion.irreversible = Vec::new();
        }
        Ok(())
    }
}

fn state_of(ticket: &Ticket, thread: &Thread, snapshot: &Snapshot) -> String {
    let opening = thread.opening();
    let judgement = assess(ticket, thread, snapshot);
    let words: String = defused(&crate::text::redacted(opening.body.trim()))
        .lines()
        .map(|line| format!("> {line}").trim_end().to_owned() + "\n")
        .collect();
    let pattern = judgement.pattern.map(|pattern| {
        format!(
            " Known pattern: {}, \"{}\".",
            code(&pattern.file),
            inert(&pattern.section)
        )
    });
    format!(
        "**{}**, by {}: {}\n\n{words}\n{}{}\n",
        code(&thread.place()),
        inert(opening.author.name()),
        ticket.url_of(opening),
        inert(&judgement.reasoning),
        pattern.unwrap_or_default()
    )
}
