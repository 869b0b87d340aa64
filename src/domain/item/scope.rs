//! The parts of a repository that a scan can be narrowed to.

use strum::IntoEnumIterator;

use super::Pane;
use crate::domain::usage;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    Issues,
    Threads,
    Pulls,
    Backlog,
    Specs,
    Docs,
    Plans,
    Git,
    Registry,
    Claims,
    Github,
    Patterns,
}

impl Scope {
    pub fn all() -> Vec<Self> {
        Self::iter().collect()
    }

    pub fn tidy() -> Vec<Self> {
        Self::iter()
            .filter(|scope| scope.pane() == Pane::Tidy)
            .collect()
    }

    /// Parses scope names. An empty list means every scope, and one unknown name fails the whole
    /// list.
    pub fn parse_all(names: &[String]) -> anyhow::Result<Vec<Self>> {
        let mut scopes = Vec::new();
        for name in names.iter().map(|name| name.trim()) {
            let known = Self::iter().find(|scope| scope.to_string().eq_ignore_ascii_case(name));
            scopes.push(known.ok_or_else(|| {
                let table: String = Self::iter()
                    .map(|scope| format!("\n  {scope:<9} {}", scope.covers()))
                    .collect();
                usage!(
                    "there is no scope \"{name}\", so nothing was scanned. The scopes are:{table}"
                )
            })?);
        }
        scopes.sort();
        scopes.dedup();
        Ok(if scopes.is_empty() {
            Self::all()
        } else {
            scopes
        })
    }

    /// The reverse of [`Self::parse_all`].
    pub fn names(scopes: &[Self]) -> Vec<String> {
        if scopes == Self::all() {
            return Vec::new();
        }
        scopes.iter().map(ToString::to_string).collect()
    }

    fn covers(self) -> &'static str {
        match self {
            Self::Issues => "where open issues stand, their labels and routes",
            Self::Threads => "unresolved review threads",
            Self::Pulls => "whose move each open pull request is, and that move",
            Self::Backlog => "stale, overlapping, parked and unsynced records",
            Self::Specs => "the backlog, and the sizing of ready records",
            Self::Docs => "design docs and briefs",
            Self::Plans => "plans, ledgers and leftovers",
            Self::Git => "local branches and worktrees",
            Self::Registry => "the doc registry",
            Self::Claims => "agents' claims on issues",
            Self::Github => "stalled pull requests, their threads, and health issues",
            Self::Patterns => "what recurs in reviews",
        }
    }

    pub fn pane(self) -> Pane {
        match self {
            Self::Issues => Pane::Issues,
            Self::Threads => Pane::Threads,
            Self::Pulls => Pane::Pulls,
            _ => Pane::Tidy,
        }
    }

    /// Whether the scope can be scanned without reading issues.
    pub fn is_of_pulls_alone(self) -> bool {
        matches!(self, Self::Threads | Self::Pulls)
    }

    pub fn has_records(self) -> bool {
        matches!(self, Self::Backlog | Self::Specs)
    }

    /// Whether the scope finds nothing without GitHub. The other scopes only find less.
    pub fn needs_github(self, backend: crate::domain::settings::Backend) -> bool {
        matches!(
            self,
            Self::Issues | Self::Threads | Self::Pulls | Self::Claims | Self::Github
        ) || (self.has_records() && backend == crate::domain::settings::Backend::GithubIssues)
    }

    pub fn needs_checkout(self, backend: crate::domain::settings::Backend) -> bool {
        !self.needs_github(backend)
    }
}
