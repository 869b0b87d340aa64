//! What each of a repository's labels is for: the kind of an issue, its area, or the workflow.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{EventKind, Route, Snapshot, Ticket, same_name};
use crate::text::regex;

/// The kinds that nearly every tracker has, under some name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Bug,
    Feature,
    Question,
    Docs,
    Task,
}

impl Family {
    /// From lower-case words with single spaces between them.
    pub fn named(words: &str) -> Option<Self> {
        Some(match words.strip_suffix('s').unwrap_or(words) {
            "bug" | "bug report" | "defect" | "fix" | "bugfix" | "缺陷" => Self::Bug,
            "feature" | "feat" | "feature request" | "new feature" | "enhancement"
            | "improvement" | "proposal" | "suggestion" | "idea" | "rfc" | "新功能" => {
                Self::Feature
            }
            "question" | "support" | "usage" | "discussion" | "问题咨询" => Self::Question,
            "documentation" | "doc" => Self::Docs,
            "task" | "chore" => Self::Task,
            _ => return None,
        })
    }

    pub fn of_label(label: &str) -> Option<Self> {
        let (namespace, value) = parts(label);
        Self::named(&value).or_else(|| Self::named(&format!("{namespace} {value}")))
    }
}

fn plain(text: &str) -> String {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// `Type: Bug`, `kind/bug`, `[Type] Bug` and `C-bug` each have a namespace and a value. Emoji are dropped.
fn parts(label: &str) -> (String, String) {
    let label = regex!(r"(^|\s):[\w+-]+:(\s|$)")
        .replace_all(label, " ")
        .to_lowercase();
    let split = regex!(r"^\W*(?:([^:/\]]+)[:/\]]|(\w|type|kind|issue|area|status)[-_. ])(.*\w.*)$")
        .captures(&label);
    match split {
        Some(found) => (
            plain(
                found
                    .get(1)
                    .or(found.get(2))
                    .map_or("", |part| part.as_str()),
            ),
            plain(&found[3]),
        ),
        None => (String::new(), plain(&label)),
    }
}

fn is_workflow(label: &str) -> bool {
    let (namespace, _) = parts(label);
    let by_namespace = regex!(
        r"^(p|s|e|pri|stat|state|status|stage|lifecycle|resolution|closed?|size|effort|difficulty|exp|impact|risk|ceremony|origin|auto|bot|release|version|affects|target)$"
    );
    let by_word = regex!(
        r"(?x)\b( stale\w* | rotten | inactive | won\ ?t\ ?(fix|do) | invalid | dupe?|duplicate | spam | priority | prio | p\ ?\d | severity | urgent | critical | blocker
          | good\ (first|second) | first\ timers | beginner | easy | starter | up\ for\ grabs | hacktoberfest\w* | wanted | welcome | needs? | needed | needinfo | required
          | (a)?waiting | pending | (un)?triaged? | (un)?confirmed | (un)?verified | accepted | approved | declined | rejected | blocked | on\ hold | ready | parked | backlog
          | in\ progress | wip | fixed | resolved | released | backport\w* | locked | pinned | frozen | outdated | obsolete | not\ (a\ bug|planned) | (as|by)\ design(ed)?
          | works\ ?for\ ?me | worksforme | out\ of\ scope | \w*reproduc\w+ | more\ info\w* | no\ response | do\ not | has\ (pr|workaround|patch) | v?\d+\ \d+ )\b"
    );
    by_namespace.is_match(&namespace)
        || by_word.is_match(&plain(&label.to_lowercase()))
        || Route::labels().any(|route| same_name(route, label))
}

#[derive(Default, Hash)]
pub struct Roles {
    /// The names of the kinds, as the repository spells them.
    pub kinds: BTreeSet<String>,
    /// Whether the kinds are GitHub's issue types rather than labels.
    pub native: bool,
    type_labels: BTreeSet<String>,
    areas: BTreeSet<String>,
}

impl Roles {
    pub fn of(snapshot: &Snapshot) -> Self {
        let settings = &snapshot.settings.issues;
        let listed = |list: &[String], name: &str| list.iter().any(|entry| same_name(entry, name));
        let defined = snapshot
            .repository
            .iter()
            .flat_map(|repository| &repository.labels)
            .map(|label| &label.name);
        let transient = often_removed(snapshot);
        let names: Vec<&String> = defined
            .filter(|name| !listed(&settings.ignore_labels, name) && !settings.is_turn_label(name))
            .filter(|name| listed(&settings.type_labels, name) || !is_workflow(name))
            .collect();

        let mut families = BTreeMap::<String, BTreeSet<Family>>::new();
        for name in &names {
            families
                .entry(parts(name).0)
                .or_default()
                .extend(Family::of_label(name));
        }
        let is_type = |name: &String| match parts(name).0.as_str() {
            _ if !settings.type_labels.is_empty() => listed(&settings.type_labels, name),
            "type" | "kind" | "issue type" => true,
            namespace if !namespace.is_empty() && families[namespace].contains(&Family::Bug) => {
                Family::of_label(name).is_some() || families[namespace].len() > 1
            }
            namespace => namespace.is_empty() && Family::of_label(name).is_some(),
        };
        let (type_labels, mut areas): (BTreeSet<_>, BTreeSet<_>) =
            names.into_iter().cloned().partition(is_type);
        areas.retain(|name| !transient.contains(name.as_str()));

        // A repository that has moved to issue types shows it in its newest issues.
        let has_label =
            |issue: &Ticket| issue.labels.iter().any(|label| type_labels.contains(label));
        let typed = snapshot
            .issues()
            .rev()
            .filter(|issue| issue.issue_type.is_some() || has_label(issue));
        let lead: isize = typed
            .take(200)
            .map(|issue| if issue.issue_type.is_some() { 1 } else { -1 })
            .sum();
        let kinds = if lead > 0 {
            snapshot
                .issues()
                .filter_map(|issue| issue.issue_type.clone())
                .collect()
        } else {
            type_labels.clone()
        };
        Self {
            kinds,
            native: lead > 0,
            type_labels,
            areas,
        }
    }

    pub fn has_type(&self, issue: &Ticket) -> bool {
        issue.issue_type.is_some()
            || issue
                .labels
                .iter()
                .any(|label| self.type_labels.contains(label))
    }

    pub fn kinds_of<'a>(&self, issue: &'a Ticket) -> Vec<&'a str> {
        let given = if self.native {
            issue.issue_type.as_slice()
        } else {
            &issue.labels
        };
        given
            .iter()
            .filter(|name| self.kinds.contains(*name))
            .map(String::as_str)
            .collect()
    }

    pub fn areas_of<'a>(&self, issue: &'a Ticket) -> Vec<&'a str> {
        issue
            .labels
            .iter()
            .filter(|label| self.areas.contains(*label))
            .map(String::as_str)
            .collect()
    }
}

/// A label that is taken off again half of the time marks a state, whatever it is called.
fn often_removed(snapshot: &Snapshot) -> BTreeSet<&str> {
    let mut counts = BTreeMap::<&str, (usize, usize)>::new();
    for event in snapshot.issues().flat_map(|issue| &issue.events) {
        match &event.kind {
            EventKind::Labeled(name) => counts.entry(name).or_default().0 += 1,
            EventKind::Unlabeled(name) => counts.entry(name).or_default().1 += 1,
            _ => {}
        }
    }
    counts
        .into_iter()
        .filter(|(_, (added, removed))| *removed >= 5 && 2 * removed >= *added)
        .map(|(name, _)| name)
        .collect()
}
