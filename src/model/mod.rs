//! The words of the domain. Nothing here does any I/O.

mod action;
mod author;
mod basis;
mod checkout;
mod code_owners;
mod decision;
mod details;
mod diff;
mod finding;
pub mod former_keys;
mod gap;
mod hindrance;
mod insight;
mod issue_settings;
mod issue_status;
mod item;
pub mod markers;
mod moderation;
mod next_step;
mod opinion;
mod pending;
mod pull;
mod pull_history;
mod pull_settings;
mod pull_status;
mod repository;
mod review;
mod route;
mod run;
mod scope;
mod settings;
mod sitting;
mod snapshot;
mod stale_rules;
mod status;
mod step;
mod subject;
mod template;
mod thread;
mod ticket;
mod tree;
mod vote;

pub use action::*;
pub use author::*;
pub use basis::*;
pub use checkout::*;
pub use code_owners::*;
pub use decision::*;
pub use details::*;
pub use diff::*;
pub use finding::*;
pub use gap::*;
pub use hindrance::*;
pub use insight::*;
pub use issue_settings::*;
pub use issue_status::*;
pub use item::*;
pub use moderation::*;
pub use next_step::*;
pub use opinion::*;
pub use pending::*;
pub use pull::*;
pub use pull_history::*;
pub use pull_settings::*;
pub use pull_status::*;
pub use repository::*;
pub use review::*;
pub use route::*;
pub use run::*;
pub use scope::*;
pub use settings::*;
pub use sitting::*;
pub use snapshot::*;
pub use stale_rules::*;
pub use status::*;
pub use step::*;
pub use subject::*;
pub use template::*;
pub use thread::*;
pub use ticket::*;
pub use tree::*;
pub use vote::*;

/// A time that days can be added to and taken from without leaving the calendar.
pub fn parse_time(text: &str) -> Result<jiff::Timestamp, String> {
    let time: jiff::Timestamp = text
        .parse()
        .map_err(|_| "write it like 2026-03-02T09:00:00Z".to_owned())?;
    let year = jiff::tz::Offset::UTC.to_datetime(time).year();
    if (1970..=9000).contains(&year) {
        Ok(time)
    } else {
        Err("the year must be from 1970 to 9000".to_owned())
    }
}

/// Bad usage, settings or plan, found before anything was written.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// An [`anyhow::Error`] around a formatted [`UsageError`].
macro_rules! usage {
    ($($message:tt)*) => { anyhow::Error::new($crate::model::UsageError(format!($($message)*))) };
}
pub(crate) use usage;
