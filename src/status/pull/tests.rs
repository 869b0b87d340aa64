//! Tests of the states of pull requests, and builders of pull requests for other rules' tests.

use serde_json::{Value, json};

use crate::domain::status::{CallOnViewer, ChecksState, PullState, PullStatus};
use crate::domain::ticket::{
    ActionsJob, Author, Check, CheckOutcome, Commit, Event, EventKind, MergeGate, Pull, Review,
    ReviewDecision, ReviewState, Thread, Ticket,
};
use crate::status::Statuses;
use crate::testing::{TODAY, comment, days_ago, issue, person, snapshot_of};

pub const HEAD: &str = "bbbbbbb000000000000000000000000000000000";
pub const EARLIER: &str = "aaaaaaa000000000000000000000000000000000";

pub fn author() -> Author {
    person("priya", "CONTRIBUTOR")
}

pub fn mira() -> Author {
    person("mira", "MEMBER")
}

pub fn me() -> Author {
    person("me", "OWNER")
}

/// Builds a pull request that was opened and pushed `days` ago, and is free to be merged.
pub fn pull(days: i64) -> Ticket {
    let pull = Pull {
        base: "main".to_owned(),
        head_sha: HEAD.to_owned(),
        head_repo: Some("priya/widget".to_owned()),
        conflicts: Some(false),
        gate: MergeGate::Open,
        checks: Some(Vec::new()),
        paths: vec!["src/net.rs".to_owned()],
        commits: vec![Commit {
            sha: HEAD.to_owned(),
            committed_at: days_ago(days),
            ..Commit::default()
        }],
        ..Pull::default()
    };
    Ticket {
        author: author(),
        created_at: days_ago(days),
        updated_at: TODAY,
        pull: Some(Box::new(pull)),
        ..issue("Retry uploads", "")
    }
}

impl Ticket {
    pub fn with(mut self, change: impl FnOnce(&mut Pull)) -> Self {
        change(self.pull.as_deref_mut().unwrap());
        self
    }

    pub fn reviewed(self, author: Author, state: ReviewState, commit: &str, days: i64) -> Self {
        let review = Review {
            author_can_push: author.is_insider(),
            author,
            state,
            commit: Some(commit.to_owned()),
            submitted_at: Some(days_ago(days)),
            ..Review::default()
        };
        self.with(|pull| pull.reviews.push(review))
    }

    pub fn approved(self) -> Self {
        self.reviewed(mira(), ReviewState::Approved, HEAD, 1)
    }

    pub fn said(mut self, author: Author, body: &str, days: i64) -> Self {
        self.comments.push(comment(author, body, days));
        self
    }

    pub fn happened(mut self, kind: EventKind, days: i64) -> Self {
        self.labels.extend(kind.label().map(str::to_owned));
        self.events.push(Event {
            kind,
            actor: me(),
            at: days_ago(days),
        });
        self
    }

    pub fn checked(self, name: &str, outcome: CheckOutcome) -> Self {
        self.with(|pull| {
            let checks = pull.checks.as_mut().unwrap();
            let job = Some(ActionsJob {
                id: checks.len() as u64,
                run: 1,
            });
            checks.push(Check {
                was_skipped: false,
                name: name.to_owned(),
                outcome,
                url: None,
                started_at: Some(days_ago(1)),
                job,
            });
        })
    }

    pub fn with_thread(self, comments: &[(Author, &str, i64)]) -> Self {
        let comments = comments
            .iter()
            .map(|(who, body, days)| comment(who.clone(), body, *days));
        let thread = Thread {
            comments: comments.collect(),
            ..Thread::default()
        };
        self.with(|pull| pull.threads.push(thread))
    }
}

fn status_with(ticket: Ticket, settings: Value) -> PullStatus {
    let snapshot = snapshot_of([ticket.clone()], settings);
    PullStatus::clone(&Statuses::of(&snapshot).pull(&ticket).unwrap())
}

fn status(ticket: Ticket) -> PullStatus {
    status_with(ticket, json!({}))
}

fn state(ticket: Ticket) -> PullState {
    status(ticket).state
}

#[test]
fn an_approval_holds_for_its_commit_whatever_the_dates_say() {
    assert_eq!(state(pull(5).approved()), PullState::Ready);
    let pushed_late = status(pull(5).reviewed(me(), ReviewState::Approved, EARLIER, 2));
    assert_eq!(
        (pushed_late.state, pushed_late.call),
        (
            PullState::NeedsRereview,
            Some(CallOnViewer::PushedSinceReview)
        )
    );
    assert_eq!(
        state(pull(5).said(mira(), "ACK bbbbbbb", 1)),
        PullState::Ready
    );
    assert_eq!(
        state(pull(5).said(mira(), "ACK aaaaaaa", 1)),
        PullState::NeedsRereview
    );
    assert_eq!(
        state(
            pull(5)
                .approved()
                .reviewed(mira(), ReviewState::Dismissed, HEAD, 0)
        ),
        PullState::InReview
    );
}

#[test]
fn a_word_without_a_commit_lapses_at_any_sign_of_a_later_push() {
    let approved = || pull(5).said(mira(), "LGTM", 3);
    assert_eq!(state(approved()), PullState::Ready);
    assert_eq!(
        state(approved().happened(EventKind::ForcePushed, 2)),
        PullState::NeedsRereview
    );
    assert_eq!(
        state(approved().reviewed(me(), ReviewState::Commented, EARLIER, 2)),
        PullState::NeedsRereview
    );
}

#[test]
fn only_a_maintainers_full_approval_makes_it_ready() {
    assert_eq!(
        state(pull(5).reviewed(person("x", "NONE"), ReviewState::Approved, HEAD, 1)),
        PullState::NeedsReviewer
    );
    assert_eq!(
        state(pull(5).said(mira(), "Concept ACK", 1)),
        PullState::InReview
    );
    assert_eq!(
        state(pull(5).said(author(), "LGTM", 1)),
        PullState::NeedsReviewer
    );
    assert_eq!(
        state(
            pull(5)
                .approved()
                .with(|it| it.decision = Some(ReviewDecision::ReviewRequired))
        ),
        PullState::NeedsReviewer
    );
    assert_eq!(
        state(pull(5).approved().said(me(), "NACK", 2)),
        PullState::ChangesRequested
    );
}

#[test]
fn what_is_unknown_or_unfinished_is_never_ready() {
    let doubts: [fn(&mut Pull); 5] = [
        |it| it.conflicts = None,
        |it| (it.checks, it.gate) = (None, MergeGate::Blocked),
        |it| it.gate = MergeGate::Unknown,
        |it| it.gate = MergeGate::Blocked,
        |it| it.gate = MergeGate::Unstable,
    ];
    for doubt in doubts {
        let status = status(pull(5).approved().with(doubt));
        assert_eq!(
            (status.state, status.blockers().len()),
            (PullState::Approved, 1)
        );
    }
    let cancelled = status(pull(5).approved().checked("test", CheckOutcome::Cancelled));
    assert_eq!(
        (cancelled.state, cancelled.checks),
        (PullState::Approved, ChecksState::Pending)
    );
    assert_eq!(
        state(
            pull(5)
                .approved()
                .happened(EventKind::Labeled("do-not-merge/hold".into()), 1)
        ),
        PullState::Approved
    );
}

#[test]
fn the_first_blocker_decides_and_all_are_listed() {
    let status = status(
        pull(5)
            .approved()
            .checked("test", CheckOutcome::Failed)
            .with(|it| it.conflicts = Some(true)),
    );
    assert_eq!(status.state, PullState::Conflicting);
    assert_eq!(
        status.blockers(),
        ["it conflicts with main", "1 check failed (test)"]
    );
}

#[test]
fn a_label_speaks_only_where_nothing_can_be_read() {
    let labelled = |name: &str| pull(5).happened(EventKind::Labeled(name.into()), 1);
    assert_eq!(
        state(labelled("Needs rebase").with(|it| it.conflicts = None)),
        PullState::Conflicting
    );
    assert_eq!(state(labelled("Needs rebase")), PullState::NeedsReviewer);
    assert_eq!(state(labelled("CI failed")), PullState::Failing);
    assert_eq!(
        state(labelled("CI failed").checked("test", CheckOutcome::Passed)),
        PullState::NeedsReviewer
    );
}

#[test]
fn feedback_is_the_authors_until_they_answer_or_push() {
    let asked = || pull(9).said(mira(), "Could you add a test?", 8);
    assert_eq!(state(asked()), PullState::ChangesRequested);
    assert_eq!(
        state(asked().said(author(), "It is in net.rs.", 7)),
        PullState::InReview
    );
    assert_eq!(
        state(asked().said(author(), "Sure, I'll add one next week.", 7)),
        PullState::ChangesRequested
    );
    assert_eq!(
        state(asked().happened(EventKind::ForcePushed, 7)),
        PullState::InReview
    );
    assert_eq!(state(asked().approved()), PullState::Ready);
    let objected = || pull(9).reviewed(mira(), ReviewState::ChangesRequested, HEAD, 8);
    assert_eq!(state(objected()), PullState::ChangesRequested);
    assert_eq!(
        state(objected().said(author(), "It has to be so.", 7)),
        PullState::NeedsRereview
    );
    let nit = (mira(), "Rename this.", 8);
    assert_eq!(
        state(pull(9).with_thread(std::slice::from_ref(&nit))),
        PullState::ChangesRequested
    );
    assert_eq!(
        state(pull(9).with_thread(&[
            nit,
            (author(), "It is the usual name.", 7),
            (mira(), "Fair.", 6)
        ])),
        PullState::InReview
    );
}

#[test]
fn a_question_for_someone_else_is_not_the_authors() {
    for (who, words) in [
        (person("x", "NONE"), "Does this work on Windows?"),
        (
            person("tomas", "CONTRIBUTOR"),
            "Any update on this? When will it be merged?",
        ),
        (mira(), "@tomas, could you take a look?"),
    ] {
        assert!(
            !status(pull(9).said(who, words, 8)).is_authors_move(),
            "{words}"
        );
    }
}

#[test]
fn only_silence_on_the_authors_turn_abandons_it() {
    let asked = || pull(500).reviewed(mira(), ReviewState::ChangesRequested, HEAD, 400);
    let bot = Author {
        is_app: true,
        ..person("ci", "NONE")
    };
    assert_eq!(
        state(asked().said(bot, "Still here?", 3)),
        PullState::Abandoned
    );
    assert_eq!(
        state(asked().said(author(), "All done.", 380)),
        PullState::NeedsRereview
    );
    assert_eq!(state(pull(900)), PullState::NeedsReviewer);
    assert_eq!(
        state(asked().happened(EventKind::Labeled("pinned".into()), 450)),
        PullState::ChangesRequested
    );
    assert_eq!(
        status_with(asked(), json!({ "pulls": { "abandon_days": 401 } })).state,
        PullState::ChangesRequested
    );
}

#[test]
fn the_operator_is_awaited_for_a_request_and_for_their_own_work() {
    assert_eq!(
        status(pull(5).with(|it| it.awaits_viewer = true)).call,
        Some(CallOnViewer::Requested)
    );
    let own = || Ticket {
        author: me(),
        ..pull(5)
    };
    assert_eq!(
        status(own().checked("test", CheckOutcome::Failed)).call,
        Some(CallOnViewer::OwnWork)
    );
    assert_eq!(status(own()).call, Some(CallOnViewer::SoleMaintainer));
    assert_eq!(
        status(
            pull(5)
                .reviewed(me(), ReviewState::Approved, EARLIER, 2)
                .with(|it| it.conflicts = Some(true))
        )
        .call,
        None
    );
}

#[test]
fn a_question_to_the_operator_awaits_them_until_they_answer_even_on_a_draft() {
    let asked = || {
        pull(9)
            .with(|it| it.draft = true)
            .said(mira(), "@me does this cover the handshake?", 5)
    };
    assert_eq!(status(asked()).call, Some(CallOnViewer::Asked));
    assert_eq!(status(asked().said(me(), "It does.", 4)).call, None);
}
