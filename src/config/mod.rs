//! Settings and the environment that they come from.

mod conventions;
mod environment;
mod files;
mod layer;
pub mod saving;
mod stack;
mod stale_action;
mod templates;
mod workflow;
mod workflow_labels;
mod yaml;

pub use environment::Environment;
pub use layer::Layer;
pub use stack::{Config, Effective, REPOSITORY_FILE};
pub use stale_action::STALE_ACTION;
pub use templates::{contact_links, issue_templates};

/// The folders of a repository that say something about its issues.
pub const GITHUB_FOLDERS: [&str; 2] = [templates::TEMPLATES_FOLDER, workflow::WORKFLOWS_FOLDER];

pub use environment::{GITHUB_TOKENS, OWN_SECRETS};
pub use files::{MAX_DOCUMENT_BYTES, MAX_SETTINGS_BYTES, document_text, read_up_to};

pub use workflow_labels::labels_named_in;
