//! The screens and dialogs. Each owns its state, its keys and its drawing, and opens only those
//! after it in the order that `layering.rs` gives.

pub mod checklist;
pub mod commits;
mod compare;
mod compose;
pub mod consent;
mod defer;
pub mod dialogs;
pub mod document;
pub mod editor;
pub mod help;
pub mod history;
pub mod picker;
pub mod preview;
pub mod queue;
pub mod review;
