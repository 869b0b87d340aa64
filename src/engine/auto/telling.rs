//! Reports an unattended run: first it records the waiting items for the console, then it saves the
//! digest, and then it sends the notification.

use anyhow::Result;

use super::memory::Audience;
use super::{AutoRun, RoutedScan};
use crate::auto::digest::{self, News};
use crate::auto::rows::Coverage;
use crate::domain::item::{Item, Scope};
use crate::domain::run::Run;
use crate::domain::snapshot::Snapshot;
use crate::github;

/// The fewest rate-limit points with which the digest is written. Creating it takes several
/// listings of changed issues, to be sure that it exists only once.
const LEAST_POINTS: u64 = 50;

impl AutoRun<'_> {
    pub(super) async fn tell(&mut self, scan: &RoutedScan, may_create_digest: bool) -> Result<()> {
        let waiting = self.waiting(scan);
        let complete = self.coverage(scan);
        self.memory.note_staged(&waiting, &complete)?;
        if !self.may_save_digest(scan) {
            return Ok(());
        }
        if scan
            .snapshot
            .repository
            .as_ref()
            .is_some_and(|it| !it.has_issues)
        {
            (self.front.warn)("No digest is kept, since it would be an issue.");
            return Ok(());
        }
        let stop = scan.failure.as_ref().and_then(|it| it.downcast_ref());
        if matches!(
            stop,
            Some(github::Error::BudgetSpent {
                left: ..LEAST_POINTS,
                ..
            })
        ) {
            (self.front.warn)(
                "Too few points are left to write the digest whole, so the next run writes it.",
            );
            return Ok(());
        }
        let runs = self.memory.untold_runs(Audience::Digest)?;
        let snapshot = Snapshot {
            now: scan.snapshot.now,
            ..self.loader.snapshot(&[])?
        };
        let news = News {
            snapshot: &snapshot,
            runs: &runs,
            waiting,
            complete: &complete,
            unread: &scan.snapshot.unread,
        };
        let mut new = Vec::new();
        let saved = self.save_digest(&news, may_create_digest, &mut new).await;
        // Rows that reached the digest will not be new to the next run, so they are announced even
        // if a later step failed.
        self.outcome.notification = digest::notification(&new);
        if let Some(message) = &self.outcome.notification {
            self.warn_of(&crate::notify::send(&scan.snapshot.settings.notify, message).await);
        }
        match saved {
            Ok(place) => {
                self.outcome.digest = Some(place);
                self.memory.note_told(Audience::Digest, &runs)?;
            }
            Err(error) => self
                .outcome
                .failures
                .push(error.context("the digest is not up to date")),
        }
        Ok(())
    }

    /// The items that are left for a person.
    fn waiting<'s>(&self, scan: &'s RoutedScan) -> Vec<&'s Item> {
        let tasks = self.outcome.runs.iter().flat_map(Run::verified_tasks);
        let done: Vec<&String> = tasks.map(|task| &task.order.id).collect();
        let items = scan.routed.iter().map(|it| &it.item);
        items
            .filter(|item| item.needs_review() && !done.contains(&&item.id))
            .collect()
    }

    /// Returns what the scan covered completely. An item that it did not find there is gone.
    fn coverage(&self, scan: &RoutedScan) -> Coverage {
        let scanned = &scan.snapshot;
        let is_complete = |scope: &Scope| {
            !scanned.unread.contains_key(scope)
                && (scanned.has_checkout || scope.needs_github(scanned.backend()))
        };
        let scopes: Vec<Scope> = self.scopes.iter().copied().filter(is_complete).collect();
        Coverage {
            has_parked: scan.mode.has_evidence_tier && scopes.contains(&Scope::Github),
            scopes,
        }
    }

    fn may_save_digest(&self, scan: &RoutedScan) -> bool {
        let is_within_reach = if self.workspace.has_github() {
            !self.loader.options.offline
        } else {
            !scan.mode.is_off_default_branch
        };
        self.has_digest()
            && scan.snapshot.settings.tidy.digest
            && is_within_reach
            && !self.cancel.is_cancelled()
    }
}
