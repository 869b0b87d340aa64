//! How slow work tells a front what it is doing.

use std::time::Duration;

use crate::domain::run::Task;
use crate::github::PauseCause;
use crate::text::{count, span};

#[derive(Clone, Debug)]
pub enum WorkUpdate {
    Syncing {
        what: &'static str,
        done: usize,
        total: usize,
    },
    /// A sync has stored so many issues that changed since the last one.
    ChangedIssues(usize),
    /// A sync waits for GitHub's rate limit.
    Paused {
        cause: PauseCause,
        left: Duration,
        is_new: bool,
    },
    Asking {
        done: usize,
        total: usize,
    },
    /// A task of the run under way has moved on.
    Task {
        position: usize,
        task: Box<Task>,
    },
    Writing {
        left: usize,
        estimate: Duration,
    },
    Waiting {
        why: &'static str,
        pause: Duration,
        estimate: Duration,
    },
}

impl WorkUpdate {
    pub fn describe(&self) -> Option<String> {
        let time = |duration: &Duration| span(duration.as_secs_f64().ceil() as i64);
        match self {
            Self::ChangedIssues(0) => Some("syncing".to_owned()),
            Self::ChangedIssues(done) => Some(format!("syncing {}", count(*done, "changed issue"))),
            Self::Syncing { what, total: 0, .. } => Some(format!("syncing {what}")),
            Self::Syncing { what, done, total } => Some(format!("syncing {what} {done}/{total}")),
            Self::Paused { left, cause, .. } => Some(match cause {
                PauseCause::RateLimit => format!("waiting {} for GitHub's rate limit", time(left)),
                PauseCause::OwnPace => {
                    format!("resting {} by its own choice, to spare GitHub", time(left))
                }
            }),
            Self::Asking { done, total } => Some(format!("asking the model {done}/{total}")),
            Self::Task { .. } => None,
            Self::Writing { left, estimate } => Some(format!(
                "{} to go, about {}",
                count(*left, "write"),
                time(estimate)
            )),
            Self::Waiting {
                why,
                pause,
                estimate,
            } => Some(format!(
                "Waiting {} for {why}; about {} to go",
                time(pause),
                time(estimate)
            )),
        }
    }
}

pub type Reporter<'a> = &'a dyn Fn(WorkUpdate);

/// A front that also shows warnings as they arise.
#[derive(Clone, Copy)]
pub struct Front<'a> {
    pub report: Reporter<'a>,
    pub warn: &'a dyn Fn(&str),
}
