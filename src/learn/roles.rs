//! What each of a repository's labels is for: the kind of an issue, its area, or the workflow.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use jiff::SignedDuration;

use crate::domain::item::Route;
use crate::domain::snapshot::{Snapshot, Tally};
use crate::domain::ticket::{EventKind, Ticket, same_name};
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
    /// Returns the family with this name, which must be lower-case words with single spaces between
    /// them.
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

    /// Whether the label is one such as `confirmed-bug`, which is a verdict and is never guessed.
    pub fn marks_a_bug(label: &str) -> bool {
        regex!(
            r"(?i)\b(confirmed|verified|accepted)\W+bug\b|\bbug\W+(confirmed|verified|accepted)\b"
        )
        .is_match(label)
    }

    pub fn of_label(label: &str) -> Option<Self> {
        let (namespace, value) = parts(label);
        Self::named(&value).or_else(|| Self::named(&format!("{namespace} {value}")))
    }
}

pub(super) fn plain(text: &str) -> String {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Splits a label such as `Type: Bug`, `kind/bug`, `[Type] Bug` or `C-bug` into its namespace and
/// its value. Emoji are dropped.
pub(super) fn parts(label: &str) -> (String, String) {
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

pub(super) fn is_workflow(label: &str) -> bool {
    let (namespace, _) = parts(label);
    let by_namespace = regex!(concat!(
        r"^(p|s|e|pri|stat|state|status|stage|lifecycle|resolution|closed?|size|effort",
        r"|difficulty|exp|impact|risk|ceremony|origin|auto|bot|release|version|affects",
        r"|target)$",
    ));
    let by_word = regex!(
        r"(?x)\b( stale\w* | rotten | inactive | won\ ?t\ ?(fix|do) | invalid | dupe?|duplicate
        | spam | priority | prio | p\ ?\d | severity | urgent | critical | blocker
          | good\ (first|second) | first\ timers | beginner | easy | starter | up\ for\ grabs
          | hacktoberfest\w* | wanted | welcome | needs? | needed | needinfo | required
          | (a)?waiting | pending | (un)?triaged? | (un)?confirmed | (un)?verified | accepted
          | approved | declined | rejected | blocked | on\ hold | ready | parked | backlog
          | in\ progress | wip | fixed | resolved | released | backport\w* | locked | pinned
          | frozen | outdated | obsolete | not\ (a\ bug|planned) | (as|by)\ design(ed)?
          | works\ ?for\ ?me | worksforme | out\ of\ scope | \w*reproduc\w+ | more\ info\w*
          | no\ response | do\ not | has\ (pr|workaround|patch) | v?\d+\ (\d+|x) | v\d+
          | agenda | meeting | nominated | cherry\ ?pick\w* | lts | semver
          | (auto\ ?)?clos(e|ed|ing) | do\ ?n\ ?t | caused\ by | fast\ track | candidate
          | postponed | deferred | stalled | delegated | skip | (safe|ok)\ to | contributor
          | first\ time | (ai|llm)\ (assisted|generated) )\b"
    );
    // A star marks the labels on which a bot closes the issue, in VS Code's tracker and those that
    // copy it.
    label.starts_with('*')
        || by_namespace.is_match(&namespace)
        || by_word.is_match(&plain(&label.to_lowercase()))
        || Route::labels().any(|route| same_name(route, label))
}

/// A label that a workflow names is never guessed, unless it is a type or the operator has allowed
/// it.
pub(super) fn is_barred(label: &str, snapshot: &Snapshot) -> bool {
    snapshot.is_named_by_workflow(label) && !snapshot.is_label_allowed(label)
}

#[derive(Default)]
pub struct Roles {
    /// The names of the kinds, as the repository spells them.
    pub kinds: BTreeSet<String>,
    /// Whether the kinds are GitHub's issue types rather than labels.
    pub native: bool,
    type_labels: BTreeSet<String>,
    areas: BTreeSet<String>,
    labelled_by_guess: Arc<BTreeSet<u64>>,
}

/// The hash leaves out which issues were labelled by a guess, because that changes with every run
/// and is no reason to learn everything anew.
impl Hash for Roles {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.kinds, self.native, &self.type_labels, &self.areas).hash(state);
    }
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
        let triggers = labels_with_consequences(snapshot);
        let names: Vec<&String> = defined
            .filter(|name| listed(&settings.type_labels, name) || !triggers.contains(name.as_str()))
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
        areas.retain(|name| !transient.contains(name.as_str()) && !is_barred(name, snapshot));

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
            labelled_by_guess: snapshot.labelled_by_guess.clone(),
        }
    }

    /// Whether approve-all may give this label or issue type. Only types that no workflow names,
    /// and names that are allowed, pass, because no list of dangerous names is complete.
    pub fn is_safe(&self, name: &str, snapshot: &Snapshot) -> bool {
        let is_type = self.type_labels.contains(name) || self.kinds.contains(name);
        snapshot.is_label_allowed(name) || (is_type && !snapshot.is_named_by_workflow(name))
    }

    pub fn has_type(&self, issue: &Ticket) -> bool {
        issue.issue_type.is_some()
            || issue
                .labels
                .iter()
                .any(|label| self.type_labels.contains(label))
    }

    /// Whether someone has triaged the issue and given it no type. An open issue with only an area
    /// does not count, as it may yet get one.
    pub fn was_left_untyped(&self, issue: &Ticket) -> bool {
        let is_verdict = |label: &String| {
            let awaits_one =
                regex!(r"(?i)triage|\bnew\b|unconfirmed|stale|need|wait|pending").is_match(label);
            let is_early_area = issue.is_open() && self.areas.contains(label);
            !awaits_one && !is_early_area
        };
        !self.has_type(issue) && issue.labels.iter().any(is_verdict)
    }

    /// Whether tidewatch guessed the issue's labels, which are then no evidence that it guesses
    /// right.
    pub fn was_labelled_by_guess(&self, issue: &Ticket) -> bool {
        self.labelled_by_guess.contains(&issue.number)
    }

    pub(super) fn areas(&self) -> impl Iterator<Item = &String> {
        self.areas.iter()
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

/// Returns the labels that are taken off again at least half of the time. Such a label marks a
/// state, whatever it is called.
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

/// Returns the labels that, when a person adds them, are mostly followed by a bot's answer or go
/// with a close.
fn labels_with_consequences(snapshot: &Snapshot) -> BTreeSet<&str> {
    const BY_A_BOT: SignedDuration = SignedDuration::from_hours(24);
    const AT_ONCE: SignedDuration = SignedDuration::from_mins(10);
    let mut records = BTreeMap::<&str, Tally>::new();
    for issue in snapshot.issues() {
        for event in issue
            .events
            .iter()
            .filter(|it| !it.actor.is_bot() && !it.actor.same_person(&issue.author))
        {
            let EventKind::Labeled(name) = &event.kind else {
                continue;
            };
            let follows = |at: jiff::Timestamp, within| {
                at >= event.at && at.duration_since(event.at) <= within
            };
            let mut closes = issue
                .events
                .iter()
                .filter(|it| it.kind == EventKind::Closed);
            let is_closed = closes.any(|it| match it.actor.is_bot() {
                true => follows(it.at, BY_A_BOT),
                // A question is often labelled, answered and closed in one go, and is a question
                // all the same.
                false => {
                    it.at.duration_since(event.at).abs() <= AT_ONCE
                        && Family::of_label(name).is_none()
                }
            });
            let is_answered = issue
                .comments
                .iter()
                .any(|it| it.author.is_bot() && follows(it.created_at, AT_ONCE));
            records
                .entry(name)
                .or_default()
                .add(is_closed || (is_answered && Family::of_label(name).is_none()));
        }
    }
    records.retain(|_, record| record.hits >= 3 && 10 * record.hits >= 7 * record.of);
    records.into_keys().collect()
}
