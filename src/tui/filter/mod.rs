//! The filter line: words and qualifiers, as in GitHub's search. Terms are ANDed, a comma is OR,
//! `-` negates.

mod arrangement;
mod found;
mod pulls;

use std::cmp::Ordering;
use std::collections::HashMap;

use jiff::civil::Date;
use jiff::tz::Offset;
use strum::VariantNames;

use super::board::{DecisionState, RowItem, SubjectRow};
use crate::domain::item::{Confidence, Item, Kind, Quota, Target};
use crate::domain::status::{IssueStateName, PullState, Turn};
use crate::domain::ticket::{Author, ThreadState, Ticket, same_login, same_name};
use crate::text::{nearest, regex};
use arrangement::{Arrangement, GroupKey, SortKey};
pub use found::FoundTickets;
use pulls::PullTest;

const QUALIFIERS: [&str; 27] = [
    "label",
    "author",
    "pr-author",
    "assignee",
    "milestone",
    "path",
    "repo",
    "is",
    "no",
    "age",
    "updated",
    "rec",
    "kind",
    "conf",
    "decision",
    "state",
    "turn",
    "checks",
    "approvals",
    "size",
    "conflicts",
    "waiting",
    "reviewer",
    "flag",
    "dependency",
    "sort",
    "group",
];

#[derive(Debug, Default)]
pub struct Filter {
    terms: Vec<FilterTerm>,
    pub arrangement: Arrangement,
}

#[derive(Debug)]
struct FilterTerm {
    is_negated: bool,
    alternatives: Vec<FilterTest>,
}

#[derive(Debug)]
enum FilterTest {
    /// A word, with the tickets in which the search index found it. There are none until the index
    /// has answered.
    Word(String, FoundTickets),
    Number(u64),
    Label(String),
    Author(String),
    PullAuthor(String),
    Assignee(String),
    Milestone(String),
    Path(String),
    Repo(String),
    Is(IsWord),
    No(NoWord),
    Recommends(String),
    Kind(String),
    Decision(DecisionState),
    State(String),
    Turn(String),
    Pull(PullTest),
    Age(Comparison<i64>),
    Updated(Comparison<Date>),
    Confidence(Comparison<Confidence>),
    Sort(SortKey),
    Group(GroupKey),
}

#[derive(Clone, Copy, Debug, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum IsWord {
    Issue,
    Pr,
    Thread,
    Branch,
    Worktree,
    Record,
    File,
    Ref,
    Draft,
    Locked,
    Outdated,
    Resolved,
    Addressed,
    Awaiting,
    Bot,
    Human,
    New,
    Batch,
    Staged,
    Model,
    Open,
    Closed,
    Backlog,
    Lead,
    Unseen,
    Involved,
}

#[derive(Clone, Copy, Debug, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum NoWord {
    Label,
    Assignee,
    Milestone,
}

fn among<T: std::str::FromStr + VariantNames>(qualifier: &str, value: &str) -> Result<T, String> {
    value
        .parse()
        .map_err(|_| format!("{qualifier}: takes {}", T::VARIANTS.join(", ")))
}

fn one_of(qualifier: &str, value: String, words: &[&str]) -> Result<String, String> {
    if words.contains(&value.as_str()) {
        Ok(value)
    } else {
        Err(format!("{qualifier}: takes {}", words.join(", ")))
    }
}

#[derive(Debug)]
struct Comparison<T> {
    accepted: &'static [Ordering],
    value: T,
}

impl<T: Ord> Comparison<T> {
    fn parse(text: &str, value: impl Fn(&str) -> Option<T>) -> Option<Self> {
        use Ordering::{Equal, Greater, Less};
        let operators: [(&str, &[Ordering]); 5] = [
            (">=", &[Greater, Equal]),
            ("<=", &[Less, Equal]),
            (">", &[Greater]),
            ("<", &[Less]),
            ("", &[Equal]),
        ];
        let (rest, accepted) = operators
            .into_iter()
            .find_map(|(operator, accepted)| Some((text.strip_prefix(operator)?, accepted)))?;
        Some(Self {
            accepted,
            value: value(rest)?,
        })
    }

    fn admits(&self, value: T) -> bool {
        self.accepted.contains(&value.cmp(&self.value))
    }
}

impl FilterTerm {
    fn parse(is_negated: bool, qualifier: Option<&str>, values: &str) -> Result<Self, String> {
        let mut alternatives = Vec::new();
        for found in regex!(r#""([^"]*)"?|([^,"]+)"#).captures_iter(values) {
            if let Some(value) = found.get(1).or(found.get(2)) {
                alternatives.push(FilterTest::parse(qualifier, value.as_str().to_lowercase())?);
            }
        }
        if let Some(name) = qualifier
            && alternatives.is_empty()
        {
            // Parsing the empty value may give a better error: that the qualifier is unknown, or
            // which values it takes.
            FilterTest::parse(qualifier, String::new())?;
            return Err(format!("{name}: needs a value"));
        }
        Ok(Self {
            is_negated,
            alternatives,
        })
    }

    fn holds(&self, row: &SubjectRow, entry: &RowItem) -> bool {
        self.alternatives.iter().any(|test| test.holds(row, entry)) != self.is_negated
    }
}

impl Filter {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut filter = Self::default();
        let terms = regex!(r#"(-)?(?:([A-Za-z][A-Za-z-]*):)?((?:"[^"]*"?|[^\s"])*)"#);
        for found in terms.captures_iter(text) {
            let qualifier = found.get(2).map(|name| name.as_str().to_lowercase());
            let term = FilterTerm::parse(found.get(1).is_some(), qualifier.as_deref(), &found[3])?;
            match term.alternatives.last() {
                None => {}
                Some(FilterTest::Sort(sort)) => {
                    filter.arrangement.sort = *sort;
                    filter.arrangement.is_reversed = term.is_negated;
                }
                Some(FilterTest::Group(group)) => filter.arrangement.group = Some(*group),
                Some(_) => filter.terms.push(term),
            }
        }
        Ok(filter)
    }

    /// Returns the words to look up in the search index. A negated word is left out, and is matched
    /// only against the title, which the operator can see.
    pub fn words(&self) -> Vec<String> {
        let tests = self
            .terms
            .iter()
            .filter(|it| !it.is_negated)
            .flat_map(|it| &it.alternatives);
        let word = |test: &FilterTest| match test {
            // A single Latin letter begins some word of every text, and is slow to look up.
            FilterTest::Word(word, _) if word.len() > 1 && word.contains(char::is_alphanumeric) => {
                Some(word.clone())
            }
            _ => None,
        };
        tests.filter_map(word).collect()
    }

    pub fn take_found(&mut self, all: &HashMap<String, FoundTickets>) {
        for test in self
            .terms
            .iter_mut()
            .filter(|it| !it.is_negated)
            .flat_map(|it| &mut it.alternatives)
        {
            if let FilterTest::Word(word, found) = test {
                *found = all.get(word).cloned().unwrap_or_default();
            }
        }
    }

    pub fn asks_for_decisions(&self) -> bool {
        self.terms
            .iter()
            .flat_map(|term| &term.alternatives)
            .any(|test| matches!(test, FilterTest::Decision(_)))
    }

    /// Whether the filter should open folded groups. It should if it asks for a row by number or by
    /// words, or for a kind of row that has nothing to do.
    pub fn unfolds(&self) -> bool {
        let wanted = self.terms.iter().filter(|term| !term.is_negated);
        wanted.flat_map(|term| &term.alternatives).any(|test| {
            matches!(
                test,
                FilterTest::Number(_)
                    | FilterTest::Word(..)
                    | FilterTest::State(_)
                    | FilterTest::Turn(_)
                    | FilterTest::Pull(_)
                    | FilterTest::Is(
                        IsWord::Resolved | IsWord::Closed | IsWord::Backlog | IsWord::Lead
                    )
                    | FilterTest::Decision(DecisionState::Skipped)
            )
        })
    }

    /// Whether the filter asks for closed issues. They are many, so they are listed only on
    /// request.
    pub fn finds_closed(&self) -> bool {
        let wanted = self.terms.iter().filter(|term| !term.is_negated);
        wanted
            .flat_map(|term| &term.alternatives)
            .any(|test| matches!(test, FilterTest::Number(_) | FilterTest::Is(IsWord::Closed)))
    }

    pub fn admits(&self, row: &SubjectRow, entry: &RowItem) -> bool {
        self.terms.iter().all(|term| term.holds(row, entry))
    }
}

/// Parses a span such as `30d` or `2w` into days.
fn days(text: &str) -> Option<i64> {
    let found = regex!(r"^(\d{1,6})([dwmy]?)$").captures(text)?;
    let unit = match &found[2] {
        "w" => 7,
        "m" => 30,
        "y" => 365,
        _ => 1,
    };
    Some(found[1].parse::<i64>().ok()? * unit)
}

impl FilterTest {
    fn parse(qualifier: Option<&str>, value: String) -> Result<Self, String> {
        let Some(qualifier) = qualifier else {
            return Ok(value
                .strip_prefix('#')
                .and_then(|number| number.parse().ok())
                .map_or(Self::Word(value, FoundTickets::default()), Self::Number));
        };
        if let Some(test) = PullTest::parse(qualifier, &value) {
            return test.map(Self::Pull);
        }
        let like = |example: &str| format!("write it like {qualifier}:{example}");
        Ok(match qualifier {
            "label" => Self::Label(value),
            "author" => Self::Author(value),
            "assignee" => Self::Assignee(value),
            "milestone" => Self::Milestone(value),
            "path" => Self::Path(value),
            "rec" => Self::Recommends(value),
            "pr-author" => Self::PullAuthor(value),
            "repo" => Self::Repo(value),
            "kind" | "rule" => Self::Kind(value),
            "state" if value == "closed" => Self::Is(IsWord::Closed),
            "state" if value == "open" => Self::Is(IsWord::Open),
            "state" => Self::State(one_of(
                qualifier,
                value,
                &[
                    IssueStateName::VARIANTS,
                    PullState::VARIANTS,
                    ThreadState::VARIANTS,
                ]
                .concat(),
            )?),
            "turn" => Self::Turn(one_of(qualifier, value, Turn::VARIANTS)?),
            "is" => Self::Is(among(qualifier, &value)?),
            "no" => Self::No(among(qualifier, &value)?),
            "decision" => Self::Decision(among(qualifier, &value)?),
            "sort" => Self::Sort(among(qualifier, &value)?),
            "group" => Self::Group(among(qualifier, &value)?),
            "age" => Self::Age(Comparison::parse(&value, days).ok_or_else(|| like(">30d"))?),
            "updated" => Self::Updated(
                Comparison::parse(&value, |date| date.parse().ok())
                    .ok_or_else(|| like("<2026-01-31"))?,
            ),
            "conf" => Self::Confidence(
                Comparison::parse(&value, |word| word.parse().ok())
                    .ok_or_else(|| like(">=medium"))?,
            ),
            unknown => {
                let hint = nearest(unknown, QUALIFIERS)
                    .map_or("put text with a colon in quotes".to_owned(), |meant| {
                        format!("did you mean {meant}:?")
                    });
                return Err(format!("no qualifier {unknown}:, {hint}"));
            }
        })
    }

    fn holds(&self, row: &SubjectRow, entry: &RowItem) -> bool {
        let item = &entry.item;
        let snapshot = &*row.snapshot;
        let ticket = row.ticket.as_deref();
        let has = |text: &str, part: &str| text.to_lowercase().contains(part);
        let is_person = |login: &str, wanted: &str| match wanted {
            "@me" => snapshot
                .repository
                .as_ref()
                .is_some_and(|repository| repository.is_viewer(login)),
            _ => same_login(login, wanted),
        };
        let wrote = |author: &Author, wanted: &str| {
            is_person(author.name(), wanted) || (wanted == "bot" && author.is_bot())
        };
        match self {
            Self::Word(word, found) => row.words.contains(word) || found.include(row),
            Self::Number(number) => ticket.is_some_and(|ticket| ticket.number == *number),
            Self::Label(name) => ticket.is_some_and(|ticket| ticket.has_label(name)),
            Self::Author(wanted) => row.author().is_some_and(|author| wrote(author, wanted)),
            Self::PullAuthor(wanted) => {
                ticket.is_some_and(|ticket| ticket.pull.is_some() && wrote(&ticket.author, wanted))
            }
            Self::Assignee(wanted) => ticket.is_some_and(|ticket| {
                ticket
                    .assignees
                    .iter()
                    .any(|login| is_person(login, wanted))
            }),
            Self::Milestone(title) => ticket
                .and_then(|ticket| ticket.milestone.as_ref())
                .is_some_and(|has| same_name(has, title)),
            Self::Path(part) => match &item.subject.target {
                Target::Thread { path, .. }
                | Target::Record { path }
                | Target::File { path }
                | Target::Worktree { path } => has(path, part),
                Target::Pull { .. } => ticket
                    .and_then(|it| it.pull.as_deref())
                    .is_some_and(|pull| pull.paths.iter().any(|path| has(path, part))),
                _ => false,
            },
            Self::Repo(name) => {
                same_name(&snapshot.repo, name)
                    || snapshot
                        .repo
                        .split_once('/')
                        .is_some_and(|(_, short)| same_name(short, name))
            }
            Self::Is(what) => what.holds(row, item),
            Self::No(what) => ticket.is_some_and(|ticket| match what {
                NoWord::Label => ticket.labels.is_empty(),
                NoWord::Assignee => ticket.assignees.is_empty(),
                NoWord::Milestone => ticket.milestone.is_none(),
            }),
            Self::Recommends(word) => {
                <&str>::from(item.action.kind()) == word
                    || item
                        .action
                        .parts()
                        .iter()
                        .any(|it| <&str>::from(it.kind()) == word)
                    || item
                        .recommended
                        .as_ref()
                        .or(item.note.as_ref())
                        .is_some_and(|text| has(text, word))
            }
            Self::Kind(name) => {
                <&str>::from(item.kind) == name
                    || item
                        .id
                        .strip_suffix(name)
                        .is_some_and(|rest| rest.ends_with(':'))
            }
            Self::State(name) => {
                let of_issue = item.issue_status().map(|it| <&str>::from(it.state.name()));
                let of_thread = item.details.thread().map(|it| it.state.into());
                of_issue
                    .or(of_thread)
                    .or(item.pull_status().map(|it| it.state.into()))
                    == Some(name)
            }
            Self::Turn(name) => item.turn().is_some_and(|turn| <&str>::from(turn) == name),
            Self::Pull(test) => test.holds(row),
            Self::Decision(DecisionState::Approved) => entry.is_approved(),
            Self::Decision(wanted) => entry.state() == *wanted,
            Self::Age(comparison) => row
                .active_at
                .is_some_and(|at| comparison.admits(snapshot.days_since(at))),
            Self::Updated(comparison) => row
                .active_at
                .is_some_and(|at| comparison.admits(Offset::UTC.to_datetime(at).date())),
            Self::Confidence(comparison) => {
                !item.action.is_keep() && comparison.admits(item.confidence)
            }
            Self::Sort(_) | Self::Group(_) => true,
        }
    }
}

impl IsWord {
    fn holds(self, row: &SubjectRow, item: &Item) -> bool {
        let ticket = row.ticket.as_deref();
        let target = &item.subject.target;
        match self {
            Self::Issue => matches!(target, Target::Issue { .. }),
            Self::Pr => matches!(target, Target::Pull { .. }),
            Self::Thread => matches!(target, Target::Thread { .. }),
            Self::Branch => matches!(target, Target::Branch { .. }),
            Self::Worktree => matches!(target, Target::Worktree { .. }),
            Self::Record => matches!(target, Target::Record { .. }),
            Self::File => matches!(target, Target::File { .. }),
            Self::Ref => matches!(target, Target::Ref { .. }),
            Self::Draft => ticket
                .and_then(|ticket| ticket.pull.as_deref())
                .is_some_and(|pull| pull.draft),
            Self::Locked => ticket.is_some_and(|ticket| ticket.locked),
            Self::Outdated => row.thread().is_some_and(|thread| thread.outdated),
            Self::Resolved => item.kind == Kind::Resolved,
            Self::Awaiting => item.awaits_viewer(),
            Self::Bot => row.author().is_some_and(|author| author.is_bot()),
            Self::Human => row.author().is_some_and(|author| !author.is_bot()),
            Self::New => row.is_new,
            Self::Batch => item.batch,
            Self::Model => item.model,
            Self::Open => ticket.is_some_and(Ticket::is_open),
            Self::Closed => ticket.is_some_and(|ticket| !ticket.is_open()),
            Self::Backlog => item.candidate.is_some_and(|it| {
                it.quota == Quota::Backlog || (item.details.held_back && !it.quota.is_of_leads())
            }),
            Self::Lead => item.lead.is_some(),
            Self::Unseen => row.unseen().is_some(),
            Self::Involved => row.involves_viewer(),
            Self::Addressed => item.is_addressed(),
            Self::Staged => item.details.staged,
        }
    }
}
