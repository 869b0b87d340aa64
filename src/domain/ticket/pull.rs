//! What a pull request has beyond an issue, as read from GitHub.

use arcstr::ArcStr;
use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Author, Comment, Thread, same_login};

/// The most changed paths that are compared, since rules read each of them at several commits.
const FILES_COMPARED: usize = 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pull {
    /// Its node id.
    pub id: String,
    pub draft: bool,
    pub base: String,
    /// The base branch's current tip, which need not be the commit that the pull request branched
    /// from.
    pub base_sha: Option<String>,
    pub head: String,
    pub head_sha: String,
    /// When a force-push brought this head, if one did.
    pub head_force_pushed_at: Option<Timestamp>,
    /// The head's repository as `owner/name`, or `None` once a fork is deleted.
    pub head_repo: Option<String>,
    /// Whether it conflicts with the base. It is `None` until GitHub has worked that out.
    pub conflicts: Option<bool>,
    pub gate: MergeGate,
    pub decision: Option<ReviewDecision>,
    pub auto_merge: Option<MergeMethod>,
    pub has_merge_queue: bool,
    pub is_queued: bool,
    /// The pull request is in one of GitHub's own stacks, which are merged in another way.
    pub is_in_stack: bool,
    /// GitHub would not let the viewer update the branch now, as in a fork that does not allow it.
    pub refuses_update: bool,
    pub rules: MergeRules,
    /// The head's checks, or `None` if the token may not read them.
    pub checks: Option<Vec<Check>>,
    /// A fingerprint of how many checks are in each state.
    pub check_counts: Option<String>,
    /// A run that a later one has replaced did not pass. GitHub still counts it.
    pub has_superseded_failure: bool,
    /// The runs on the head that await approval, which are not among the checks. `None` if that is
    /// not known.
    pub held_runs: Option<Vec<HeldRun>>,
    /// The issues that someone has linked to it by hand.
    pub linked_issues: Vec<u64>,
    pub size: PullSize,
    /// The first hundred changed paths.
    pub paths: Vec<String>,
    /// The entries of `paths` that planning feedback is about.
    pub planning_files: Vec<String>,
    /// Whose review is asked for: logins, and teams as `org/team`.
    pub requested: Vec<String>,
    /// The viewer's review is requested, by name or through a team.
    pub awaits_viewer: bool,
    pub commits: Vec<Commit>,
    pub reviews: Vec<Review>,
    pub threads: Vec<Thread>,
}

impl Pull {
    pub fn heads_key(&self) -> Option<String> {
        Some(format!("{} {}", self.head_sha, self.base_sha.as_ref()?))
    }

    /// The key of a thread's line history. It includes the head, because a history holds for one
    /// head only.
    pub fn history_key(&self, thread: &Thread) -> String {
        format!("{} {}", thread.id, self.head_sha)
    }

    /// All the changed paths, or none if there are too many to compare.
    pub fn compared_files(&self) -> &[String] {
        if self.paths.len() == self.size.files && self.size.files <= FILES_COMPARED {
            &self.paths
        } else {
            &[]
        }
    }

    /// Whether `sha` names the head, in full or by at least its first seven digits.
    pub fn has_head(&self, sha: &str) -> bool {
        sha == self.head_sha || (sha.len() >= 7 && self.head_sha.starts_with(&sha.to_lowercase()))
    }

    pub fn has_requested(&self, reviewer: &str) -> bool {
        self.requested.iter().any(|it| same_login(it, reviewer))
    }

    /// Whether the viewer has a review in draft. GitHub refuses their replies while they do.
    pub fn has_pending_review(&self) -> bool {
        self.reviews
            .iter()
            .any(|review| review.author.is_viewer && review.submitted_at.is_none())
    }

    pub fn held_runs(&self) -> &[HeldRun] {
        self.held_runs.as_deref().unwrap_or_default()
    }

    /// Whether GitHub moved the review from an earlier head, as it does with an approval when the
    /// new head has the same diff.
    pub fn has_carried_over(&self, review: &Review) -> bool {
        let head = self.commits.last().filter(|it| it.sha == self.head_sha);
        let made_at = head
            .map(|it| it.committed_at)
            .max(self.head_force_pushed_at);
        review.commit.as_ref() == Some(&self.head_sha)
            && review.submitted_at.is_some_and(|at| Some(at) < made_at)
    }

    pub fn checks_with(&self, outcome: CheckOutcome) -> impl Iterator<Item = &Check> {
        let all = self.checks.iter().flatten();
        all.filter(move |check| check.outcome == outcome)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldRun {
    pub id: u64,
    pub workflow: String,
}

/// What the rulesets and the protection of the base ask for, all together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MergeRules {
    pub approvals: usize,
    pub code_owner_approval: bool,
    pub last_push_approval: bool,
    pub resolved_threads: bool,
    pub signatures: bool,
    pub checks: Vec<String>,
    pub forbidden_methods: Vec<MergeMethod>,
}

pub fn is_team(reviewer: &str) -> bool {
    reviewer.contains('/')
}

#[derive(Clone, Copy, Debug, Default, Hash, Serialize, Deserialize)]
pub struct PullSize {
    pub files: usize,
    pub additions: u64,
    pub deletions: u64,
}

impl PullSize {
    pub fn lines(self) -> u64 {
        self.additions + self.deletions
    }
}

/// What the repository's rules say of merging it now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum MergeGate {
    #[default]
    Unknown,
    Open,
    /// A check that is not required has not passed.
    Unstable,
    /// The head must first be updated from the base.
    Behind,
    Blocked,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReviewDecision {
    Approved,
    ChangesRequested,
    ReviewRequired,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum MergeMethod {
    Merge,
    Squash,
    Rebase,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub outcome: CheckOutcome,
    /// A skipped check counts as passed, though it tried nothing.
    pub was_skipped: bool,
    pub url: Option<ArcStr>,
    pub started_at: Option<Timestamp>,
    /// Only a job of GitHub Actions has a log, and can be run again.
    pub job: Option<ActionsJob>,
}

impl Check {
    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, CheckOutcome::Failed | CheckOutcome::TimedOut)
    }

    /// Whether the check has failed or was cancelled.
    pub fn wants_another_run(&self) -> bool {
        self.has_failed() || self.outcome == CheckOutcome::Cancelled
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActionsJob {
    pub id: u64,
    /// The id of the workflow run that the job belongs to.
    pub run: u64,
}

/// How a check stands, the worst outcome first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[strum(serialize_all = "lowercase")]
pub enum CheckOutcome {
    Failed,
    #[strum(serialize = "timed out")]
    TimedOut,
    /// The check was stopped before it had a result, and was not run again.
    Cancelled,
    Pending,
    Passed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Commit {
    pub sha: String,
    pub headline: String,
    /// Unlike the commit time, this survives a rebase.
    pub authored_at: Option<Timestamp>,
    pub committed_at: Timestamp,
    pub parents: Vec<String>,
    pub by_bot: bool,
    /// Its author's name, if GitHub itself has signed it.
    pub verified_author: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "lowercase")]
pub enum ReviewState {
    Approved,
    #[strum(to_string = "changes requested")]
    ChangesRequested,
    Dismissed,
    Pending,
    /// A state that GitHub adds later counts as this, so it approves nothing.
    #[default]
    #[serde(other)]
    Commented,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Review {
    pub id: String,
    /// What follows the `#` in the review's URL, as for a comment.
    pub anchor: CompactString,
    pub author: Author,
    pub author_can_push: bool,
    pub state: ReviewState,
    pub body: String,
    /// The head that was reviewed. `None` once GitHub has lost that commit.
    pub commit: Option<String>,
    pub submitted_at: Option<Timestamp>,
    pub edited_at: Option<Timestamp>,
}

impl Review {
    /// The review's body as a comment, if it has one that others can see.
    pub fn as_comment(&self) -> Option<Comment> {
        Some(Comment {
            id: self.id.as_str().into(),
            anchor: self.anchor.clone(),
            author: self.author.clone(),
            body: self.body.clone(),
            created_at: self.submitted_at.filter(|_| !self.body.trim().is_empty())?,
            ..Comment::default()
        })
    }

    /// Whether the review is submitted and has a verdict or a body. Every reply in a thread creates
    /// an empty review, which does not count.
    pub fn says_something(&self) -> bool {
        self.submitted_at.is_some()
            && (self.state != ReviewState::Commented || !self.body.is_empty())
    }
}

/// A closed or merged pull request that was made from a branch of a given name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EndedPull {
    pub number: u64,
    pub url: String,
    pub merged: bool,
    pub merged_at: Option<Timestamp>,
    pub base: String,
    pub merge_commit: Option<String>,
    pub head_repo: Option<String>,
    /// The head, and the commits before it.
    pub shas: Vec<String>,
}

pub const PLANNING_FILES: [&str; 3] = ["spec.md", "plan.md", "tasks.md"];

/// Whether the path is one of [`PLANNING_FILES`] inside a folder.
pub fn is_planning_file(path: &str) -> bool {
    path.rsplit_once('/')
        .is_some_and(|(_, name)| PLANNING_FILES.contains(&name))
}
