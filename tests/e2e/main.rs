//! The binary as users and scripts meet it.
#![cfg(unix)]

mod bad_input;
mod branches;
mod crashes;
mod github_records;
mod local_records;
mod real_worlds;
mod scripts;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
