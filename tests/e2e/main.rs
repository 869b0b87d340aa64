//! The binary as users and scripts meet it.
#![cfg(unix)]

mod agents;
mod answering_a_review;
mod bad_input;
mod branches;
mod compatibility;
mod crashes;
mod dependency_updates;
mod github_records;
mod habits;
mod harsh_github;
mod issue_actions;
mod local_records;
mod log;
mod many_repositories;
mod merge_rules;
mod opinions;
mod outsiders;
mod peoples_text;
mod pitfalls;
mod planning;
mod pull_checkout;
mod pulls;
mod random_clones;
mod reader;
mod reader_consent;
mod reader_hostile;
mod real_worlds;
mod reviewing;
mod reviews;
mod routines;
mod safe_defaults;
#[path = "../support/scratch.rs"]
mod scratch;
mod scripts;
mod strangers_code;
mod structure;
#[path = "../support/mod.rs"]
#[expect(dead_code, reason = "the benchmarks use the rest")]
mod support;
mod terminal;
mod threads;
mod tidy_judgment;
mod trash;
mod typed_files;
mod unattended;

use scratch::scratch_folder;
