//! Queues the operator's work for the store, so that no key waits for the disk. A save that fails,
//! as on a full disk, is tried again.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, Result};

use crate::domain::item::{Choice, SavedDecision};
use crate::domain::status::NoveltyKey;
use crate::engine::{Engine, Fleet};
use crate::tui::effects::ReviewChange;

#[derive(Default)]
pub struct Unsaved {
    /// The decisions, by item id. `None` means that the stored decision is to be removed.
    pub decisions: BTreeMap<String, Option<SavedDecision>>,
    /// All other changes, oldest first.
    pub changes: VecDeque<StoreChange>,
}

#[derive(Clone)]
pub enum StoreChange {
    Review(ReviewChange),
    Draft {
        key: String,
        before: String,
        now: String,
    },
    Seen {
        repo: String,
        things: Vec<(u64, NoveltyKey)>,
    },
}

impl StoreChange {
    fn save(&self, fleet: &Fleet) -> Result<()> {
        match self {
            Self::Review(it) => fleet
                .of(&it.repo)?
                .save_review(it.number, &it.before, &it.now)
                .context("your review is not saved"),
            Self::Draft { key, before, now } => {
                match fleet.0.iter().find(|engine| engine.owns(key)) {
                    Some(engine) => engine
                        .console()
                        .save_draft(key, before, now)
                        .context("your draft is not saved"),
                    None => Ok(()),
                }
            }
            Self::Seen { repo, things } => fleet
                .of(repo)?
                .console()
                .note_seen(things)
                .context("what you have seen is not saved"),
        }
    }
}

/// A queue that any thread may save. An entry stays in it until it is on the disk.
#[derive(Clone, Default)]
pub struct SaveQueue {
    unsaved: Arc<Mutex<Unsaved>>,
    /// One thread writes at a time, so that an older value never follows a newer one.
    writing: Arc<Mutex<()>>,
}

impl SaveQueue {
    pub fn unsaved(&self) -> MutexGuard<'_, Unsaved> {
        self.unsaved.lock().expect("no holder panics")
    }

    pub fn is_empty(&self) -> bool {
        let unsaved = self.unsaved();
        unsaved.decisions.is_empty() && unsaved.changes.is_empty()
    }

    pub fn is_writing(&self) -> bool {
        self.writing.try_lock().is_err()
    }

    pub fn save(&self, fleet: &Fleet) -> Result<()> {
        let _alone = self.writing.lock().expect("no holder panics");
        let decisions = self.unsaved().decisions.clone();
        for engine in &fleet.0 {
            let own = decisions.iter().filter(|(id, _)| engine.owns(id));
            let own = Vec::from_iter(own.map(|(id, decision)| (id.clone(), decision.clone())));
            if !own.is_empty() {
                engine
                    .console()
                    .decide(&own)
                    .context("this decision is not saved")?;
            }
        }
        self.unsaved()
            .decisions
            .retain(|id, now| decisions.get(id) != Some(now));
        let oldest = || self.unsaved().changes.front().cloned();
        while let Some(change) = oldest() {
            change.save(fleet)?;
            self.unsaved().changes.pop_front();
        }
        Ok(())
    }

    /// Returns a repository's stored decisions, with the unsaved ones applied on top.
    pub fn decisions_of(&self, engine: &Engine) -> Result<HashMap<String, SavedDecision>> {
        // The unsaved decisions are copied first, because one may be saved and leave the queue
        // while the store is being read.
        let unsaved = self.unsaved().decisions.clone();
        let mut all = engine.console().decisions()?;
        for (id, decision) in unsaved.into_iter().filter(|(id, _)| engine.owns(id)) {
            match decision {
                Some(decision) => all.insert(id, decision),
                None => all.remove(&id),
            };
        }
        Ok(all)
    }
}

impl Unsaved {
    /// Returns the unsaved texts that the operator wrote, as pairs of a place and its text.
    pub fn texts(&self) -> Vec<(String, String)> {
        let mut texts = Vec::new();
        for (id, decision) in &self.decisions {
            if let Some(Choice::Approve { action }) = decision.as_ref().map(|it| &it.choice) {
                for mut part in action.parts().iter().cloned() {
                    texts.extend(part.own_words_mut().map(|it| (id.clone(), it.clone())));
                }
            }
        }
        let latest = BTreeMap::from_iter(self.changes.iter().filter_map(|change| match change {
            StoreChange::Review(it) => Some(((&it.repo, it.number), &it.now)),
            _ => None,
        }));
        for ((repo, number), review) in latest {
            texts.push((format!("{repo}#{number}"), review.body.clone()));
            for finding in &review.findings {
                let place = format!("{repo}#{number} {}", finding.place());
                texts.extend(finding.text.clone().map(|text| (place, text)));
            }
        }
        texts.retain(|(_, text)| !text.is_empty());
        texts
    }
}
