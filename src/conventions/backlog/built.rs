//! Signs that a record was built and never closed. Any of them keeps its deletion out of
//! approve-all.

use std::collections::{BTreeSet, HashMap};

use super::Backlog;
use crate::conventions::records::{Record, body, documents, file};
use crate::domain::item::Evidence;
use crate::domain::snapshot::{Tree, is_tidy_commit};
use crate::learn::overlap::stems;
use crate::text::{paths, regex};

const SHOWN: usize = 3;
/// Words of a title that do not say what is built.
const FILLER: &str = "a an the to for of in on at by as and or with from into when add new fix \
    feat support implement \
                      create make allow use enable provide update improve better build should \
                      feature option";

/// The words of a title, a path or a subject that say what it is about.
fn subject_words(text: &str) -> BTreeSet<u32> {
    static IGNORED: std::sync::LazyLock<Vec<u32>> = std::sync::LazyLock::new(|| stems(FILLER));
    let spaced = regex!(r"([a-z])([A-Z])").replace_all(text, "$1 $2");
    let all = stems(&spaced).into_iter();
    all.filter(|word| !IGNORED.contains(word)).collect()
}

/// Something whose name may resemble a record's title: a file, or a commit by its position in the
/// log.
enum Named {
    File(String),
    Commit(usize),
}

/// The checkout's files and commit subjects, by their words.
pub(super) struct Names {
    all: Vec<(Named, BTreeSet<u32>)>,
    by_word: HashMap<u32, Vec<usize>>,
    committed_at: HashMap<String, jiff::Timestamp>,
}

impl Names {
    fn of(tree: &Tree) -> Self {
        // Records and plans are left out, because they are named like the work but are not the
        // work.
        let is_planning = |path: &&String| {
            let mut folders = documents::FOLDERS.iter().chain([&file::FOLDER]);
            folders.any(|folder| path.starts_with(folder))
        };
        let files = tree.paths.iter().filter(|path| !is_planning(path));
        let files = files.map(|path| (Named::File(path.clone()), subject_words(path)));
        let commits = tree.log.iter().enumerate();
        let commits = commits
            .filter(|(_, commit)| !is_tidy_commit(commit.headline()))
            .map(|(at, commit)| (Named::Commit(at), subject_words(commit.headline())));
        let all: Vec<_> = files.chain(commits).collect();
        let mut by_word = HashMap::<u32, Vec<usize>>::new();
        for (at, (_, words)) in all.iter().enumerate() {
            for word in words {
                by_word.entry(*word).or_default().push(at);
            }
        }
        let committed_at = tree.log.iter().map(|it| (it.sha.clone(), it.at)).collect();
        Self {
            all,
            by_word,
            committed_at,
        }
    }

    /// Returns the files and commits that have two thirds of the title's words, and the files whose
    /// own name consists of two or more of those words.
    fn like(&self, title: &str) -> Vec<&Named> {
        let wanted = subject_words(title);
        let mut holders = Vec::from_iter(wanted.iter().filter_map(|it| self.by_word.get(it)));
        // A match shares at least two words, so the commonest word, which may be in every commit
        // subject, need not be looked up.
        if wanted.len() >= 2 {
            holders.sort_by_key(|it| it.len());
            holders.pop();
        }
        let candidates = BTreeSet::from_iter(holders.into_iter().flatten());
        let is_like = |named: &Named, shared: usize| {
            let has_most = 3 * shared >= 2 * wanted.len();
            let Named::File(path) = named else {
                return has_most;
            };
            let own_name = || {
                let name = path.rsplit('/').next().unwrap_or(path);
                subject_words(name.split('.').next().unwrap_or(name))
            };
            has_most || (shared >= 2 && own_name().len() >= 2 && own_name().is_subset(&wanted))
        };
        candidates
            .into_iter()
            .map(|at| &self.all[*at])
            .filter(|(named, words)| is_like(named, words.intersection(&wanted).count()))
            .map(|(named, _)| named)
            .collect()
    }
}

impl Backlog<'_> {
    pub(super) fn signs_of_building(&self, record: &Record) -> Vec<Evidence> {
        let tree = &self.snapshot.tree;
        let names = self.names.get_or_init(|| Names::of(tree));
        let filing = record.path().and_then(|path| tree.added_by.get(path));
        let filed_at = match record.issue {
            Some(issue) => Some(issue.created_at),
            None => filing.and_then(|sha| names.committed_at.get(sha).copied()),
        };
        let mentions = self.mentions.get(&record.id).into_iter().flatten();
        let mentions: Vec<_> = mentions.filter(|it| Some(&it.sha) != filing).collect();
        let deliverables = body::section_text(&record.body, body::DELIVERABLES);
        let delivered: Vec<&str> = paths::named_in(&deliverables)
            .filter(|path| tree.has(path))
            .collect();

        // If the record asks for a removal, a file that is still there is no sign that the work was
        // done.
        let is_removal = regex!(r"(?i)^\W*(remove|delete|drop)\b").is_match(&record.title);
        let mut files = Vec::new();
        let mut commits = Vec::new();
        for named in names.like(&record.title) {
            match named {
                Named::File(path) if is_removal || delivered.contains(&path.as_str()) => {}
                Named::File(path) => files.push(format!("{path} is named like it")),
                Named::Commit(at) => {
                    let commit = &tree.log[*at];
                    let is_known = Some(&commit.sha) == filing
                        || mentions.iter().any(|it| it.sha == commit.sha);
                    if commits.len() < SHOWN
                        && !is_known
                        && filed_at.is_none_or(|at| commit.at >= at)
                    {
                        commits.push(format!("Named like it: {}", commit.cite()));
                    }
                }
            }
        }
        let mentions = mentions.iter().take(SHOWN);
        mentions
            .map(|commit| format!("Mentioned by {}", commit.cite()))
            .chain(
                delivered
                    .iter()
                    .map(|it| format!("Its deliverable {it} exists")),
            )
            .chain(files.into_iter().take(SHOWN))
            .chain(commits)
            .map(Evidence::new)
            .collect()
    }
}
