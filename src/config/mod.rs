//! Settings and the environment that they come from.

mod conventions;
mod environment;
mod layer;
mod stack;
mod stale_action;
mod templates;
mod workflow;
mod yaml;

pub use environment::Environment;
pub use layer::Layer;
pub use stack::{Config, REPOSITORY_FILE};
pub use stale_action::STALE_ACTION;
pub use templates::issue_templates;

/// The folders of a repository that say something about its issues.
pub const GITHUB_FOLDERS: [&str; 2] = [templates::TEMPLATES_FOLDER, workflow::WORKFLOWS_FOLDER];
