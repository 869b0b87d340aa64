//! Loading: snapshots and items from the cache, the checkout and the store. Nothing here can reach
//! the network.

pub mod committed;
mod completeness;
pub mod digest;
pub(super) mod facts;
mod files;
mod first_screen;
pub(super) mod fresh_scan;
mod items;
mod learning;
pub mod rules;
mod shared;
pub mod snapshot;
pub mod warming;

pub use completeness::PARTIAL_HISTORY;
pub use items::ConsoleScan;

use std::sync::Arc;

use super::Options;
use super::repository::workspace::Workspace;
use crate::config::Config;
use crate::store::{Cache, Store};

#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub workspace: &'a Workspace,
    pub cache: &'a Arc<Cache>,
    pub options: &'a Options,
    /// The user's own settings, without what the repository sets.
    pub config: &'a Config,
    store: &'a Store,
}

impl<'a> Loader<'a> {
    pub fn new(
        workspace: &'a Workspace,
        cache: &'a Arc<Cache>,
        options: &'a Options,
        config: &'a Config,
        store: &'a Store,
    ) -> Self {
        Self {
            workspace,
            cache,
            options,
            config,
            store,
        }
    }
}
