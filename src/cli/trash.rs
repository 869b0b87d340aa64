//! `trash`: what runs have removed from the disk, and can still bring back.

use anyhow::Result;
use serde_json::{Value, json};

use super::Ending;
use super::output::{print, warn};
use crate::engine::{Engine, TrashItem};
use crate::report::{Format, listing};
use crate::text::{count, size};

pub fn trash(engine: &Engine, empty: bool, format: Format) -> Result<Ending> {
    let (items, unreadable) = engine.trash_items()?;
    let bytes: u64 = items.iter().map(|item| item.bytes).sum();
    let total = format!("{}, {}", count(items.len(), "item"), size(bytes));
    if empty {
        engine.empty_trash()?;
    } else {
        for error in unreadable {
            warn(&format!(
                "warning: {error:#}; it never expires, and `tidewatch trash --empty` deletes it"
            ));
        }
    }
    let as_json = |item: &TrashItem| {
        json!({
            "kind": item.label.kind, "name": item.label.name,
            "folder": item.folder.to_string_lossy(),
            "bytes": item.bytes, "removed": item.label.removed_at, "expires": item.expires_at,
            "run": item.run,
        })
    };
    let row = |item: &TrashItem| {
        [
            format!("{} {}", item.label.kind, item.label.name),
            item.run.map(|run| run.to_string()).unwrap_or_default(),
            size(item.bytes),
            item.expires_at.strftime("%F").to_string(),
            item.folder.display().to_string(),
        ]
    };
    let table = listing(
        format,
        ["Removed", "By run", "Size", "Kept until", "In"],
        items.iter().map(row),
        || {
            let listed: Value = items.iter().map(as_json).collect();
            json!({ "version": 1, "repo": engine.name(), "emptied": empty, "bytes": bytes,
                "items": listed })
        },
    );
    print(&match format {
        Format::Json => table,
        _ if items.is_empty() => "The trash is empty.\n".to_owned(),
        _ if empty => format!("Deleted for good: {total}.\n"),
        _ => format!(
            "{table}\n{total}. `tidewatch undo RUN` restores; `tidewatch trash --empty` deletes \
             for good.\n"
        ),
    })?;
    Ok(Ending::Done)
}
