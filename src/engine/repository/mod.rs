//! Works out which repository is meant, what it is called, and how to reach it on GitHub.

pub(super) mod gateway;
pub(super) mod renaming;
pub(super) mod workspace;
