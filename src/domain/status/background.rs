//! Facts about who sent a pull request and what it touches. None of them guesses who or what wrote
//! the code.

use serde::Serialize;

use crate::domain::ticket::TemplateUse;
use crate::text::{count, fit};

#[derive(Clone, Debug, Default)]
pub struct Background {
    /// The author's record. It and the next two fields are set only for an outsider.
    pub record: Option<AuthorRecord>,
    pub template: Option<TemplateUse>,
    /// Workflows, build scripts and hooks that it changes.
    pub risky_files: Vec<String>,
    /// It changes files that GitHub has not listed.
    pub has_unlisted_files: bool,
    pub rivalry: Option<Rivalry>,
}

/// Counts of the author's other pull requests in this repository, as far back as history was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct AuthorRecord {
    pub merged: usize,
    pub unmerged: usize,
    pub open: usize,
    /// Whether the project's list vouches for the author (true) or denounces them (false).
    pub vouched: Option<bool>,
}

/// Several open pull requests for one issue.
#[derive(Clone, Debug)]
pub struct Rivalry {
    pub issue: u64,
    /// The competing pull requests, including this one, oldest first.
    pub pulls: Vec<Rival>,
}

#[derive(Clone, Debug)]
pub struct Rival {
    pub number: u64,
    pub author: String,
    pub is_assignees: bool,
}

/// The values of the filter `flag:`.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PullFlag {
    Outsider,
    /// The author has had nothing merged here.
    Newcomer,
    /// The author has had more closed unmerged than merged.
    OftenUnmerged,
    /// The author has other pull requests open.
    MoreOpen,
    Vouched,
    Denounced,
    Rivals,
    NoTemplate,
    RiskyFiles,
}

impl Background {
    pub fn flags(&self) -> Vec<PullFlag> {
        let of_record = |test: fn(AuthorRecord) -> bool| self.record.is_some_and(test);
        let all = [
            (PullFlag::Outsider, self.record.is_some()),
            (PullFlag::Newcomer, of_record(|it| it.merged == 0)),
            (
                PullFlag::OftenUnmerged,
                of_record(|it| it.unmerged > it.merged),
            ),
            (PullFlag::MoreOpen, of_record(|it| it.open > 0)),
            (PullFlag::Vouched, of_record(|it| it.vouched == Some(true))),
            (
                PullFlag::Denounced,
                of_record(|it| it.vouched == Some(false)),
            ),
            (PullFlag::Rivals, self.rivalry.is_some()),
            (PullFlag::NoTemplate, self.template.is_some()),
            (PullFlag::RiskyFiles, !self.risky_files.is_empty()),
        ];
        all.into_iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    pub fn rivals_of(&self, number: u64) -> Vec<u64> {
        let all = self.rivalry.iter().flat_map(|it| &it.pulls);
        all.map(|it| it.number).filter(|it| *it != number).collect()
    }

    /// What to look at before its code is run, as a clause.
    pub fn risk(&self) -> Option<String> {
        match (&self.risky_files[..], self.has_unlisted_files) {
            ([], false) => None,
            ([], true) => Some("it changes more files than were listed".to_owned()),
            (files, _) => Some(format!(
                "it changes what builds or checks run: {}",
                fit(&files.join(", "), 400)
            )),
        }
    }

    /// One sentence for each fact.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(
            self.risk()
                .filter(|_| self.record.is_some())
                .map(|it| crate::text::capitalised(&it)),
        );
        lines.extend(self.record.map(|it| it.to_string()));
        lines.extend(self.template.map(|it| it.to_string()));
        if let Some(Rivalry { issue, pulls }) = &self.rivalry {
            let describe = |(at, rival): (usize, &Rival)| {
                let oldest = if at == 0 { " (oldest)" } else { "" };
                let assigned = if rival.is_assignees {
                    " (assigned to it)"
                } else {
                    ""
                };
                format!("#{}{oldest} by {}{assigned}", rival.number, rival.author)
            };
            let all = Vec::from_iter(pulls.iter().enumerate().map(describe)).join(", ");
            lines.push(format!(
                "#{issue} has {}: {all}",
                count(pulls.len(), "open pull request")
            ));
        }
        lines
    }
}

impl std::fmt::Display for AuthorRecord {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self {
            merged,
            unmerged,
            open,
            vouched,
        } = self;
        let standing = match vouched {
            Some(true) => "; vouched for",
            Some(false) => "; denounced in VOUCHED.td",
            None => "",
        };
        write!(
            f,
            "The author's others here: {merged} merged, {unmerged} closed unmerged, {open} \
             open{standing}"
        )
    }
}
