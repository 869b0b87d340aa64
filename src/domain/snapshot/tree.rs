//! What the checkout's files and history tell the tidy rules.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// Every file that exists and is not ignored.
    pub paths: BTreeSet<String>,
    /// When a person last committed each of the snapshot's files; for an untracked one, when it was
    /// modified.
    pub changed_at: BTreeMap<String, Timestamp>,
    /// The commit that added each of the snapshot's files.
    pub added_by: BTreeMap<String, String>,
    pub uncommitted: BTreeSet<String>,
    /// When `stage: parked` was committed to each record.
    pub parked_at: BTreeMap<String, Timestamp>,
    pub broken_links: BTreeSet<String>,
    /// Files that could not be read, and why.
    pub unreadable: BTreeMap<String, String>,
    /// The default branch's commits, newest first, as far back as any rule looks.
    pub log: Vec<LoggedCommit>,
    /// The commits of the log that changed each watched or flagged path, newest first.
    pub changes: BTreeMap<String, Vec<usize>>,
    /// Where a path that no longer exists was renamed to.
    pub renames: BTreeMap<String, String>,
    /// A flagged file as it was when the issue was filed and as it is today, by issue and path.
    pub flagged: BTreeMap<(u64, String), (String, Option<String>)>,
    pub contributors: usize,
}

impl Tree {
    pub fn has_folder(&self, folder: &str) -> bool {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        self.paths
            .range(prefix.clone()..)
            .next()
            .is_some_and(|path| path.starts_with(&prefix))
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.contains(path) || self.has_folder(path)
    }
}

#[derive(Clone, Debug, Default)]
pub struct LoggedCommit {
    pub sha: String,
    pub at: Timestamp,
    pub message: String,
}

impl LoggedCommit {
    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub fn cite(&self) -> String {
        format!(
            "{} \"{}\", {}",
            crate::text::short_sha(&self.sha),
            self.headline(),
            self.at.strftime("%F")
        )
    }
}

/// A regular file of a commit.
#[derive(Clone, Debug)]
pub struct TreeFile {
    pub path: String,
    pub id: String,
    pub bytes: usize,
}

/// Whether tidewatch made the commit.
pub fn is_tidy_commit(headline: &str) -> bool {
    headline.starts_with("Tidy: ") || headline.starts_with("Tidy (scope: ")
}

/// A file, a folder or a glob, as records and the registry name them.
pub struct PathPattern {
    /// The whole folders before any wildcard.
    pub literal: String,
    glob: Option<globset::GlobMatcher>,
}

impl PathPattern {
    /// Parses a pattern. Returns `None` if it is invalid or leads out of the repository.
    pub fn new(pattern: &str) -> Option<Self> {
        if pattern.starts_with(['/', '~']) || pattern.split(['/', '\\']).any(|part| part == "..") {
            return None;
        }
        let Some(wildcard) = pattern.find(['*', '?', '{']) else {
            return Some(Self {
                literal: pattern.trim_end_matches('/').to_owned(),
                glob: None,
            });
        };
        // As in a .gitignore, a glob with no slash matches in any folder.
        let glob = globset::GlobBuilder::new(pattern)
            .literal_separator(pattern.contains('/'))
            .build()
            .ok()?;
        Some(Self {
            literal: pattern[..wildcard]
                .rsplit_once('/')
                .map_or("", |(folder, _)| folder)
                .to_owned(),
            glob: Some(glob.compile_matcher()),
        })
    }

    pub fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    pub fn matches(&self, path: &str) -> bool {
        match &self.glob {
            Some(glob) => glob.is_match(path),
            None => path
                .strip_prefix(&self.literal)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
        }
    }
}
