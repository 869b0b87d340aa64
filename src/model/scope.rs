//! The parts of a repository that a scan can be narrowed to.

use strum::IntoEnumIterator;

use super::{Pane, usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    Issues,
    Threads,
    Git,
    Github,
}

impl Scope {
    pub fn all() -> Vec<Self> {
        Self::iter().collect()
    }

    /// No names means every scope. One unknown name refuses them all.
    pub fn parse_all(names: &[String]) -> anyhow::Result<Vec<Self>> {
        let mut scopes = Vec::new();
        for name in names.iter().map(|name| name.trim()) {
            let known = Self::iter().find(|scope| scope.to_string().eq_ignore_ascii_case(name));
            scopes.push(known.ok_or_else(|| {
                let table: String = Self::iter().map(|scope| format!("\n  {scope:<9} {}", scope.covers())).collect();
                usage!("there is no scope \"{name}\", so nothing was scanned. The scopes are:{table}")
            })?);
        }
        scopes.sort();
        scopes.dedup();
        Ok(if scopes.is_empty() { Self::all() } else { scopes })
    }

    fn covers(self) -> &'static str {
        match self {
            Self::Issues => "routes of open issues",
            Self::Threads => "unresolved review threads",
            Self::Git => "local branches and worktrees",
            Self::Github => "pull requests and their threads",
        }
    }

    pub fn pane(self) -> Pane {
        match self {
            Self::Issues => Pane::Issues,
            Self::Threads => Pane::Threads,
            _ => Pane::Tidy,
        }
    }

    pub fn needs_github(self) -> bool {
        self != Self::Git
    }
}
