//! What a model is shown of one subject, and the checks that its answer must pass. All of it is
//! pure.
//!
//! Whatever the answer cites must be a passage of the [`Dossier`], so it can rest on nothing that
//! was not shown.

pub mod answer;
mod dossier;
mod draft;
pub mod look_up;
mod project;
pub mod thread;
pub mod ticket;

pub use dossier::Dossier;
pub use project::{GUIDE_FILES, ProjectRules};
