//! Actions on review threads. The reply comes first, so a thread is never resolved without its reason.

use super::{Builder, Refusable};
use crate::model::*;
use crate::scan::threads::{ReplyKind, evidence, evidence_reply, policy_reply};

const WITHOUT_EVIDENCE: &str = "Resolving this thread by the maintainer's decision.";

impl<'a> Builder<'a> {
    fn thread(&self) -> Refusable<&'a Thread> {
        let Target::Thread { id, .. } = &self.order.subject.target else { return Err("it is not a thread".to_owned()) };
        self.ticket()?.thread(id).ok_or_else(|| "the thread was deleted".to_owned())
    }

    pub fn reply(&mut self, body: &str, resolve: bool) -> Refusable {
        let thread = self.thread()?;
        let quotes_policy = policy_reply(self.ticket()?, thread, self.snapshot).is_some_and(|reply| reply == body);
        let kind = if resolve {
            ReplyKind::Resolve
        } else if quotes_policy {
            ReplyKind::Policy
        } else {
            ReplyKind::Reply
        };
        self.post(Some(thread), body, Some(kind.marker(thread)))?;
        if resolve { self.set_resolved(true) } else { Ok(()) }
    }

    pub fn resolve(&mut self) -> Refusable {
        let thread = self.thread()?;
        if thread.resolved {
            return self.set_resolved(true);
        }
        let body = match evidence::addressing_commit(self.ticket()?, thread, self.snapshot) {
            Ok(commit) if self.order.cites_commit => evidence_reply(thread, commit),
            Err(why) if self.order.cites_commit => return Err(format!("the commit evidence no longer holds: {why}")),
            _ => WITHOUT_EVIDENCE.to_owned(),
        };
        let is_repeat = |comment: &Comment| {
            comment.by_product() && comment.body.starts_with(&body) && !comment.carries(&self.marker("post"))
        };
        if thread.comments.iter().any(is_repeat) { self.set_resolved(true) } else { self.reply(&body, true) }
    }

    pub fn set_resolved(&mut self, resolved: bool) -> Refusable {
        self.push(Step::Resolution { number: self.ticket()?.number, thread: self.thread()?.id.clone(), resolved });
        Ok(())
    }
}
