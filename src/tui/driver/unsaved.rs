//! Decisions and reviews on their way to the store. What a full disk refuses is tried again.

use std::collections::{BTreeMap, HashMap, VecDeque};

use anyhow::{Context, Result};

use crate::domain::item::{Choice, SavedDecision};
use crate::engine::{Engine, Fleet};
use crate::tui::effects::ReviewChange;

#[derive(Default)]
pub struct Unsaved {
    /// By item id. `None` forgets a decision.
    pub decisions: BTreeMap<String, Option<SavedDecision>>,
    /// Oldest first.
    pub reviews: VecDeque<ReviewChange>,
}

impl Unsaved {
    pub fn is_empty(&self) -> bool {
        self.decisions.is_empty() && self.reviews.is_empty()
    }

    pub fn save(&mut self, fleet: &Fleet) -> Result<()> {
        for engine in &fleet.0 {
            let own = self.decisions.iter().filter(|(id, _)| engine.owns(id));
            let own = Vec::from_iter(own.map(|(id, decision)| (id.clone(), decision.clone())));
            if !own.is_empty() {
                engine
                    .console()
                    .decide(&own)
                    .context("this decision is not saved")?;
                self.decisions.retain(|id, _| !engine.owns(id));
            }
        }
        self.decisions.clear();
        while let Some(ReviewChange {
            repo,
            number,
            before,
            now,
        }) = self.reviews.front()
        {
            let saved = fleet.of(repo)?.save_review(*number, before, now);
            saved.context("your review is not saved")?;
            self.reviews.pop_front();
        }
        Ok(())
    }

    /// A repository's stored decisions, with those that are not stored yet.
    pub fn decisions_of(&self, engine: &Engine) -> Result<HashMap<String, SavedDecision>> {
        let mut all = engine.console().decisions()?;
        for (id, decision) in self.decisions.iter().filter(|(id, _)| engine.owns(id)) {
            match decision {
                Some(decision) => all.insert(id.clone(), decision.clone()),
                None => all.remove(id),
            };
        }
        Ok(all)
    }

    /// What the operator wrote, each text with where it belongs.
    pub fn texts(&self) -> Vec<(String, String)> {
        let mut texts = Vec::new();
        for (id, decision) in &self.decisions {
            if let Some(Choice::Approve { action }) = decision.as_ref().map(|it| &it.choice) {
                for mut part in action.parts().iter().cloned() {
                    texts.extend(part.own_words_mut().map(|it| (id.clone(), it.clone())));
                }
            }
        }
        let latest = BTreeMap::from_iter(
            self.reviews
                .iter()
                .map(|it| ((&it.repo, it.number), &it.now)),
        );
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
