//! Settings and the environment that they come from.

mod environment;
mod github_files;
mod layer;
mod stack;

pub use environment::{Environment, Folders};
pub use github_files::{GITHUB_FOLDERS, issue_templates};
pub use layer::Layer;
pub use stack::{Config, REPOSITORY_FILE};
