//! Work records: an issue, or a Markdown file in `specs/`. Parsing and editing are pure.

pub mod absorb;
pub mod body;
pub mod citations;
pub mod documents;
mod facets;
pub mod file;
pub mod filed;
mod front_matter;
mod lines;
pub mod registry;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use facets::{Facets, Stage};
pub use lines::Fence;

use crate::domain::item::{Evidence, Target};
use crate::domain::markers;
use crate::domain::settings::Backend;
use crate::domain::snapshot::{Content, Snapshot};
use crate::domain::ticket::{Comment, Ticket};
use crate::status::idleness::Idleness;

/// A record of either backend.
pub struct Record<'a> {
    pub id: u64,
    pub target: Target,
    pub title: Cow<'a, str>,
    pub body: Cow<'a, str>,
    pub facets: Facets,
    pub issue: Option<&'a Ticket>,
}

impl<'a> Record<'a> {
    pub fn of_issue(issue: &'a Ticket) -> Self {
        let title = issue.title.as_str().into();
        let body = issue.body.as_str().into();
        Self {
            id: issue.number,
            target: Target::of_ticket(issue),
            title,
            body,
            facets: Facets::of_issue(issue),
            issue: Some(issue),
        }
    }

    /// Reads the record at a path, or returns `None` if the path is not a record's file.
    pub fn of_file(path: &str, snapshot: &Snapshot) -> Option<Self> {
        let (id, slug) = file::id_and_slug(path)?;
        let content = snapshot
            .file(path)
            .filter(|content| !matches!(content, Content::Symlink { .. }))?;
        // A file that cannot be read is never acted on, but still counts as open work.
        let parsed = file::parse(&content.readable().unwrap_or_default());
        let title = parsed.title.unwrap_or_else(|| slug.to_owned()).into();
        Some(Self {
            id,
            target: Target::Record {
                path: path.to_owned(),
            },
            title,
            body: parsed.body.into(),
            facets: parsed.facets,
            issue: None,
        })
    }

    pub fn of(target: &Target, snapshot: &'a Snapshot) -> Option<Self> {
        match target {
            Target::Issue { number } => snapshot
                .ticket(*number)
                .filter(|ticket| ticket.pull.is_none())
                .map(Self::of_issue),
            Target::Record { path } => Self::of_file(path, snapshot),
            _ => None,
        }
    }

    pub fn files(snapshot: &Snapshot) -> Vec<Self> {
        snapshot
            .files_in(file::FOLDER)
            .filter_map(|(path, _)| Self::of_file(path, snapshot))
            .collect()
    }

    /// The backend's records, open and closed.
    pub fn all(snapshot: &'a Snapshot) -> Vec<Self> {
        match snapshot.backend() {
            Backend::LocalFiles => Self::files(snapshot),
            // The issues are collected first, as a list of known length takes half the memory of
            // one that grows.
            Backend::GithubIssues => Vec::from_iter(snapshot.issues())
                .into_iter()
                .map(Self::of_issue)
                .collect(),
        }
    }

    pub fn all_open(snapshot: &'a Snapshot) -> Vec<Self> {
        let mut records = Self::all(snapshot);
        records.retain(|record| !record.facets.is_closed());
        records
    }

    pub fn path(&self) -> Option<&str> {
        if let Target::Record { path } = &self.target {
            Some(path)
        } else {
            None
        }
    }

    /// The exact text of its file. `None` for an issue, and for a file that is not UTF-8.
    pub fn file_text<'s>(&self, snapshot: &'s Snapshot) -> Option<&'s str> {
        snapshot.file(self.path()?)?.text()
    }

    /// Whether the record's issue has the label. A file has no labels.
    pub fn has_label(&self, name: &str) -> bool {
        self.issue.is_some_and(|issue| issue.has_label(name))
    }

    /// Whether its words count: it is a file of the repository, or an issue that a trusted person
    /// opened.
    pub fn is_trusted(&self, snapshot: &Snapshot) -> bool {
        self.issue
            .is_none_or(|issue| snapshot.trusts(&issue.author))
    }

    /// Returns how the record is cited: `#12` for an issue, and `12` for a file.
    pub fn reference(&self) -> String {
        format!("{}{}", if self.issue.is_some() { "#" } else { "" }, self.id)
    }

    pub fn slug(&self) -> String {
        self.path()
            .and_then(file::id_and_slug)
            .map_or_else(|| file::slug(&self.title), |(_, slug)| slug.to_lowercase())
    }

    /// When it was closed; for a file that does not say, when it last changed.
    pub fn closed_at(&self, snapshot: &Snapshot) -> Option<jiff::Timestamp> {
        match self.issue {
            Some(issue) => issue.closed_at(),
            None => self
                .facets
                .closed_at()
                .or_else(|| snapshot.tree.changed_at.get(self.path()?).copied()),
        }
    }

    pub fn idleness(&self, threshold: u32, snapshot: &Snapshot) -> Idleness {
        match (
            self.issue,
            self.path()
                .filter(|path| !snapshot.tree.uncommitted.contains(*path)),
        ) {
            (Some(issue), _) => Idleness::of(issue, threshold, snapshot),
            (None, Some(path)) => Idleness::of_file(path, threshold, snapshot),
            (None, None) => Idleness {
                days: 0,
                is_stale: false,
                evidence: Evidence::new("It has uncommitted changes"),
            },
        }
    }

    /// The records that must be done first.
    pub fn blockers(&self) -> Vec<u64> {
        self.facets
            .blocked_by
            .iter()
            .copied()
            .chain(body::blockers(&self.body))
            .collect()
    }

    /// Reads the record's trigger. An outsider's body is never edited, so their trigger is in a
    /// comment by tidewatch.
    pub fn trigger(&self, snapshot: &Snapshot) -> Option<body::Trigger> {
        if self.is_trusted(snapshot)
            && let Some(in_body) = body::Trigger::read(&self.body)
        {
            return Some(in_body);
        }
        let is_marked =
            |comment: &&Comment| comment.by_product() && comment.carries(markers::TRIGGER);
        body::Trigger::read(&self.issue?.comments.iter().rfind(is_marked)?.body)
    }
}
