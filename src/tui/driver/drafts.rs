//! Drafts are texts that the operator began and has not approved. They are saved, so that they
//! outlive the console however it ends.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::unsaved::StoreChange;
use crate::engine::Fleet;
use crate::tui::app::App;

/// A draft is saved this often while it is typed, and a refused save is tried again as often.
pub const SAVE_INTERVAL: Duration = Duration::from_secs(1);

/// The drafts as this console last saved or loaded them. Only differences from these are written,
/// so that another console's drafts are not overwritten.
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

    pub fn is_due(&self, app: &App) -> bool {
        self.saved_at.elapsed() >= SAVE_INTERVAL && self.is_behind(app)
    }

    /// Returns the changes since the last call. From then on they count as saved.
    pub fn take_changes(&mut self, app: &App) -> Vec<StoreChange> {
        let before = std::mem::replace(&mut self.texts, app.all_drafts());
        self.saved_at = Instant::now();
        let change = |key: &String| {
            let [before, now] =
                [&before, &self.texts].map(|all| all.get(key).cloned().unwrap_or_default());
            (before != now).then(|| StoreChange::Draft {
                key: key.clone(),
                before,
                now,
            })
        };
        let keys = BTreeSet::from_iter(before.keys().chain(self.texts.keys()));
        keys.into_iter().filter_map(change).collect()
    }

    /// Returns a notice that says where drafts are kept and how to go on with them, or `None` if
    /// there are none.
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
