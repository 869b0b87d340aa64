//! The words of the domain. Nothing here does any I/O.

pub mod action;
pub mod item;
pub mod markers;
pub mod proposal;
pub mod reading;
pub mod review;
pub mod run;
pub mod settings;
pub mod snapshot;
pub mod status;
pub mod step;
pub mod ticket;

/// Parses a time, and limits its year so that adding or subtracting days cannot overflow.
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
    ($($message:tt)*) => { anyhow::Error::new($crate::domain::UsageError(format!($($message)*))) };
}
pub(crate) use usage;
