//! For tests: clones that nothing writes to, so that git need answer each question only once.
//!
//! Thousands of the proof's cases share one such clone, and starting git was most of their cost.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::Mutex;

use anyhow::Result;

/// A command's arguments, environment and input.
type Question = String;

static CLONES: Mutex<BTreeMap<PathBuf, BTreeMap<Question, Output>>> = Mutex::new(BTreeMap::new());

/// Remembers git's answers in this folder from now on. The test must check that it stays unchanged.
pub fn freeze(root: &Path) {
    CLONES
        .lock()
        .unwrap()
        .insert(root.to_owned(), BTreeMap::new());
}

/// Returns git's earlier answer if the folder is frozen and there is one, and otherwise asks.
pub(super) fn answer(
    folder: &Path,
    question: impl FnOnce() -> Question,
    ask: impl FnOnce() -> Result<Output>,
) -> Result<Output> {
    if !CLONES.lock().unwrap().contains_key(folder) {
        return ask();
    }
    let question = question();
    if let Some(known) = CLONES.lock().unwrap()[folder].get(&question) {
        return Ok(known.clone());
    }
    let output = ask()?;
    let mut clones = CLONES.lock().unwrap();
    clones
        .get_mut(folder)
        .unwrap()
        .insert(question, output.clone());
    Ok(output)
}
