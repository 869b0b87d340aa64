//! A fingerprint of what a decision rested on.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Target;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Comment, ReviewState, State, Ticket};
use crate::text::short_digest;

/// `facet=value` pairs, kept apart so that a difference can be named.
#[derive(Clone, Default)]
pub struct Basis(Arc<Pairs>);

/// A ticket's pairs are computed on first use, since most rows of a large repository are never
/// decided.
#[derive(Default)]
struct Pairs {
    text: OnceLock<Box<str>>,
    of_ticket: Option<Arc<Ticket>>,
}

impl From<Box<str>> for Basis {
    fn from(text: Box<str>) -> Self {
        Self(Arc::new(Pairs {
            text: text.into(),
            of_ticket: None,
        }))
    }
}

impl PartialEq for Basis {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl std::fmt::Debug for Basis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Serialize for Basis {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_str().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Basis {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<str>::deserialize(deserializer).map(Self::from)
    }
}

fn joined(facets: Vec<(&str, String)>) -> Box<str> {
    let mut pairs = String::new();
    for (name, value) in facets {
        pairs.extend([name, "=", &value, " "]);
    }
    pairs.trim_end().into()
}

impl Basis {
    pub fn of(target: &Target, snapshot: &Snapshot) -> Self {
        if let Target::Issue { number } | Target::Pull { number } = target
            && let Some(ticket) = snapshot.tickets.get(number)
        {
            return Self(Arc::new(Pairs {
                text: OnceLock::new(),
                of_ticket: Some(ticket.clone()),
            }));
        }
        joined(facets(target, snapshot).unwrap_or_else(|| vec![("gone", String::new())])).into()
    }

    pub fn as_str(&self) -> &str {
        let Pairs { text, of_ticket } = &*self.0;
        text.get_or_init(|| joined(of_ticket.as_deref().map(ticket_facets).unwrap_or_default()))
    }

    /// This basis without the head commit, so that a push does not count as a change.
    pub fn whatever_the_head(&self) -> Self {
        let pairs = self.pairs().into_iter().filter(|(name, _)| *name != "head");
        joined(
            pairs
                .map(|(name, value)| (name, value.to_owned()))
                .collect(),
        )
        .into()
    }

    pub fn is_well_formed(&self) -> bool {
        self.as_str().split(' ').all(|pair| pair.contains('='))
    }

    /// What differs in `now`, in words. A facet that only one side has, as after an upgrade, is no
    /// difference.
    pub fn changes(&self, now: &Self) -> Option<String> {
        if self == now {
            return None;
        }
        let before = self.pairs();
        let after = now.pairs();
        if after.contains_key("gone") {
            return Some("it was deleted or moved".to_owned());
        }
        let shared: Vec<_> = after
            .iter()
            .filter_map(|(name, new)| Some((*name, *before.get(name)?, *new)))
            .collect();
        if shared.is_empty() {
            return Some("it is not what was scanned".to_owned());
        }
        let has_new_review = before.get("reviews") != after.get("reviews");
        let changes: Vec<_> = shared
            .into_iter()
            .filter(|(name, old, new)| old != new && !(has_new_review && *name == "review-texts"))
            .map(describe)
            .collect();
        (!changes.is_empty()).then(|| changes.join(", "))
    }

    fn pairs(&self) -> BTreeMap<&str, &str> {
        self.as_str()
            .split(' ')
            .filter_map(|pair| pair.split_once('='))
            .collect()
    }
}

fn describe((facet, old, new): (&str, &str, &str)) -> String {
    let count = |value: &str| {
        value
            .split('.')
            .next()
            .and_then(|count| count.parse::<usize>().ok())
    };
    match facet {
        "state" | "thread" => format!("it is now {new}"),
        "comments" if count(new) > count(old) => "there is a new comment".to_owned(),
        "comments" => "a comment was edited or removed".to_owned(),
        "reviews" => "there is a new review".to_owned(),
        "review-texts" => "a review was edited".to_owned(),
        "dismissals" => "a review was dismissed".to_owned(),
        "head" => "there are new commits".to_owned(),
        "text" => "the title or body was edited".to_owned(),
        other => format!("its {} changed", other.replace('-', " ")),
    }
}

fn set_hash(names: &[String]) -> String {
    let mut names: Vec<_> = names.iter().map(|name| name.to_lowercase()).collect();
    names.sort();
    short_digest(names)
}

/// Hashes comments by author and text rather than id, so that a comment that an undo deleted and a
/// redo posted again counts as the same.
fn comments_hash<'a>(comments: impl IntoIterator<Item = &'a Comment>) -> String {
    let parts: Vec<_> = comments
        .into_iter()
        .flat_map(|comment| [comment.author.name(), comment.body.trim()])
        .collect();
    format!("{}.{}", parts.len() / 2, short_digest(&parts))
}

fn state_name(ticket: &Ticket) -> String {
    match ticket.state {
        State::Closed(_) => "closed".to_owned(),
        other => other.to_string(),
    }
}

fn ticket_facets(ticket: &Ticket) -> Vec<(&'static str, String)> {
    let mut facets = vec![
        ("state", state_name(ticket)),
        ("text", short_digest([ticket.title.as_str(), &ticket.body])),
        ("labels", set_hash(&ticket.labels)),
        ("assignees", set_hash(&ticket.assignees)),
        ("milestone", set_hash(ticket.milestone.as_slice())),
        ("type", set_hash(ticket.issue_type.as_slice())),
        ("comments", comments_hash(ticket.all_comments())),
    ];
    if let Some(pull) = &ticket.pull {
        let reviews = pull.reviews.iter().filter(|review| review.says_something());
        // Teams are left out, because not every token can see them.
        let mut people = pull.requested.clone();
        people.retain(|reviewer| !crate::domain::ticket::is_team(reviewer));
        facets.extend([
            ("head", short_digest([&pull.head_sha])),
            ("base", short_digest([&pull.base])),
            ("reviews", reviews.clone().count().to_string()),
            (
                "review-texts",
                short_digest(reviews.clone().map(|it| it.body.trim())),
            ),
            (
                "dismissals",
                reviews
                    .filter(|it| it.state == ReviewState::Dismissed)
                    .count()
                    .to_string(),
            ),
            ("review-requests", set_hash(&people)),
            ("draft-state", pull.draft.to_string()),
        ]);
    }
    facets
}

fn facets(target: &Target, snapshot: &Snapshot) -> Option<Vec<(&'static str, String)>> {
    Some(match target {
        Target::Issue { number } | Target::Pull { number } => {
            ticket_facets(snapshot.ticket(*number)?)
        }
        Target::Thread { number, id, .. } => {
            let ticket = snapshot.ticket(*number)?;
            let thread = ticket.thread(id)?;
            vec![
                ("state", state_name(ticket)),
                (
                    "thread",
                    if thread.resolved {
                        "resolved"
                    } else {
                        "unresolved"
                    }
                    .to_owned(),
                ),
                ("comments", comments_hash(&thread.comments)),
                ("head", short_digest([&ticket.pull.as_deref()?.head_sha])),
            ]
        }
        Target::Record { path } | Target::File { path } => {
            vec![("content", short_digest([snapshot.file(path)?.bytes()]))]
        }
        Target::Branch { name } => {
            vec![(
                "head",
                short_digest([&snapshot.checkout.as_ref()?.branches.get(name)?.tip]),
            )]
        }
        Target::Worktree { path } => {
            let worktree = snapshot.checkout.as_ref()?.worktree(path)?;
            let condition = [
                worktree.locked,
                worktree.missing,
                worktree.unsaved.is_empty(),
            ]
            .map(|flag| [u8::from(flag)]);
            vec![
                ("head", short_digest([&worktree.head])),
                ("branch", short_digest(&worktree.branch)),
                ("condition", short_digest(condition)),
                ("ignored-files", set_hash(&worktree.ignored)),
                ("git-state", set_hash(&worktree.own_state)),
            ]
        }
        Target::Trash { key, .. } => {
            let removal = snapshot.checkout.as_ref()?.overdue.get(key)?;
            vec![("content", set_hash(&removal.only_copies))]
        }
        Target::Ref { name } => {
            let mut facets = vec![("target", short_digest([snapshot.claim_ref(name)?]))];
            if let Some(issue) = target
                .claimed_issue()
                .and_then(|number| snapshot.ticket(number))
            {
                facets.extend([
                    ("state", state_name(issue)),
                    ("comments", comments_hash(&issue.comments)),
                ]);
            }
            facets
        }
        Target::Scope { name } => vec![("scope", name.clone())],
    })
}
