//! GitHub: where it is, how to talk to it, and its answers as model types.

mod answers;
mod budget;
mod changes;
mod client;
mod documents;
mod endpoint;
mod error;
mod gaps;
mod graphql;
mod held_runs;
mod hosts;
mod job_logs;
mod notifications;
mod paging;
mod pull_reads;
mod pull_writes;
mod reads;
mod reply;
mod request_log;
mod retry;
mod self_check;
pub mod shape;
mod sizes;
#[cfg(test)]
mod tests;
mod tickets;
mod writes;

pub use answers::past_pulls::PastPull;
pub use answers::pulls::Pulse;
pub use budget::{Budgets, LONGEST_WAIT, Pause, PauseCause};
pub use client::Client;
pub use endpoint::{Endpoint, Token, TokenKind};
pub use error::{Error, explain};
pub use hosts::Hosts;
pub use self_check::ItemSample;
pub use sizes::QuerySizes;
pub use tickets::{IssueListing, OpenNumbers, TicketsRead};
pub use writes::WriteOutcome;

pub type Result<T> = std::result::Result<T, Error>;
