//! The filter line: words and qualifiers, as in GitHub's search. Terms are ANDed, a comma is OR, `-` negates.

use std::cmp::Ordering;

use jiff::civil::Date;
use jiff::tz::Offset;

use crate::model::*;
use crate::text::{nearest, regex};

const QUALIFIERS: [&str; 12] =
    ["label", "author", "assignee", "milestone", "path", "is", "no", "age", "updated", "rec", "conf", "decision"];
const DECISIONS: [&str; 5] = ["pending", "approved", "overridden", "skipped", "changed"];

#[derive(Debug, Default)]
pub struct Filter {
    /// Whether the term is negated, and its alternatives.
    terms: Vec<(bool, Vec<Test>)>,
}

#[derive(Debug)]
enum Test {
    Word(String),
    Number(u64),
    Label(String),
    Author(String),
    Assignee(String),
    Milestone(String),
    Path(String),
    Is(String),
    No(String),
    Recommends(String),
    Decision(String),
    Age(Bound<i64>),
    Updated(Bound<Date>),
    Confidence(Bound<Confidence>),
}

#[derive(Debug)]
struct Bound<T> {
    accepted: &'static [Ordering],
    value: T,
}

impl<T: Ord> Bound<T> {
    fn parse(text: &str, value: impl Fn(&str) -> Option<T>) -> Option<Self> {
        use Ordering::*;
        let operators: [(&str, &[Ordering]); 5] =
            [(">=", &[Greater, Equal]), ("<=", &[Less, Equal]), (">", &[Greater]), ("<", &[Less]), ("", &[Equal])];
        let (rest, accepted) =
            operators.into_iter().find_map(|(operator, accepted)| Some((text.strip_prefix(operator)?, accepted)))?;
        Some(Self { accepted, value: value(rest)? })
    }

    fn admits(&self, value: T) -> bool {
        self.accepted.contains(&value.cmp(&self.value))
    }
}

/// One item, as the filter sees it.
pub struct Candidate<'a> {
    pub item: &'a Item,
    /// One of [`DECISIONS`].
    pub decision: &'static str,
    pub snapshot: &'a Snapshot,
}

impl Filter {
    pub fn parse(text: &str) -> Result<Self, String> {
        let term = |found: regex::Captures| {
            let values =
                regex!(r#""([^"]*)"?|([^,"]+)"#).captures_iter(found.get(3).map_or("", |values| values.as_str()));
            let values =
                values.filter_map(|value| value.get(1).or(value.get(2))).map(|value| value.as_str().to_lowercase());
            let qualifier = found.get(2).map(|name| name.as_str().to_lowercase());
            let tests: Vec<Test> =
                values.map(|value| Test::parse(qualifier.as_deref(), value)).collect::<Result<_, _>>()?;
            match qualifier.filter(|_| tests.is_empty()) {
                Some(name) => Err(Test::parse(Some(&name), String::new())
                    .err()
                    .unwrap_or_else(|| format!("{name}: needs a value"))),
                None => Ok((found.get(1).is_some(), tests)),
            }
        };
        let found = regex!(r#"(-)?(?:([A-Za-z]+):)?((?:"[^"]*"?|[^\s"])*)"#).captures_iter(text);
        let mut terms: Vec<_> = found.map(term).collect::<Result<_, _>>()?;
        terms.retain(|(_, tests)| !tests.is_empty());
        Ok(Self { terms })
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn admits(&self, candidate: &Candidate) -> bool {
        self.terms.iter().all(|(negated, tests)| tests.iter().any(|test| test.holds(candidate)) != *negated)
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
        let among = |allowed: &[&str]| {
            if allowed.contains(&value.as_str()) {
                Ok(value.clone())
            } else {
                Err(format!("{qualifier}: takes {}", allowed.join(", ")))
            }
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
            "is" => Self::Is(among(&[
                "issue", "pr", "thread", "branch", "worktree", "record", "file", "ref", "draft", "locked", "outdated",
                "batch",
            ])?),
            "no" => Self::No(among(&["label", "assignee", "milestone"])?),
            "decision" => Self::Decision(among(&DECISIONS)?),
            "age" => Self::Age(Bound::parse(&value, days).ok_or_else(|| like(">30d"))?),
            "updated" => {
                Self::Updated(Bound::parse(&value, |date| date.parse().ok()).ok_or_else(|| like("<2026-01-31"))?)
            }
            "conf" => Self::Confidence(Bound::parse(&value, |word| word.parse().ok()).ok_or_else(|| like(">=medium"))?),
            unknown => {
                let hint = nearest(unknown, QUALIFIERS)
                    .map_or("put text with a colon in quotes".to_owned(), |meant| format!("did you mean {meant}:?"));
                return Err(format!("no qualifier {unknown}:, {hint}"));
            }
        })
    }

    fn holds(&self, &Candidate { item, decision, snapshot }: &Candidate) -> bool {
        let target = &item.subject.target;
        let ticket = snapshot.ticket_of(target);
        let thread = snapshot.thread_of(target);
        let has = |text: &str, part: &str| text.to_lowercase().contains(part);
        let is_person = |login: &str, wanted: &str| match wanted {
            "@me" => snapshot.repository.as_ref().is_some_and(|repository| repository.is_viewer(login)),
            _ => same_login(login, wanted),
        };
        match self {
            Self::Word(word) => {
                has(&item.subject.title, word)
                    || has(&target.name(), word)
                    || thread.is_some_and(|thread| has(&thread.opening().body, word))
            }
            Self::Number(number) => target.number() == Some(*number),
            Self::Label(name) => ticket.is_some_and(|ticket| ticket.has_label(name)),
            Self::Author(wanted) => {
                let author = thread.map(|thread| &thread.opening().author).or(ticket.map(|ticket| &ticket.author));
                author.is_some_and(|author| is_person(author.name(), wanted) || (wanted == "bot" && author.bot))
            }
            Self::Assignee(wanted) => {
                ticket.is_some_and(|ticket| ticket.assignees.iter().any(|login| is_person(login, wanted)))
            }
            Self::Milestone(title) => {
                ticket.and_then(|ticket| ticket.milestone.as_ref()).is_some_and(|has| same_name(has, title))
            }
            Self::Path(part) => {
                matches!(target, Target::Thread { path, .. } | Target::Record { path } | Target::File { path } | Target::Worktree { path } if has(path, part))
            }
            Self::Is(what) => match what.as_str() {
                "pr" => matches!(target, Target::Pull { .. }),
                "draft" => ticket.and_then(|ticket| ticket.pull.as_ref()).is_some_and(|pull| pull.draft),
                "locked" => ticket.is_some_and(|ticket| ticket.locked),
                "outdated" => thread.is_some_and(|thread| thread.outdated),
                "batch" => item.batch,
                noun => target.noun() == noun,
            },
            Self::No(what) => ticket.is_some_and(|ticket| match what.as_str() {
                "label" => ticket.labels.is_empty(),
                "assignee" => ticket.assignees.is_empty(),
                _ => ticket.milestone.is_none(),
            }),
            Self::Recommends(word) => item.action.kind().to_string() == *word || has(&item.summary(), word),
            Self::Decision(wanted) => decision == wanted || (decision == "overridden" && wanted == "approved"),
            Self::Age(bound) => item.active_at.is_some_and(|at| bound.admits(snapshot.days_since(at))),
            Self::Updated(bound) => item.active_at.is_some_and(|at| bound.admits(Offset::UTC.to_datetime(at).date())),
            Self::Confidence(bound) => bound.admits(item.confidence),
        }
    }
}
