//! The filter line: words and qualifiers, as in GitHub's search. Terms are ANDed, a comma is OR, `-` negates.

use std::cmp::Ordering;

use jiff::civil::Date;
use jiff::tz::Offset;

use strum::VariantNames;

use super::arrangement::{Arrangement, Group, Sort};
use super::queue::{Entry, Row, Standing};
use crate::model::{Author, Confidence, Item, Kind, Target, same_login, same_name};
use crate::text::{nearest, regex};

const QUALIFIERS: [&str; 17] = [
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
    "sort",
    "group",
];

#[derive(Debug, Default)]
pub struct Filter {
    /// Whether the term is negated, and its alternatives.
    terms: Vec<(bool, Vec<Test>)>,
    pub arrangement: Arrangement,
}

#[derive(Debug)]
enum Test {
    Word(String),
    Number(u64),
    Label(String),
    Author(String),
    PullAuthor(String),
    Assignee(String),
    Milestone(String),
    Path(String),
    Repo(String),
    Is(Is),
    No(No),
    Recommends(String),
    Kind(String),
    Decision(Standing),
    Age(Bound<i64>),
    Updated(Bound<Date>),
    Confidence(Bound<Confidence>),
    Sort(Sort),
    Group(Group),
}

#[derive(Clone, Copy, Debug, strum::EnumString, strum::VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Is {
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
}

#[derive(Clone, Copy, Debug, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum No {
    Label,
    Assignee,
    Milestone,
}

fn among<T: std::str::FromStr + VariantNames>(qualifier: &str, value: &str) -> Result<T, String> {
    value
        .parse()
        .map_err(|_| format!("{qualifier}: takes {}", T::VARIANTS.join(", ")))
}

#[derive(Debug)]
struct Bound<T> {
    accepted: &'static [Ordering],
    value: T,
}

impl<T: Ord> Bound<T> {
    fn parse(text: &str, value: impl Fn(&str) -> Option<T>) -> Option<Self> {
        use Ordering::*;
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

impl Filter {
    pub fn parse(text: &str) -> Result<Self, String> {
        let term = |found: regex::Captures| {
            let values = regex!(r#""([^"]*)"?|([^,"]+)"#)
                .captures_iter(found.get(3).map_or("", |values| values.as_str()));
            let values = values
                .filter_map(|value| value.get(1).or(value.get(2)))
                .map(|value| value.as_str().to_lowercase());
            let qualifier = found.get(2).map(|name| name.as_str().to_lowercase());
            let tests: Vec<Test> = values
                .map(|value| Test::parse(qualifier.as_deref(), value))
                .collect::<Result<_, _>>()?;
            match qualifier.filter(|_| tests.is_empty()) {
                Some(name) => Err(Test::parse(Some(&name), String::new())
                    .err()
                    .unwrap_or_else(|| format!("{name}: needs a value"))),
                None => Ok((found.get(1).is_some(), tests)),
            }
        };
        let found =
            regex!(r#"(-)?(?:([A-Za-z][A-Za-z-]*):)?((?:"[^"]*"?|[^\s"])*)"#).captures_iter(text);
        let mut terms: Vec<_> = found.map(term).collect::<Result<_, _>>()?;
        let mut arrangement = Arrangement::default();
        terms.retain(|(negated, tests)| {
            match tests.last() {
                Some(Test::Sort(sort)) => {
                    (arrangement.sort, arrangement.is_reversed) = (*sort, *negated)
                }
                Some(Test::Group(group)) => arrangement.group = Some(*group),
                other => return other.is_some(),
            }
            false
        });
        Ok(Self { terms, arrangement })
    }

    pub fn asks_for_decisions(&self) -> bool {
        self.terms
            .iter()
            .flat_map(|(_, tests)| tests)
            .any(|test| matches!(test, Test::Decision(_)))
    }

    /// Whether it asks for a row by number, or for rows that have nothing to do by their nature.
    pub fn unfolds(&self) -> bool {
        let wanted = self
            .terms
            .iter()
            .filter(|(negated, _)| !negated)
            .flat_map(|(_, tests)| tests);
        wanted.into_iter().any(|test| {
            matches!(
                test,
                Test::Number(_) | Test::Is(Is::Resolved) | Test::Decision(Standing::Skipped)
            )
        })
    }

    pub fn admits(&self, row: &Row, entry: &Entry) -> bool {
        self.terms
            .iter()
            .all(|(negated, tests)| tests.iter().any(|test| test.holds(row, entry)) != *negated)
    }
}

impl Test {
    fn parse(qualifier: Option<&str>, value: String) -> Result<Self, String> {
        let Some(qualifier) = qualifier else {
            return Ok(value
                .strip_prefix('#')
                .and_then(|number| number.parse().ok())
                .map_or(Self::Word(value), Self::Number));
        };
        let like = |example: &str| format!("write it like {qualifier}:{example}");
        let days = |text: &str| {
            let found = regex!(r"^(\d{1,6})([dwmy]?)$").captures(text)?;
            let unit = [("w", 7), ("m", 30), ("y", 365)]
                .into_iter()
                .find(|(letter, _)| *letter == &found[2])
                .map_or(1, |(_, days)| days);
            Some(found[1].parse::<i64>().ok()? * unit)
        };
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
            "is" => Self::Is(among(qualifier, &value)?),
            "no" => Self::No(among(qualifier, &value)?),
            "decision" => Self::Decision(among(qualifier, &value)?),
            "sort" => Self::Sort(among(qualifier, &value)?),
            "group" => Self::Group(among(qualifier, &value)?),
            "age" => Self::Age(Bound::parse(&value, days).ok_or_else(|| like(">30d"))?),
            "updated" => Self::Updated(
                Bound::parse(&value, |date| date.parse().ok())
                    .ok_or_else(|| like("<2026-01-31"))?,
            ),
            "conf" => Self::Confidence(
                Bound::parse(&value, |word| word.parse().ok()).ok_or_else(|| like(">=medium"))?,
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

    fn holds(&self, row: &Row, entry: &Entry) -> bool {
        let (item, snapshot, ticket) = (&entry.item, &*row.snapshot, row.ticket.as_deref());
        let has = |text: &str, part: &str| text.to_lowercase().contains(part);
        let is_person = |login: &str, wanted: &str| match wanted {
            "@me" => snapshot
                .repository
                .as_ref()
                .is_some_and(|repository| repository.is_viewer(login)),
            _ => same_login(login, wanted),
        };
        let wrote = |author: &Author, wanted: &str| {
            is_person(author.name(), wanted) || (wanted == "bot" && author.bot)
        };
        match self {
            Self::Word(word) => row.words.contains(word),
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
            Self::Path(part) => {
                matches!(&item.subject.target, Target::Thread { path, .. } | Target::Record { path } | Target::File { path } | Target::Worktree { path } if has(path, part))
            }
            Self::Repo(name) => {
                same_name(&snapshot.repo, name)
                    || snapshot
                        .repo
                        .split_once('/')
                        .is_some_and(|(_, short)| same_name(short, name))
            }
            Self::Is(what) => what.holds(row, item),
            Self::No(what) => ticket.is_some_and(|ticket| match what {
                No::Label => ticket.labels.is_empty(),
                No::Assignee => ticket.assignees.is_empty(),
                No::Milestone => ticket.milestone.is_none(),
            }),
            Self::Recommends(word) => {
                <&str>::from(item.action.kind()) == word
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
            Self::Decision(wanted) => {
                entry.standing() == *wanted
                    || (entry.standing(), *wanted) == (Standing::Overridden, Standing::Approved)
            }
            Self::Age(bound) => row
                .active_at
                .is_some_and(|at| bound.admits(snapshot.days_since(at))),
            Self::Updated(bound) => row
                .active_at
                .is_some_and(|at| bound.admits(Offset::UTC.to_datetime(at).date())),
            Self::Confidence(bound) => !item.action.is_keep() && bound.admits(item.confidence),
            Self::Sort(_) | Self::Group(_) => true,
        }
    }
}

impl Is {
    fn holds(self, row: &Row, item: &Item) -> bool {
        let ticket = row.ticket.as_deref();
        match self {
            Self::Pr => matches!(item.subject.target, Target::Pull { .. }),
            Self::Draft => ticket
                .and_then(|ticket| ticket.pull.as_ref())
                .is_some_and(|pull| pull.draft),
            Self::Locked => ticket.is_some_and(|ticket| ticket.locked),
            Self::Outdated => row.thread().is_some_and(|thread| thread.outdated),
            Self::Resolved => item.kind == Kind::Resolved,
            Self::Awaiting => item.awaits_viewer(),
            Self::Bot => row.author().is_some_and(|author| author.bot),
            Self::Human => row.author().is_some_and(|author| !author.bot),
            Self::New => row.is_new,
            Self::Batch => item.batch,
            Self::Model => item.model,
            Self::Addressed => item.is_addressed(),
            Self::Staged => item.details.staged,
            Self::Issue
            | Self::Thread
            | Self::Branch
            | Self::Worktree
            | Self::Record
            | Self::File
            | Self::Ref => item.subject.target.noun() == <&str>::from(self),
        }
    }
}
