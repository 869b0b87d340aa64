//! Texts that were begun and not approved. They outlive the console, however it ends.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::engine::Fleet;
use crate::tui::app::App;

/// Each save waits for the disk, which is too slow for every key.
pub const SAVE_INTERVAL: Duration = Duration::from_secs(1);

/// The drafts as this console last saved or loaded them. Only what differs is written, so another console's stay.
pub struct SavedDrafts {
    pub texts: HashMap<String, String>,
    saved_at: Instant,
}

impl SavedDrafts {
    pub fn load(fleet: &Fleet) -> Result<Self> {
        let mut texts = HashMap::new();
        for engine in &fleet.0 {
            texts.extend(engine.console().drafts()?);
        }
        Ok(Self {
            texts,
            saved_at: Instant::now(),
        })
    }

    pub fn is_behind(&self, app: &App) -> bool {
        self.texts != app.all_drafts()
    }

    pub fn save_if_due(&mut self, app: &App, fleet: &Fleet) -> Result<()> {
        if self.saved_at.elapsed() < SAVE_INTERVAL {
            Ok(())
        } else {
            self.save(app, fleet)
        }
    }

    pub fn save(&mut self, app: &App, fleet: &Fleet) -> Result<()> {
        let now = app.all_drafts();
        let keys = BTreeSet::from_iter(now.keys().chain(self.texts.keys()).cloned());
        for key in keys {
            let text_in =
                |all: &HashMap<String, String>| all.get(&key).cloned().unwrap_or_default();
            let (before, text) = (text_in(&self.texts), text_in(&now));
            if before == text {
                continue;
            }
            self.saved_at = Instant::now();
            if let Some(engine) = fleet.0.iter().find(|engine| engine.owns(&key)) {
                engine
                    .console()
                    .save_draft(&key, &before, &text)
                    .context("your draft is not saved")?;
            }
            self.texts.insert(key, text);
        }
        self.texts = now;
        Ok(())
    }

    /// Where the drafts are, and how to get at them.
    pub fn reminder(&self) -> Option<String> {
        let mut keys: Vec<&String> = self.texts.keys().collect();
        keys.sort();
        let found = crate::text::regex!(r"#\d+").find(keys.first()?);
        let first = found.map_or(keys[0].as_str(), |number| number.as_str());
        let more = if keys.len() > 1 {
            format!(" and {} more", keys.len() - 1)
        } else {
            String::new()
        };
        Some(format!(
            "A draft is kept on {first}{more}; choose the same action to go on."
        ))
    }
}
