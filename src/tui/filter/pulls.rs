//! The qualifiers that apply only to pull requests.

use super::{Comparison, among, days, one_of};
use crate::domain::status::ChecksState;
use crate::domain::status::PullFlag;
use crate::tui::board::SubjectRow;

#[derive(Debug)]
pub(super) enum PullTest {
    Checks(ChecksState),
    Approvals(Comparison<usize>),
    /// Lines added and deleted.
    Size(Comparison<u64>),
    Conflicts(Option<bool>),
    Waiting(Comparison<i64>),
    Reviewer(String),
    Flag(PullFlag),
    /// Matches updates of packages with this in their name, or every update if it is `any`.
    Dependency(String),
}

impl PullTest {
    /// Returns `None` if the qualifier is not one of those for pull requests.
    pub fn parse(qualifier: &str, value: &str) -> Option<Result<Self, String>> {
        let or_like = |test: Option<Self>, example| {
            test.ok_or_else(|| format!("write it like {qualifier}:{example}"))
        };
        Some(match qualifier {
            "checks" => among(qualifier, value).map(Self::Checks),
            "approvals" => or_like(
                Comparison::parse(value, |it| it.parse().ok()).map(Self::Approvals),
                ">=1",
            ),
            "size" => or_like(
                Comparison::parse(value, |it| it.parse().ok()).map(Self::Size),
                "<100",
            ),
            "waiting" => or_like(Comparison::parse(value, days).map(Self::Waiting), ">14d"),
            "conflicts" => one_of(qualifier, value.to_owned(), &["yes", "no", "unknown"])
                .map(|word| Self::Conflicts((word != "unknown").then(|| word == "yes"))),
            "flag" => among(qualifier, value).map(Self::Flag),
            "dependency" => Ok(Self::Dependency(value.to_owned())),
            "reviewer" => Ok(Self::Reviewer(value.to_owned())),
            _ => return None,
        })
    }

    pub fn holds(&self, row: &SubjectRow) -> bool {
        let pull = row
            .ticket
            .as_ref()
            .and_then(|ticket| ticket.pull.as_deref());
        let Some((pull, status)) = pull.zip(row.pull_status()) else {
            return false;
        };
        match self {
            Self::Flag(flag) => status.background.flags().contains(flag),
            Self::Dependency(name) => status.update.as_ref().is_some_and(|update| {
                name == "any"
                    || update
                        .bump
                        .as_ref()
                        .is_some_and(|it| it.name.to_lowercase().contains(name))
            }),
            Self::Checks(wanted) => status.checks == *wanted,
            Self::Approvals(comparison) => comparison.admits(status.approvals().count()),
            Self::Size(comparison) => comparison.admits(pull.size.lines()),
            Self::Conflicts(wanted) => status.conflicts == *wanted,
            Self::Waiting(comparison) => {
                comparison.admits(row.snapshot.days_since(status.turn_since))
            }
            Self::Reviewer(name) if name == "@me" => {
                pull.awaits_viewer || status.votes.iter().any(|it| it.is_viewers)
            }
            Self::Reviewer(name) => {
                pull.has_requested(name)
                    || status
                        .votes
                        .iter()
                        .any(|it| crate::domain::ticket::same_login(&it.by, name))
            }
        }
    }
}
