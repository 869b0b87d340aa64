//! Issues and pull requests, as read from GitHub.

mod admission;
mod author;
mod code_owners;
mod gap;
mod moderation;
pub mod paths;
mod pull;
mod pull_history;
mod repository;
mod thread;

pub use admission::{Admission, PULL_TEMPLATE_FILES, TemplateUse, VOUCH_FILES};
pub use author::{Association, Author};
pub use code_owners::{CODE_OWNERS_FILES, CodeOwners};
pub use gap::{Gap, GapCause, GapPart, describe_gap};
pub use moderation::{CommentRef, HideReason, LockReason};
pub use pull::{
    ActionsJob, Check, CheckOutcome, Commit, EndedPull, HeldRun, MergeGate, MergeMethod,
    MergeRules, PLANNING_FILES, Pull, PullSize, Review, ReviewDecision, ReviewState,
    is_planning_file, is_team,
};
pub use pull_history::{
    CheckNotes, HeadSighting, HeadSightings, PullEnding, PullSummary, Requestable,
};
pub use repository::{
    BranchHead, Label, Milestone, Permission, RepoName, RepoNames, Repository, is_named_like_a_bot,
    same_login, same_name, within_repo,
};
pub use thread::{
    ChangeExtent, Excerpt, LineChange, LineHistory, RequestKind, Thread, ThreadState,
};

use arcstr::ArcStr;
use compact_str::CompactString;
use jiff::Timestamp;
// Times are stored as numbers, because the cache holds a hundred thousand and text is slow to
// parse.
use jiff::fmt::serde::timestamp::millisecond::required as as_number;
use serde::{Deserialize, Serialize};

use crate::domain::markers;
use crate::prose::names::LabelMeaning;

/// An issue or a pull request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ticket {
    pub number: u64,
    pub database_id: u64,
    pub url: ArcStr,
    pub title: ArcStr,
    pub body: String,
    pub state: State,
    pub author: Author,
    pub locked: bool,
    pub lock_reason: Option<LockReason>,
    #[serde(with = "as_number")]
    pub created_at: Timestamp,
    #[serde(with = "as_number")]
    pub updated_at: Timestamp,
    pub edited_at: Option<Timestamp>,
    /// Who last edited its body.
    pub editor: Option<Author>,
    pub last_closed_at: Option<Timestamp>,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    pub milestone: Option<String>,
    pub votes: u64,
    pub sub_issues: u64,
    /// How many open issues it is marked as blocked by.
    pub open_blockers: u64,
    pub issue_type: Option<String>,
    pub comments: Vec<Comment>,
    /// The timeline's events, oldest first.
    pub events: Vec<Event>,
    pub pull: Option<Box<Pull>>,
    /// What GitHub left out of it.
    pub gaps: Vec<Gap>,
    /// When the ticket was read, by the server's clock.
    pub read_at: Timestamp,
}

impl Ticket {
    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    /// Its description, and all that was written on it and is not hidden.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let comments = self
            .all_comments()
            .filter(|it| !it.is_hidden)
            .map(|it| it.body.as_str());
        let reviews = self
            .pull
            .iter()
            .flat_map(|it| &it.reviews)
            .map(|it| it.body.as_str());
        [self.body.as_str()]
            .into_iter()
            .chain(comments)
            .chain(reviews)
    }

    /// The first line that contains the most words of `phrases`, which must be in lower case.
    pub fn line_with(&self, phrases: &[String]) -> Option<&str> {
        let words = Vec::from_iter(
            phrases
                .iter()
                .flat_map(|it| it.split(|c: char| !c.is_alphanumeric()))
                .filter(|it| !it.is_empty()),
        );
        let lines = [&*self.title]
            .into_iter()
            .chain(self.texts().flat_map(str::lines));
        let counted = lines.map(|line| {
            let lower = line.to_lowercase();
            (
                words.iter().filter(|it| lower.contains(**it)).count(),
                line.trim(),
            )
        });
        let best = counted
            .filter(|(found, _)| *found > 0)
            .min_by_key(|(found, _)| std::cmp::Reverse(*found));
        best.map(|(_, line)| line)
    }

    pub fn count_events(&self, kind: &EventKind) -> usize {
        self.events.iter().filter(|it| it.kind == *kind).count()
    }

    /// When the operator last commented or reviewed in their own words.
    pub fn viewer_spoke_at(&self) -> Option<Timestamp> {
        let comments = self
            .all_comments()
            .filter(|it| it.author.is_viewer && it.is_a_persons_word());
        let reviews = self
            .pull
            .iter()
            .flat_map(|it| &it.reviews)
            .filter(|it| it.author.is_viewer);
        comments
            .map(|it| it.created_at)
            .chain(reviews.filter_map(|it| it.submitted_at))
            .max()
    }

    /// Whether one of its labels, or its type, has that meaning.
    pub fn is_marked(&self, meaning: LabelMeaning) -> bool {
        self.labels
            .iter()
            .chain(&self.issue_type)
            .any(|it| meaning.fits(it))
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| same_name(label, name))
    }

    pub fn threads(&self) -> &[Thread] {
        self.pull.as_deref().map_or(&[], |pull| &pull.threads)
    }

    pub fn thread(&self, id: &str) -> Option<&Thread> {
        self.threads().iter().find(|thread| thread.id == id)
    }

    pub fn thread_mut(&mut self, id: &str) -> Option<&mut Thread> {
        self.pull
            .as_deref_mut()?
            .threads
            .iter_mut()
            .find(|thread| thread.id == id)
    }

    /// The address of one of its comments.
    pub fn url_of(&self, comment: &Comment) -> ArcStr {
        self.url_at(&comment.anchor)
    }

    /// The ticket's URL with this anchor. An empty anchor gives the plain URL.
    pub fn url_at(&self, anchor: &str) -> ArcStr {
        match anchor {
            "" => self.url.clone(),
            _ => [&self.url, "#", anchor].concat().into(),
        }
    }

    /// The conversation and every review thread.
    pub fn all_comments(&self) -> impl DoubleEndedIterator<Item = &Comment> {
        self.comments
            .iter()
            .chain(self.threads().iter().flat_map(|thread| &thread.comments))
    }

    /// Whether the operator has posted that marker here, in a comment or a review.
    pub fn viewer_has_written(&self, marker: &str) -> bool {
        let comments = self.all_comments().map(|it| (&it.author, &it.body));
        let reviews = self
            .pull
            .iter()
            .flat_map(|pull| &pull.reviews)
            .map(|it| (&it.author, &it.body));
        comments
            .chain(reviews)
            .any(|(author, body)| author.is_viewer && body.lines().any(|line| line == marker))
    }

    pub fn all_comments_mut(&mut self) -> impl Iterator<Item = &mut Comment> {
        let threads = self.pull.iter_mut().flat_map(|pull| &mut pull.threads);
        self.comments
            .iter_mut()
            .chain(threads.flat_map(|thread| &mut thread.comments))
    }

    /// Calls `change` on everyone who opened, wrote on or changed the ticket, once for each time.
    pub fn for_each_author(&mut self, mut change: impl FnMut(&mut Author)) {
        change(&mut self.author);
        self.editor.iter_mut().for_each(&mut change);
        self.all_comments_mut()
            .for_each(|it| change(&mut it.author));
        self.events.iter_mut().for_each(|it| change(&mut it.actor));
        if let Some(pull) = &mut self.pull {
            pull.reviews
                .iter_mut()
                .for_each(|it| change(&mut it.author));
            pull.threads
                .iter_mut()
                .flat_map(|it| &mut it.resolved_by)
                .for_each(change);
        }
    }

    /// Makes that account's comments, events and resolutions count as the viewer's.
    pub fn own_the_writes_of(&mut self, login: &str) {
        // The opener is left unchanged, because it decides what the viewer's own token may do.
        let opener = self.author.clone();
        self.for_each_author(|author| {
            author.is_viewer |=
                author.is_app == login.ends_with("[bot]") && same_login(author.name(), login)
        });
        self.author = opener;
    }

    /// The logins that wrote a marker on the ticket and are not known to be entitled to. Some
    /// tokens cannot see who is a member.
    pub fn unproven_markers(&self) -> impl Iterator<Item = &str> {
        let comments = self.all_comments().map(|it| (&it.author, &it.body));
        let texts = comments.chain([(&self.author, &self.body)]);
        texts
            .filter(|(author, text)| author.needs_proof_for(text))
            .filter_map(|(author, _)| author.login.as_deref())
    }

    /// Makes the markers of those who can write count, whatever GitHub calls them.
    pub fn vouch_for(&mut self, can_write: impl Fn(&str) -> bool) {
        let vouch = |author: &mut Author, text: &str| {
            if author.needs_proof_for(text) && can_write(author.name()) {
                author.association = Association::Collaborator;
            }
        };
        for comment in self.all_comments_mut() {
            vouch(&mut comment.author, &comment.body);
        }
        vouch(&mut self.author, &self.body);
    }

    pub fn closed_at(&self) -> Option<Timestamp> {
        if self.is_open() {
            None
        } else {
            self.last_closed_at
        }
    }

    /// When the label was last put on, if GitHub tells.
    pub fn labelled_at(&self, name: &str) -> Option<Timestamp> {
        let is_it = |event: &&Event| {
            matches!(&event.kind,
            EventKind::Labeled(label) if same_name(label, name))
        };
        self.events.iter().rfind(is_it).map(|event| event.at)
    }

    pub fn was_reopened_after(&self, then: Timestamp) -> bool {
        self.events
            .iter()
            .any(|event| event.kind == EventKind::Reopened && event.at >= then)
    }

    /// The ticket with the labels, comments and state that it had at `then`. Edits of its text
    /// cannot be taken back.
    pub fn as_of(&self, then: Timestamp) -> Self {
        let mut past = self.clone();
        past.comments.retain(|comment| comment.created_at <= then);
        while let Some(event) = past.events.pop_if(|event| event.at > then) {
            match event.kind {
                EventKind::Labeled(name) => past.labels.retain(|label| !same_name(label, &name)),
                EventKind::Unlabeled(name) => past.labels.push(name.into()),
                EventKind::Closed => past.state = State::Open,
                EventKind::Reopened => past.state = State::Closed(None),
                _ => {}
            }
        }
        past
    }

    /// When its author last changed its text or title. An editor whom GitHub does not name is taken
    /// for the author.
    pub fn edited_by_author_at(&self) -> Option<Timestamp> {
        if self.author.is_bot() {
            return None;
        }
        let is_own_edit = self
            .editor
            .as_ref()
            .is_none_or(|it| it.same_person(&self.author));
        let is_own_renaming = |event: &&Event| {
            event.kind == EventKind::Renamed && event.actor.same_person(&self.author)
        };
        let renamed_at = self
            .events
            .iter()
            .rfind(is_own_renaming)
            .map(|event| event.at);
        self.edited_at.filter(|_| is_own_edit).max(renamed_at)
    }

    /// The latest comment of a person, in the conversation or in a thread.
    pub fn last_word(&self) -> Option<&Comment> {
        let mut latest: Option<&Comment> = None;
        // The search starts from the end, so that few texts need reading.
        for comment in self.all_comments().rev() {
            let is_later = latest.is_none_or(|it| comment.created_at > it.created_at);
            if is_later && comment.is_a_persons_word() {
                latest = Some(comment);
            }
        }
        latest
    }

    /// Whether the reopening undoes the same person's close within a week. That leaves two events
    /// and no comment, and the ticket stands as it did before.
    fn takes_back_a_close(&self, reopening: &Event) -> bool {
        let close = self
            .events
            .iter()
            .rfind(|it| it.kind == EventKind::Closed && it.at <= reopening.at);
        close.is_some_and(|close| {
            close.actor.same_person(&reopening.actor)
                && reopening.at.duration_since(close.at) < jiff::SignedDuration::from_hours(7 * 24)
        })
    }

    /// The last thing a person did. Bots, labelling and tidewatch's formulas do not count.
    pub fn last_activity<'a>(&'a self) -> Activity<'a> {
        let activity = |at, what, who: &'a Author| Activity {
            at,
            what,
            who: Some(who.name()),
        };
        let mut all = vec![activity(self.created_at, "opened", &self.author)];
        all.extend(
            self.edited_by_author_at()
                .map(|at| activity(at, "edited it", &self.author)),
        );
        all.extend(
            self.last_word()
                .map(|it| activity(it.created_at, "commented", &it.author)),
        );
        for event in self.events.iter().filter(|event| !event.actor.is_bot()) {
            match event.kind {
                EventKind::Reopened if !self.takes_back_a_close(event) => {
                    all.push(activity(event.at, "reopened", &event.actor))
                }
                EventKind::Unlabeled(ref name)
                    if crate::domain::settings::is_usual_stale_label(name) =>
                {
                    all.push(activity(event.at, "took the stale label off", &event.actor))
                }
                EventKind::ForcePushed => all.push(activity(event.at, "pushed", &event.actor)),
                EventKind::MarkedReady => {
                    all.push(activity(event.at, "marked it ready", &event.actor))
                }
                _ => {}
            }
        }
        if let Some(pull) = &self.pull {
            let reviews = pull
                .reviews
                .iter()
                .filter(|review| !review.author.is_bot() && review.says_something());
            all.extend(reviews.filter_map(|review| {
                Some(activity(review.submitted_at?, "reviewed", &review.author))
            }));
            let commits = pull.commits.iter().filter(|commit| !commit.by_bot);
            all.extend(commits.map(|commit| Activity {
                at: commit.committed_at,
                what: "pushed",
                who: None,
            }));
        }
        all.into_iter()
            .max_by_key(|activity| activity.at)
            .expect("the opening is always there")
    }
}

pub struct Activity<'a> {
    pub at: Timestamp,
    pub what: &'static str,
    pub who: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Open,
    /// A pull request closes without a reason.
    Closed(Option<CloseReason>),
    Merged,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Open => f.write_str("open"),
            Self::Closed(None) => f.write_str("closed"),
            Self::Closed(Some(reason)) => write!(f, "closed as {reason}"),
            Self::Merged => f.write_str("merged"),
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum CloseReason {
    Completed,
    #[default]
    #[strum(serialize = "not planned")]
    NotPlanned,
    Duplicate,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Comment {
    pub id: CompactString,
    pub database_id: u64,
    /// What follows the `#` in its address. See [`Ticket::url_of`].
    pub anchor: CompactString,
    pub author: Author,
    pub body: String,
    #[serde(with = "as_number")]
    pub created_at: Timestamp,
    pub edited_at: Option<Timestamp>,
    /// A moderator has hidden the comment, as spam or the like.
    pub is_hidden: bool,
}

impl Comment {
    /// Whether a person wrote it: it is not a bot's, not hidden, and not one of tidewatch's
    /// formulas. A text that the operator had tidewatch post does count.
    pub fn is_a_persons_word(&self) -> bool {
        let is_formula = self.by_product() && markers::is_formula(&self.body);
        !self.author.is_bot() && !self.is_hidden && !is_formula
    }

    /// Whether a line starts with the marker. A reply that quotes one does not carry it.
    pub fn carries(&self, marker: &str) -> bool {
        self.body.contains(marker) && self.body.lines().any(|line| line.starts_with(marker))
    }

    /// Whether tidewatch posted it, under this account or an insider's. An outsider's marker is
    /// ignored.
    pub fn by_product(&self) -> bool {
        (self.author.is_viewer || self.author.is_insider()) && self.carries(markers::OWN)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub kind: EventKind,
    pub actor: Author,
    #[serde(with = "as_number")]
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Labeled(CompactString),
    Unlabeled(CompactString),
    MilestoneChanged,
    Renamed,
    Closed,
    Reopened,
    ForcePushed,
    /// A review was requested from this login or `org/team`. It is `None` if the token may not see
    /// the name.
    ReviewRequested(Option<String>),
    ReviewRequestRemoved(Option<String>),
    MarkedReady,
    MadeDraft,
    /// The pull request left the merge queue, for the reason that GitHub gives.
    LeftQueue(Option<String>),
    /// This login was assigned. It is `None` for a bot.
    Assigned(Option<String>),
    /// It was moved here from another repository.
    Transferred,
    /// A pull request was linked to it by hand.
    PullLinked,
    PullUnlinked,
}

impl EventKind {
    pub fn label(&self) -> Option<&str> {
        match self {
            Self::Labeled(name) | Self::Unlabeled(name) => Some(name),
            _ => None,
        }
    }
}
