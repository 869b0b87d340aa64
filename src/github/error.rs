//! What can go wrong with a request, sorted by what to do about it.

use std::time::Duration;

use crate::domain::ticket::Gap;
use crate::text::span;

#[derive(Clone, Debug, thiserror::Error, strum::IntoStaticStr)]
pub enum Error {
    /// There is no token, or GitHub does not accept it.
    #[error("{0}")]
    Unauthenticated(String),
    #[error(
        "{host} has no repository {repo} that this token can see; check the name, or pass another \
         with -R OWNER/NAME"
    )]
    NoSuchRepository { host: String, repo: String },
    /// GitHub understood and said no, so nothing was written.
    #[error("{0}")]
    Refused(String),
    /// GitHub refused because the thing does not exist, or this token may not see it.
    #[error("{0}")]
    NotFound(String),
    /// Nothing was written. `wait` is how long GitHub asked for, if it said.
    #[error("GitHub's rate limit is reached; try again in {}",
        span(.wait.map_or(60, |wait| wait.as_secs() as i64)))]
    RateLimited { wait: Option<Duration> },
    /// No usable answer came. A write may or may not have taken effect.
    #[error("{0}")]
    Unclear(String),
    /// A query timed out or passed the resource limit. Callers see this only once it cannot be made
    /// smaller.
    #[error(
        "GitHub could not answer a query, even at its smallest size ({0}); try again later, or use \
         --offline to see the cache"
    )]
    TooHeavy(String),
    /// A sync stopped itself before it used up the hourly budget.
    #[error(
        "GitHub's hourly budget is nearly spent, and the last {left} points are kept for your own \
         actions; it is renewed in {}", span(.wait.as_secs() as i64)
    )]
    BudgetSpent { left: u64, wait: Duration },
    #[error("--offline is set, and this needs GitHub")]
    Offline,
}

impl Error {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::NotFound(_))
    }

    /// Whether this is a rate or budget limit, which passes with time.
    pub fn is_limit(&self) -> bool {
        matches!(self, Self::RateLimited { .. } | Self::BudgetSpent { .. })
    }

    pub(super) fn garbled() -> Self {
        Self::Unclear("GitHub's answer could not be read".to_owned())
    }
}

/// A gap becomes an error where a partial answer is useless.
impl From<Gap> for Error {
    fn from(gap: Gap) -> Self {
        if gap.is_refusal() {
            Self::Refused(gap.to_string())
        } else {
            Self::Unclear(gap.to_string())
        }
    }
}

/// Formats an error's whole chain, and adds advice where the error's own text gives none.
pub fn explain(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(Error::Unclear(_)) => {
            format!("{error:#}; check the network and any proxy, or use --offline to see the cache")
        }
        _ => format!("{error:#}"),
    }
}
