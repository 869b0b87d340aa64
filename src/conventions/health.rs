//! Issues that a health check filed, and whether the code that they flag is still there.

use std::collections::HashSet;

use crate::conventions::records::Facets;
use crate::conventions::records::body::split_paths;
use crate::domain::action::Action;
use crate::domain::item::{Case, Evidence, Facts, Finding, Item, Kind, Urgency};
use crate::domain::snapshot::{LoggedCommit, PathPattern, Snapshot, Tree};
use crate::domain::ticket::{CloseReason, Ticket};
use crate::text::{Pattern, regex};

pub struct Anchor {
    pub path: String,
    part: Part,
}

enum Part {
    File,
    Lines(usize, usize),
    Symbol(String),
}

fn is_health_issue(issue: &Ticket) -> bool {
    Facets::of_issue(issue)
        .get("origin")
        .is_some_and(|origin| origin.ends_with("-health"))
}

fn health_issues(snapshot: &Snapshot) -> impl Iterator<Item = &Ticket> {
    snapshot
        .open_issues()
        .filter(|issue| is_health_issue(issue))
}

fn anchors(issue: &Ticket) -> Vec<Anchor> {
    let named = |pattern: &Pattern| {
        pattern
            .captures(&issue.body)
            .map(|line| split_paths(&line[1]))
    };
    let listed = named(regex!(r"(?im)^[\s*_-]*anchor[*_]*:[*_]*(.+)$"))
        .or_else(|| named(regex!(r"(?im)^[\s*_-]*files[*_]*:[*_]*(.+)$")));
    let anchor = |written: String| {
        let found =
            regex!(r"^([^#:]+)(?:[#:]+(?:L?(\d{1,9})(?:-L?(\d{1,9}))?|(.+)))?$").captures(&written);
        let number = |group: usize| found.as_ref()?.get(group)?.as_str().parse().ok();
        let part = match (number(2), found.as_ref().and_then(|found| found.get(4))) {
            (Some(first), _) => Part::Lines(first, number(3).unwrap_or(first)),
            (None, Some(symbol)) => Part::Symbol(
                symbol
                    .as_str()
                    .trim_end_matches("()")
                    .rsplit([':', '.'])
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
            ),
            (None, None) => Part::File,
        };
        Anchor {
            path: found
                .as_ref()
                .map_or(written.as_str(), |found| &found[1])
                .to_owned(),
            part,
        }
    };
    listed.into_iter().flatten().map(anchor).collect()
}

/// Returns the code that open health issues flag, which must be looked up in git. Globs are left
/// out.
pub fn flagged(snapshot: &Snapshot) -> impl Iterator<Item = (&Ticket, Anchor)> {
    let all = health_issues(snapshot).flat_map(|issue| {
        anchors(issue)
            .into_iter()
            .map(move |anchor| (issue, anchor))
    });
    all.filter(|(_, anchor)| {
        PathPattern::new(&anchor.path).is_some_and(|pattern| !pattern.is_glob())
    })
}

impl Anchor {
    /// Whether the flagged code existed when the issue was filed, and none of it is left.
    fn is_gone(&self, then: &str, now: Option<&str>) -> bool {
        // Braces and blank lines are ignored, because they survive any rewrite.
        let substance = |line: &str| {
            line.contains(char::is_alphanumeric)
                .then(|| line.split_whitespace().collect::<String>())
        };
        let none_left = |lines: Vec<&str>| {
            let (flagged, left): (Vec<_>, HashSet<_>) = (
                lines.into_iter().filter_map(substance).collect(),
                now.unwrap_or_default()
                    .lines()
                    .filter_map(substance)
                    .collect(),
            );
            !flagged.is_empty() && flagged.iter().all(|line| !left.contains(line))
        };
        match &self.part {
            Part::File => none_left(then.lines().collect()),
            Part::Lines(first, last) => none_left(
                then.lines()
                    .take(*last)
                    .skip(first.saturating_sub(1))
                    .collect(),
            ),
            Part::Symbol(name) => {
                let has = |text: &str| {
                    text.split(|c: char| !c.is_alphanumeric() && c != '_')
                        .any(|word| word == name)
                };
                has(then) && !has(now.unwrap_or_default())
            }
        }
    }

    fn remover<'a>(&self, issue: &Ticket, tree: &'a Tree) -> Option<&'a LoggedCommit> {
        let (then, now) = tree.flagged.get(&(issue.number, self.path.clone()))?;
        let commits = [&self.path]
            .into_iter()
            .chain(tree.renames.get(&self.path))
            .filter_map(|path| tree.changes.get(path)?.first());
        Some(&tree.log[*commits.min()?])
            .filter(|commit| commit.at > issue.created_at && self.is_gone(then, now.as_deref()))
    }
}

/// The commit as of which all the code that an issue flags is gone.
fn last_remover<'a>(issue: &Ticket, tree: &'a Tree) -> Option<&'a LoggedCommit> {
    let removers: Option<Vec<_>> = anchors(issue)
        .iter()
        .map(|anchor| anchor.remover(issue, tree))
        .collect();
    removers?.into_iter().max_by_key(|commit| commit.at)
}

pub fn is_superseded(issue: &Ticket, snapshot: &Snapshot) -> bool {
    is_health_issue(issue) && last_remover(issue, &snapshot.tree).is_some()
}

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let finding = |issue: &Ticket| {
        let Some(last) = last_remover(issue, &snapshot.tree) else {
            let reason = if snapshot.has_checkout {
                "A health check filed it, and nothing shows its code to be gone."
            } else {
                "A health check filed it; only a checkout can show whether its code is gone."
            };
            return Finding::on_ticket(Kind::GhIssue, issue, reason)
                .case(Case::ValidIssue)
                .flag("triage", Urgency::Info);
        };
        let comment = format!(
            "Closing this, as the code that it flags is gone as of {}.",
            last.sha
        );
        let finding = Finding::on_ticket(
            Kind::GhIssue,
            issue,
            "The code that it flags has been removed or rewritten.",
        )
        .case(Case::SupersededIssue);
        finding
            .evidence([Evidence::new(last.cite())])
            .facts(Facts::CodeGone {
                commit: last.sha.clone(),
            })
            .propose(
                Action::close(comment, CloseReason::NotPlanned),
                Urgency::Medium,
            )
            .batch(snapshot.settings.closes_stale())
    };
    health_issues(snapshot)
        .map(|issue| finding(issue).finish(snapshot))
        .collect()
}
