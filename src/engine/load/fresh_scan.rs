//! A scan of what GitHub has now, or of the cache with a warning if GitHub cannot be read.

use anyhow::Result;
use jiff::Timestamp;

use crate::domain::item::{Item, Scope};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::LineHistory;
use crate::engine::load::PARTIAL_HISTORY;
use crate::engine::sync::UnreadPart;
use crate::engine::{Engine, Front};
use crate::github;
use crate::scan::Scan;
use crate::text::span;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct FreshScan {
    pub snapshot: Snapshot,
    pub items: Vec<Item>,
    /// Why GitHub's part is missing or old.
    pub failure: Option<anyhow::Error>,
}

impl Engine {
    /// The threads' line histories, as the cache currently has them.
    pub fn line_histories(&self) -> Result<Arc<BTreeMap<String, LineHistory>>> {
        super::shared::line_histories(&self.cache)
    }

    /// Scans the cache again, for the readings that have come since.
    pub fn add_readings(
        &self,
        scanned: &mut FreshScan,
        scan: Scan,
        scopes: &[Scope],
    ) -> Result<()> {
        scanned.snapshot.readings = super::shared::readings(&self.cache)?;
        scanned.items = self
            .loader()
            .decided_items_by(scan, &scanned.snapshot, scopes)?;
        Ok(())
    }

    pub async fn fresh_scan(
        &self,
        scan: Scan,
        scopes: &[Scope],
        front: Front<'_>,
    ) -> Result<FreshScan> {
        let mut failure = self.sync(scopes, front.report).await.err();
        if let Some(cost) = self.consult(scopes, front.report).await? {
            (front.warn)(&cost);
        }
        let mut snapshot = self.loader().learned_snapshot(scopes)?;
        let backend = snapshot.backend();
        let on_github: Vec<Scope> = scopes
            .iter()
            .copied()
            .filter(|scope| scope.needs_github(backend))
            .collect();
        if on_github.is_empty()
            && let Some(error) = failure.take()
        {
            snapshot.warnings.push(format!(
                "GitHub was not consulted, so what only it knows, such as a squash merge or the \
                 base of an open pull request, may be missed: {error:#}"
            ));
        }
        let part = failure.as_ref().and_then(|it| it.downcast_ref().copied());
        let of_queue = failure
            .as_ref()
            .filter(|_| part != Some(UnreadPart::History));
        if failure.is_some() && of_queue.is_none() {
            snapshot.warnings.push(PARTIAL_HISTORY.to_owned());
        }
        if ((of_queue.is_some() && part.is_none()) || self.is_offline())
            && let Some(at) = snapshot.synced_at
        {
            let age = span(Timestamp::now().as_second() - at.as_second());
            snapshot.warnings.push(format!(
                "GitHub was not read; this is the cache, last synced {age} ago."
            ));
        }
        if let Some(error) = of_queue {
            let is_affected =
                |scope: &Scope| part != Some(UnreadPart::Issues) || !scope.is_of_pulls_alone();
            for scope in on_github.into_iter().filter(is_affected) {
                snapshot.unread.insert(scope, github::explain(error));
            }
        }
        for warning in &snapshot.warnings {
            (front.warn)(&format!("warning: {warning}"));
        }
        for (scope, why) in &snapshot.unread {
            let warning = format!("The {scope} scope is incomplete: {why}");
            // A failure is reported separately, so the warning is not printed then.
            if of_queue.is_none() {
                (front.warn)(&format!("warning: {warning}"));
            }
            snapshot.warnings.push(warning);
        }
        Ok(FreshScan {
            items: self.loader().decided_items_by(scan, &snapshot, scopes)?,
            snapshot,
            failure,
        })
    }
}
