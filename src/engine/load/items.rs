//! A snapshot's items.

use anyhow::Result;

use super::Loader;
use crate::model::{Item, Scope, Snapshot, Stance};

impl Loader<'_> {
    /// The items of a snapshot, as the operator's saved decisions leave them.
    pub fn decided_items(&self, snapshot: &Snapshot, scopes: &[Scope]) -> Result<Vec<Item>> {
        let saved = self.store.decisions()?;
        let mut items = crate::scan::scan(snapshot, scopes);
        if scopes.contains(&Scope::Issues) {
            self.keep_first_screen(snapshot, &items)?;
        }
        for item in &mut items {
            Stance::of(item, saved.get(&item.id), snapshot.now).apply_to(item);
        }
        Ok(items)
    }

    /// Every row that the console shows, before any decision.
    pub fn for_console(&self) -> Result<(Snapshot, Vec<Item>)> {
        let snapshot = self.snapshot(&Scope::all())?;
        let items = crate::scan::for_console(&snapshot);
        self.keep_first_screen(&snapshot, &items)?;
        Ok((snapshot, items))
    }
}
