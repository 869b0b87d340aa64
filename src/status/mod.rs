//! Where an issue, a pull request, a thread or a branch stands. All of it is pure.

pub mod branch;
pub mod idleness;
pub mod issue;
mod people;
pub mod statements;
pub mod thread;

pub use people::Maintainers;
