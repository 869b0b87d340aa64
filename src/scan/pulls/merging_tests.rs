//! When a merge is pre-filled, and what holds it back.

use std::sync::Arc;

use super::tests::{item, statuses, step, world};
use crate::domain::action::Action;
use crate::domain::item::NextStep;
use crate::domain::status::PullState;
use crate::domain::ticket::{CheckOutcome, Commit, EndedPull, EventKind, ReviewState, Ticket};
use crate::status::pull::tests::{EARLIER, HEAD, author, me, mira, pull};
use crate::testing::{days_ago, person};

const MERGE: Option<NextStep> = Some(NextStep::Merge);

fn approved() -> Ticket {
    pull(40).reviewed(mira(), ReviewState::Approved, HEAD, 30)
}

fn state(ticket: Ticket) -> PullState {
    item(ticket).details.pull().unwrap().state
}

#[test]
fn words_after_an_approval_are_quoted_and_thanks_are_passed_over() {
    for words in [
        "This cannot be merged, it deletes user data.",
        "Thanks. This breaks the Windows build.",
        "I see a data race in the shutdown path.",
    ] {
        let row = item(
            approved()
                .said(me(), words, 20)
                .said(author(), "Thanks!", 19),
        );
        assert!(
            row.action.is_keep() && row.reason.contains(words),
            "{}",
            row.reason
        );
    }
    assert_eq!(step(approved().said(author(), "Thanks!", 20)), MERGE);
}

#[test]
fn no_comment_that_is_not_a_formula_ever_leaves_a_merge_pre_filled() {
    let formulas = [
        "Thanks!",
        "LGTM",
        "ACK bbbbbbb",
        "/lgtm",
        "+1",
        "Looks good to me.",
        "🎉",
    ];
    let others = [
        "but",
        "no",
        "?",
        "wait",
        "это ломает сборку",
        "```\nlog\n```",
        "![](a.png)",
        "👎",
        "#12",
        "-1",
        "`x`",
        "Can this be merged?",
        "<b>stop</b>",
        "https://example.com",
        "Any news?",
        "not",
    ];
    let people = [
        me(),
        mira(),
        author(),
        person("x", "NONE"),
        crate::domain::ticket::Author::default(),
    ];
    let mut lot = fastrand::Rng::with_seed(25);
    for _ in 0..300 {
        let mut parts =
            Vec::from_iter((0..lot.usize(..3)).map(|_| *lot.choice(&formulas).unwrap()));
        parts.insert(lot.usize(..=parts.len()), lot.choice(others).unwrap());
        let words = parts.join(lot.choice([" ", "\n\n", ". "]).unwrap());
        let (who, days) = (lot.choice(&people).unwrap().clone(), lot.i64(11..=30));
        let ticket = match lot.u8(..4) {
            0 => approved().with_thread(&[(who, &words, days)]),
            1 => approved()
                .with_thread(&[(who, &words, days)])
                .with(|it| it.threads[0].resolved = true),
            2 => approved()
                .reviewed(who, ReviewState::Commented, HEAD, days)
                .with(|it| it.reviews[1].body.clone_from(&words)),
            _ => approved().said(who, &words, days),
        };
        let later = ticket.reviewed(person("tomas", "MEMBER"), ReviewState::Approved, HEAD, 10);
        assert_ne!(step(later.said(author(), "Thanks!", 5)), MERGE, "{words}");
    }
}

#[test]
fn the_approving_text_must_be_plain_too() {
    assert_eq!(step(pull(5).said(mira(), "LGTM", 1)), MERGE);
    assert_eq!(
        state(pull(5).said(mira(), "Ack, I'll take a look next week.", 1)),
        PullState::InReview
    );
    let condition = "LGTM. But add a test first.";
    let in_review = approved().with(|it| condition.clone_into(&mut it.reviews[0].body));
    let on_a_line = approved().with_thread(&[(mira(), "Only with a test.", 31)]);
    for ticket in [pull(5).said(mira(), condition, 1), in_review, on_a_line] {
        assert_eq!(item(ticket).summary(), "approved; read on first");
    }
}

#[test]
fn an_edit_counts_as_writing_and_only_its_writer_lets_a_remark_go() {
    let doubt = "The callback that we meant is never the one called.";
    assert_eq!(step(approved().said(me(), doubt, 35)), None);
    assert_eq!(step(approved().said(mira(), doubt, 35)), MERGE);
    assert_eq!(
        step(approved().said(author(), "Don't merge yet.", 35)),
        None
    );
    let mut edited = approved().said(author(), "This loses data.", 35);
    assert_eq!(step(edited.clone()), MERGE);
    edited.comments[0].edited_at = Some(days_ago(2));
    assert_eq!(step(edited), None);
    assert_eq!(
        step(Ticket {
            edited_at: Some(days_ago(2)),
            ..approved()
        }),
        None
    );
}

#[test]
fn a_hold_outlasts_a_push_and_an_approval_until_it_is_cancelled() {
    let held = || {
        approved()
            .said(me(), "/hold until 2.0 is out", 38)
            .happened(EventKind::ForcePushed, 35)
    };
    assert_eq!(item(held()).summary(), "approved; on hold");
    assert_eq!(step(held().said(author(), "/hold cancel", 5)), None);
    assert_eq!(step(held().said(me(), "/hold cancel", 5)), MERGE);
}

#[test]
fn a_word_that_names_no_commit_needs_proof_that_the_head_was_there() {
    let earlier = Commit {
        sha: EARLIER.to_owned(),
        ..Commit::default()
    };
    let ticket = || {
        pull(9)
            .with(|it| it.commits.insert(0, earlier.clone()))
            .said(mira(), "LGTM", 0)
    };
    assert_eq!(state(ticket()), PullState::NeedsRereview);
    assert_eq!(step(ticket()), None);
    assert_eq!(step(ticket().checked("test", CheckOutcome::Passed)), MERGE);
    assert_eq!(
        step(ticket().with(|it| it.head_force_pushed_at = Some(days_ago(2)))),
        MERGE
    );
}

#[test]
fn only_someone_who_can_push_approves_for_a_merge() {
    let triager = person("kim", "CONTRIBUTOR");
    let mut ticket = pull(5)
        .said(triager.clone(), "LGTM", 1)
        .happened(EventKind::Labeled("bug".into()), 2);
    ticket.events[0].actor = triager;
    assert_ne!(state(ticket), PullState::Ready);
    let of_unknown_access = pull(5).said(person("lee", "MEMBER"), "LGTM", 1);
    assert_eq!(item(of_unknown_access).summary(), "approved; by whom?");
}

#[test]
fn the_branch_of_a_parent_that_has_ended_takes_no_merge() {
    let action = |parents: Option<&[bool]>| {
        let parent = |&merged: &bool| EndedPull {
            number: 2,
            url: String::new(),
            merged,
            merged_at: None,
            base: "main".to_owned(),
            merge_commit: None,
            head_repo: Some("acme/widget".to_owned()),
            shas: vec![EARLIER.to_owned()],
        };
        let mut snapshot = world([approved().with(|it| "parent".clone_into(&mut it.base))]);
        let known = parents.map(|all| ("parent".to_owned(), all.iter().map(parent).collect()));
        snapshot.ended_pulls = Arc::new(known.into_iter().collect());
        statuses(&snapshot)[0].action.clone()
    };
    assert_eq!(
        action(Some(&[true])),
        Action::Retarget {
            base: "main".to_owned()
        }
    );
    assert_eq!(
        [action(Some(&[false])), action(None)],
        [Action::Keep, Action::Keep]
    );
    assert!(action(Some(&[])).merges());
}

#[test]
fn no_thanks_approval_or_place_hides_a_word_against_merging() {
    use crate::status::pull::tests::author;
    let owner = || person("tomas", "OWNER");
    let bot = crate::domain::ticket::Author {
        is_app: true,
        ..person("benchmarks", "NONE")
    };
    let titled = |title: &str, body: &str| Ticket {
        title: title.into(),
        body: body.into(),
        ..pull(40).approved()
    };
    let all = [
        pull(40)
            .said(owner(), "This corrupts the database.", 9)
            .said(author(), "Thanks!", 8)
            .approved(),
        pull(40)
            .said(
                mira(),
                "Approving, but wait for the release before merging.",
                2,
            )
            .approved(),
        pull(40)
            .approved()
            .said(bot, "Regression of 400%. Do not merge.", 0),
        pull(40).said(mira(), "Ack", 2),
        titled("[DNM] Faster uploads", ""),
        titled("Faster uploads", "DO NOT MERGE until #99 lands"),
    ];
    assert_eq!(all.map(|it| step(it) == MERGE), [false; 6]);
    assert_eq!(
        step(pull(40).said(mira(), "Why a copy here?", 3).approved()),
        MERGE
    );
}
