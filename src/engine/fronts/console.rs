//! What the console keeps between sittings: decisions, drafts, saved views and the time of the last
//! sitting.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use jiff::Timestamp;

use crate::domain::item::{SavedDecision, former_keys};
use crate::domain::run::Run;
use crate::domain::settings::SavedReply;
use crate::domain::status::NoveltyKey;
use crate::engine::Engine;
use crate::store::Store;

pub(in crate::engine) const ALLOWED_LABELS: &str = "allowed labels";
pub(in crate::engine) const SEEN: &str = "seen";
pub(in crate::engine) const SAVED_REPLIES: &str = "saved replies";
const VIEWS: &str = "views";
pub(in crate::engine) const SITTING_END: &str = "sitting";

/// The console's part of one repository's store. It can read the journal of runs, but not write to
/// it.
#[derive(Clone, Copy)]
pub struct ConsoleStore<'a> {
    store: &'a Store,
}

impl Engine {
    pub fn console(&self) -> ConsoleStore<'_> {
        ConsoleStore { store: &self.store }
    }
}

impl ConsoleStore<'_> {
    #[cfg(test)]
    pub fn path(self) -> std::path::PathBuf {
        self.store.path()
    }

    /// By item id.
    pub fn decisions(self) -> Result<HashMap<String, SavedDecision>> {
        self.store.decisions()
    }

    /// Saves decisions by item id; `None` forgets one.
    pub fn decide(self, changes: &[(String, Option<SavedDecision>)]) -> Result<()> {
        self.store.decide(changes)
    }

    /// A number that changes whenever another process writes to the store.
    pub fn outside_changes(self) -> Result<i64> {
        self.store.outside_changes()
    }

    /// Texts that were begun and not approved, by a key that starts with the item's id.
    pub fn drafts(self) -> Result<Vec<(String, String)>> {
        for (key, text) in self.store.drafts()? {
            if let Some(present) = former_keys::present_draft_key(&key) {
                self.save_draft(&present, "", &text)?;
                self.store.change_draft(&key, |_| None)?;
            }
        }
        self.store.drafts()
    }

    /// Replaces `before` by `now`, and keeps what another console has written there. A blank draft
    /// is forgotten.
    pub fn save_draft(self, key: &str, before: &str, now: &str) -> Result<()> {
        self.store.change_draft(key, |stored| {
            let text = crate::text::merged_edits(before, now, &stored.unwrap_or_default());
            (!text.is_empty()).then_some(text)
        })
    }

    /// Filters, by the name that they were saved under.
    pub fn views(self) -> Result<BTreeMap<String, String>> {
        Ok(self.store.mark(VIEWS)?.unwrap_or_default())
    }

    /// An empty filter forgets the view.
    pub fn save_view(self, name: &str, filter: &str) -> Result<()> {
        self.store
            .change_mark(VIEWS, |stored: Option<BTreeMap<String, String>>| {
                let mut views = stored.unwrap_or_default();
                views.insert(name.to_owned(), filter.to_owned());
                views.retain(|_, filter| !filter.is_empty());
                Some(views)
            })
    }

    /// Lets approve-all take these labels in this repository, or stops it from taking them.
    pub fn allow_labels(self, labels: &[String], are_allowed: bool) -> Result<()> {
        self.store
            .change_mark(ALLOWED_LABELS, |stored: Option<BTreeSet<String>>| {
                let mut all = stored.unwrap_or_default();
                all.retain(|label| !labels.contains(label));
                if are_allowed {
                    all.extend(labels.iter().cloned());
                }
                Some(all)
            })
    }

    /// Adds to what the operator has seen, by ticket.
    pub fn note_seen(self, things: &[(u64, NoveltyKey)]) -> Result<()> {
        self.store.change_mark(
            SEEN,
            |stored: Option<BTreeMap<u64, BTreeSet<NoveltyKey>>>| {
                let mut all = stored.unwrap_or_default();
                for (number, key) in things {
                    all.entry(*number).or_default().insert(*key);
                }
                Some(all)
            },
        )
    }

    /// Saves a reply for later. One that is saved already is forgotten instead. Says whether it is
    /// saved now.
    pub fn toggle_saved_reply(self, reply: &SavedReply) -> Result<bool> {
        let mut is_saved = false;
        self.store
            .change_mark(SAVED_REPLIES, |stored: Option<Vec<SavedReply>>| {
                let mut all = stored.unwrap_or_default();
                is_saved = all.extract_if(.., |it| it.body.0 == reply.body.0).count() == 0;
                if is_saved {
                    all.push(reply.clone());
                }
                Some(all)
            })?;
        Ok(is_saved)
    }

    pub fn end_sitting(self, now: Timestamp) -> Result<()> {
        self.store.set_mark(SITTING_END, &now)
    }

    /// Newest first.
    pub fn runs(self) -> Result<Vec<Run>> {
        self.store.runs()
    }
}
