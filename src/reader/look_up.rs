//! What the code and its history have for the words and paths that a model names, to tell whether
//! an issue is done.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::dossier::{Dossier, PassageHead, shortened};
use super::ticket::TicketCase;
use crate::domain::snapshot::LoggedCommit;
use crate::text::{count, fit};

const MOST_WORDS: usize = 5;
const MOST_PATHS: usize = 3;
const LINES_PER_WORD: usize = 8;
const LINES_PER_FILE: usize = 2;
const MOST_COMMITS: usize = 4;
const SHORTEST_WORD: usize = 3;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LookUp {
    words: Vec<String>,
    paths: Vec<String>,
}

/// The default branch.
pub struct CodeAndLog<'a> {
    /// By path. These have passed the filter for secrets.
    pub files: &'a BTreeMap<String, String>,
    /// Since the report, newest first.
    pub log: &'a [LoggedCommit],
    /// Those of the log that changed the paths asked for.
    pub touching: &'a [LoggedCommit],
}

fn write_commit(dossier: &mut Dossier, commit: &LoggedCommit, repo: &str) {
    let about = format!(
        "A commit of {} on the default branch",
        commit.at.strftime("%F")
    );
    dossier.commit(&commit.sha, &about, &shortened(&commit.message, 300));
    dossier
        .vouched_numbers
        .extend(crate::prose::references(commit.headline(), repo));
}

/// The commits that name the issue, which are worth showing before anything is asked for.
pub fn write_mentions(dossier: &mut Dossier, case: TicketCase, log: &[LoggedCommit]) {
    let (number, repo) = (case.ticket.number, &case.snapshot.repo);
    let digits = number.to_string();
    let names_it = |commit: &&LoggedCommit| {
        commit.message.contains(&digits)
            && crate::prose::references(&commit.message, repo).any(|it| it == number)
    };
    for commit in log.iter().filter(names_it).take(MOST_COMMITS) {
        write_commit(dossier, commit, repo);
    }
}

impl LookUp {
    fn words(&self) -> Vec<String> {
        let words = self
            .words
            .iter()
            .map(|it| fit(it.trim(), 80).to_lowercase());
        words
            .filter(|it| it.len() >= SHORTEST_WORD)
            .take(MOST_WORDS)
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.words().is_empty() && self.paths.is_empty()
    }

    fn asked_paths(&self) -> impl Iterator<Item = &str> {
        self.paths
            .iter()
            .take(MOST_PATHS)
            .map(|it| it.trim().trim_matches('/'))
    }

    /// The files that a path names: itself, those in it, or those that end with it.
    fn files_at<'a>(path: &str, files: &'a BTreeMap<String, String>) -> Vec<&'a str> {
        let part = format!("/{path}/");
        let named = files.keys().filter(|it| format!("/{it}/").contains(&part));
        named.map(String::as_str).collect()
    }

    /// Only paths that exist are given, so none is the model's own text.
    pub fn files<'a>(&self, files: &'a BTreeMap<String, String>) -> Vec<&'a str> {
        let each = self.asked_paths().map(|path| Self::files_at(path, files));
        each.flat_map(|found| found.into_iter().take(MOST_PATHS))
            .collect()
    }

    pub fn write(&self, dossier: &mut Dossier, case: TicketCase, code: &CodeAndLog) {
        let repo = &case.snapshot.repo;
        dossier.heading(
            "What was found on the default branch as it is today. Now give your final answer.",
        );
        for path in self.asked_paths() {
            let found = Self::files_at(path, code.files);
            let text = match &found[..] {
                [] => "No readable file has this path.".to_owned(),
                [only] => format!(
                    "{only} exists:\n{}",
                    shortened(&code.files[*only], case.room / 48)
                ),
                several => shortened(&several.join(", "), case.room / 96),
            };
            dossier.passage(PassageHead::named(&fit(path, 200), ""), &text);
        }
        for commit in code.touching.iter().take(MOST_COMMITS) {
            write_commit(dossier, commit, repo);
        }
        let preferred = self.files(code.files);
        for word in self.words() {
            write_lines_with(dossier, &word, code.files, &preferred);
            let has_it = |text: &str| text.to_lowercase().contains(&word);
            for commit in code
                .log
                .iter()
                .filter(|it| has_it(&it.message))
                .take(MOST_COMMITS)
            {
                write_commit(dossier, commit, repo);
            }
            let merges = case.snapshot.merges.pulls.iter().rev();
            let later =
                merges.filter(|(_, it)| it.merged_at > case.ticket.created_at && has_it(&it.title));
            for (number, _) in later.take(LINES_PER_FILE) {
                case.write_merge(dossier, *number);
            }
        }
    }
}

fn write_lines_with(
    dossier: &mut Dossier,
    word: &str,
    files: &BTreeMap<String, String>,
    preferred: &[&str],
) {
    let mut found = Vec::new();
    for (path, text) in files
        .iter()
        .filter(|(_, text)| text.to_lowercase().contains(word))
    {
        let lines = text
            .lines()
            .zip(1..)
            .filter(|(line, _)| line.to_lowercase().contains(word));
        found.push((path.as_str(), Vec::from_iter(lines)));
    }
    found.sort_by_key(|(path, lines)| Reverse((preferred.contains(path), lines.len())));
    let total = found.iter().map(|(_, lines)| lines.len()).sum();
    let tally = format!(
        "\"{word}\" is in {} of {}.",
        count(total, "line"),
        count(found.len(), "file")
    );
    dossier.passage(PassageHead::named(&format!("search {word}"), ""), &tally);
    let shown = found.iter().flat_map(|(path, lines)| {
        lines
            .iter()
            .take(LINES_PER_FILE)
            .map(move |(line, number)| (format!("{path}:{number}"), line))
    });
    for (place, line) in shown.take(LINES_PER_WORD) {
        dossier.passage(
            PassageHead::named(&place, ""),
            &fit(&shortened(line, 1000), 160),
        );
    }
}
