//! Which repository is meant, under which name, and the way to it on GitHub.

pub(super) mod gateway;
pub(super) mod renaming;
pub(super) mod workspace;
