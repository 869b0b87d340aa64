//! tidewatch is a terminal triage console for GitHub repositories.
//!
//! Its stable interface is the command line and the JSON that it prints. The library exists to hold
//! the program, and offers only its entry point.

mod auto;
mod cli;
mod clock;
mod config;
mod conventions;
mod disk;
mod domain;
mod engine;
#[cfg(test)]
mod fuzz;
mod git;
mod github;
mod http;
mod learn;
#[cfg(test)]
mod linearity;
mod llm;
mod log;
mod notify;
mod plan;
mod platform;
mod prose;
mod reader;
mod report;
mod review;
mod run_log;
mod sandbox;
mod scan;
mod signals;
mod status;
mod store;
#[cfg(test)]
mod testing;
mod text;
mod trash;
mod tui;

/// Runs tidewatch with the process's arguments and environment, and gives its exit status.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
