//! GitHub: where it is, how to talk to it, and its answers as model types.

mod changes;
mod client;
mod documents;
mod endpoint;
mod error;
mod graphql;
mod reads;
mod request_log;
mod self_check;
mod wire;
mod writes;

pub use client::Client;
pub use endpoint::{Endpoint, Hosts, Token};
pub use error::{Error, explain};
pub use reads::{IssueListing, Pulse};
pub use writes::WriteOutcome;

pub type Result<T> = std::result::Result<T, Error>;
