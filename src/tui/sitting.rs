//! What every screen can read: the settings, the repositories, and their rows and decisions.

use std::collections::{BTreeMap, HashMap};

use super::board::Board;
use super::keymap::Keymap;
use super::look::Look;
use crate::domain::item::Subject;
use crate::domain::settings::PaneColumns;

#[derive(Clone, PartialEq)]
pub enum SyncState {
    Idle,
    Running(String),
    Failed(String),
    /// The sync stopped at one of GitHub's limits, and kept what it had read by then.
    Stopped(String),
    Offline,
    NoRemote,
}

impl SyncState {
    pub fn can_sync(&self) -> bool {
        !matches!(self, Self::Offline | Self::NoRemote)
    }
}

/// The state of one repository, apart from its rows, which are on the board.
pub struct RepoState {
    pub name: String,
    pub sync: SyncState,
    /// Whether the repository had never been synced when the console opened, and no sync has
    /// succeeded since.
    pub is_first_read: bool,
    /// A notice for each run that was interrupted.
    pub interrupted: Vec<String>,
    /// Why its rows could not be loaded.
    pub failure: Option<String>,
}

pub struct Sitting {
    pub look: Look,
    pub keymap: Keymap,
    pub columns: PaneColumns,
    pub has_mouse: bool,
    /// Where text is sent, if a model is set.
    pub model: Option<String>,
    /// How many subjects the model has yet to read.
    pub left_to_read: usize,
    /// The repositories, in the same order as on the board.
    pub repos: Vec<RepoState>,
    pub board: Board,
    /// Saved filters, by name.
    pub views: BTreeMap<String, String>,
    /// Texts that were begun and not approved, by item and kind of action.
    pub drafts: HashMap<String, String>,
}

impl Sitting {
    pub fn name(&self) -> String {
        match &self.repos[..] {
            [only] => only.name.clone(),
            repos => format!("{} repositories", repos.len()),
        }
    }

    pub fn has_many_repos(&self) -> bool {
        self.repos.len() > 1
    }

    /// Returns a subject's name as it is shown: `#12`, or `widget#12` if there are several
    /// repositories.
    pub fn name_of(&self, subject: &Subject, name: &str) -> String {
        let repo = subject.repo.rsplit('/').next().unwrap_or_default();
        if !self.has_many_repos() || repo.is_empty() {
            name.to_owned()
        } else if name.starts_with('#') {
            format!("{repo}{name}")
        } else {
            format!("{repo} {name}")
        }
    }

    pub fn is_loaded(&self) -> bool {
        let mut repos = self.board.repos.iter().zip(&self.repos);
        repos.all(|(rows, repo)| rows.is_whole || repo.failure.is_some())
    }

    pub fn is_syncing(&self) -> bool {
        self.repos
            .iter()
            .any(|repo| matches!(repo.sync, SyncState::Running(_)))
    }
}
