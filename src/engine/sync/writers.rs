//! Who can write to the repository. GitHub is asked, because an author's association hides private
//! members from some tokens.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::SignedDuration;
use rayon::prelude::*;

use super::CacheSync;
use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Association, Permission, Ticket};
use crate::engine::load::facts::Writers;
use crate::prose::{Prose, VoteKind};
use crate::status::Maintainers;
use crate::store::Tickets;

/// The most people asked about at once. Each costs a request, so a large repository takes several
/// syncs.
const PEOPLE_AT_ONCE: usize = 20;
const ANSWER_LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);

impl CacheSync<'_> {
    /// Checks the access of those who wrote markers, so that a digest or a reminder is recognised
    /// whichever token wrote it and whichever reads it.
    pub(super) async fn vouch_for_markers(&self) -> Result<()> {
        let all = self.cache.tickets()?.into_par_iter();
        let unproven: Tickets = all
            .filter(|(_, it)| it.is_open() && it.unproven_markers().next().is_some())
            .collect();
        if unproven.is_empty() {
            return Ok(());
        }
        let logins: BTreeSet<&str> = unproven
            .values()
            .flat_map(|ticket| ticket.unproven_markers())
            .collect();
        let writers = self.ask_about(logins, usize::MAX).await?;
        let mut vouched = Vec::new();
        for ticket in unproven.values() {
            if ticket.unproven_markers().any(|it| writers.include(it)) {
                let mut ticket = Ticket::clone(ticket);
                ticket.vouch_for(|login| writers.include(login));
                vouched.push(ticket);
            }
        }
        self.cache.update(&vouched, &[])
    }

    /// Asks whether openers who may be members can write, which routing needs to know.
    pub(super) async fn ask_about_openers(&self, snapshot: &Snapshot) -> Result<()> {
        if !crate::conventions::routing::is_enabled(snapshot) || !snapshot.may(Permission::Write) {
            return Ok(());
        }
        let maintainers = Maintainers::of(snapshot);
        let likeliest_first: BTreeSet<(bool, &str)> = snapshot
            .open_issues()
            .filter(|issue| !issue.author.is_app && !issue.author.is_insider())
            .filter_map(|issue| {
                let acts_as_one =
                    maintainers.include(&issue.author) || markers::mentions_route(&issue.body);
                (acts_as_one || issue.author.association == Association::Contributor)
                    .then_some((!acts_as_one, issue.author.login.as_deref()?))
            })
            .collect();
        let logins = likeliest_first.into_iter().map(|(_, login)| login);
        self.ask_about(logins, PEOPLE_AT_ONCE).await.map(drop)
    }

    /// Asks whether those who approved in a comment can push. A review already says that of its
    /// writer.
    pub(super) async fn ask_about_approvers(&self, snapshot: &Snapshot) -> Result<()> {
        if !snapshot.may(Permission::Write) {
            return Ok(());
        }
        let maintainers = Maintainers::of(snapshot);
        let is_approval = |body: &str| {
            Prose::of(body)
                .vote()
                .is_some_and(|vote| vote.kind == VoteKind::Approval)
        };
        let comments = snapshot.open_pulls().flat_map(|ticket| &ticket.comments);
        let logins: BTreeSet<&str> = comments
            .filter(|it| maintainers.include(&it.author))
            .filter(|it| maintainers.can_push(&it.author).is_none() && is_approval(&it.body))
            .filter_map(|it| it.author.login.as_deref())
            .collect();
        self.ask_about(logins, PEOPLE_AT_ONCE).await.map(drop)
    }

    async fn ask_about(
        &self,
        logins: impl IntoIterator<Item = &str>,
        most_requests: usize,
    ) -> Result<Writers> {
        let mut writers = self.cache.get::<Writers>()?;
        let now = self.repository.read_at;
        writers
            .answers
            .retain(|_, (_, asked)| now.duration_since(*asked).abs() < ANSWER_LIFETIME);
        self.cache.put(&writers)?;
        let mut requests = 0;
        for login in logins {
            if requests < most_requests && !writers.answers.contains_key(login) {
                let can_write = self.client.can_write(login).await?;
                writers.answers.insert(login.to_owned(), (can_write, now));
                self.cache.put(&writers)?;
                requests += 1;
            }
        }
        Ok(writers)
    }
}
