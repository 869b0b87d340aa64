//! Settings and the environment that they come from.

mod environment;
mod layer;
mod stack;

pub use environment::{Environment, Folders};
pub use layer::Layer;
pub use stack::{Config, REPOSITORY_FILE};
