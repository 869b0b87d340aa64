//! What the console and the command line ask of the engine, besides its one path.

pub(super) mod console;
pub(super) mod desk;
pub(super) mod doctor;
pub(super) mod fleet;
pub mod notifications;
mod search;
pub(super) mod updates;
