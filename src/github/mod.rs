//! GitHub: where it is, how to talk to it, and its answers as model types.

mod answers;
mod changes;
mod client;
mod documents;
mod endpoint;
mod error;
mod graphql;
mod hosts;
mod paging;
mod reads;
mod request_log;
mod self_check;
#[cfg(test)]
mod tests;
mod writes;

pub use answers::pulls::Pulse;
pub use client::Client;
pub use endpoint::{Endpoint, Token};
pub use error::{Error, explain};
pub use hosts::Hosts;
pub use reads::IssueListing;
pub use writes::WriteOutcome;

pub type Result<T> = std::result::Result<T, Error>;
