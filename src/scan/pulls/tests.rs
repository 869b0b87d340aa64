//! The next steps of pull requests.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;

use crate::domain::action::Action;
use crate::domain::item::{Choice, Item, Kind, NextStep, SavedDecision, Scope, Stance};
use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{
    CheckOutcome, CodeOwners, EventKind, Label, MergeGate, MergeMethod, Permission, PullEnding,
    PullSummary, ReviewState, Ticket,
};
use crate::status::pull::tests::{EARLIER, HEAD, author, me, mira, pull};
use crate::testing::{TODAY, days_ago, person, snapshot_of};

/// Builds a repository in which Mira reviews `src`, Tomas reviews `docs`, and Lee left long ago.
/// Every merge is a squash.
pub(super) fn world(tickets: impl IntoIterator<Item = Ticket>) -> Snapshot {
    let mut snapshot = snapshot_of(tickets, json!({}));
    let past = (100..130).map(|number| {
        let (by, path, days) = [
            ("mira", "src/net.rs", 20),
            ("tomas", "docs/a.md", 20),
            ("lee", "src/net.rs", 500),
        ][number as usize % 3];
        let at = days_ago(days);
        let ending = PullEnding {
            merging_bot: None,
            at,
            is_merged: true,
            method: Some(MergeMethod::Squash),
            longest_silence: Some(0),
        };
        let summary = PullSummary {
            number,
            paths: vec![path.to_owned()],
            reviewed: vec![(by.to_owned(), at)],
            ending: Some(ending),
            ..PullSummary::default()
        };
        (number, summary)
    });
    snapshot.past_pulls = Arc::new(past.collect());
    let reviews = snapshot.pulls().flat_map(|(_, pull)| &pull.reviews);
    let access = reviews.map(|it| (it.author.name().to_owned(), it.author_can_push));
    snapshot.push_access = Arc::new(
        [("mira".to_owned(), true)]
            .into_iter()
            .chain(access)
            .collect(),
    );
    let answers = ["mira", "tomas", "lee"].map(|it| (it.to_owned(), (true, TODAY)));
    Arc::make_mut(&mut snapshot.requestable)
        .answers
        .extend(answers);
    let repository = Arc::make_mut(snapshot.repository.as_mut().unwrap());
    repository.default_branch = Some(crate::domain::ticket::BranchHead {
        name: "main".to_owned(),
        sha: String::new(),
    });
    repository.merge_methods = vec![MergeMethod::Merge, MergeMethod::Squash];
    repository.labels.push(Label::new("Up for grabs", ""));
    snapshot
}

pub(super) fn statuses(snapshot: &Snapshot) -> Vec<Item> {
    let mut items = crate::scan::scan(snapshot, &[Scope::Pulls]);
    items.retain(|item| item.kind == Kind::Status);
    items
}

pub(super) fn item(ticket: Ticket) -> Item {
    statuses(&world([ticket])).remove(0)
}

pub(super) fn step(ticket: Ticket) -> Option<NextStep> {
    item(ticket).details.step
}

fn conflicting(days: i64) -> Ticket {
    pull(days).with(|it| it.conflicts = Some(true))
}

/// Returns the ticket as it would be had its pre-filled comment been posted `days` ago.
fn after_comment(ticket: Ticket, days: i64) -> Ticket {
    let Action::Comment { body, nudge } = item(ticket.clone()).action.clone() else {
        panic!("no comment is pre-filled")
    };
    let marker = if nudge {
        markers::NUDGE.to_owned()
    } else {
        markers::step(["a"])
    };
    ticket.said(me(), &format!("{body}\n\n{marker}"), days)
}

#[test]
fn a_merge_is_by_the_usual_method_bound_to_the_head_and_in_no_batch() {
    let item = item(pull(5).approved());
    assert_eq!(item.action, Action::merge(HEAD, MergeMethod::Squash));
    assert!(!item.batch);
    let expected = json!({
        "step": "merge", "state": "ready", "turn": "maintainer", "checks": "none",
        "conflicts": false, "approvals": ["mira"],
        "stale_approvals": [], "reviewers": ["mira", "tomas"], "awaiting_me": false,
        "waiting_days": 1, "unseen": 0, "rivals": [],
    });
    let mut details = item.details.json();
    details
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !["flags", "author_record"].contains(&key.as_str()));
    assert_eq!(details, expected);
}

#[test]
fn no_direct_merge_is_pre_filled_behind_in_a_queue_on_a_stack_or_without_access() {
    let ready = || pull(5).approved();
    assert_eq!(
        step(ready().with(|it| it.gate = MergeGate::Behind)),
        Some(NextStep::UpdateBranch)
    );
    assert_eq!(
        step(ready().with(|it| it.has_merge_queue = true)),
        Some(NextStep::JoinQueue)
    );
    let parent = Ticket {
        number: 2,
        ..pull(6)
    }
    .with(|it| (it.head, it.head_repo) = ("base".into(), Some("acme/widget".into())));
    let stacked = statuses(&world([ready().with(|it| it.base = "base".into()), parent]));
    assert!(stacked.iter().any(|it| it.summary() == "after #2"));

    let mut read_only = world([
        ready(),
        Ticket {
            number: 2,
            ..conflicting(400)
        },
        Ticket {
            number: 3,
            ..pull(3)
        },
    ]);
    Arc::make_mut(read_only.repository.as_mut().unwrap()).permission = Some(Permission::Read);
    assert!(statuses(&read_only).iter().all(|it| it.action.is_keep()));
}

#[test]
fn an_approval_without_push_access_merges_nothing() {
    let by_triager = pull(5)
        .approved()
        .with(|pull| pull.reviews[0].author_can_push = false);
    assert_ne!(step(by_triager), Some(NextStep::Merge));
}

#[test]
fn a_rebase_is_asked_for_once_a_head_and_only_of_one_who_does_not_know() {
    assert_eq!(step(conflicting(13)), None);
    assert_eq!(step(conflicting(14)), Some(NextStep::AskForRebase));
    let in_a_review = conflicting(90).reviewed(mira(), ReviewState::Commented, HEAD, 60);
    assert_eq!(
        step(in_a_review.with(|it| it.reviews[0].body = "It would need to be rebased.".to_owned())),
        None
    );
    let asked = after_comment(conflicting(90), 60);
    assert_eq!(step(asked.clone()), None);
    assert_eq!(
        step(asked.happened(EventKind::ForcePushed, 30)),
        Some(NextStep::AskForRebase)
    );
    assert_eq!(
        step(conflicting(90).said(mira(), "Needs a rebase.", 60)),
        None
    );
    assert_eq!(
        step(conflicting(90).happened(EventKind::Labeled("needs-rebase".into()), 60)),
        None
    );
    assert_eq!(step(conflicting(90).with(|it| it.head_repo = None)), None);
    assert_eq!(
        step(Ticket {
            author: me(),
            ..conflicting(90)
        }),
        None
    );
}

#[test]
fn only_cancelled_checks_are_run_again_and_only_once_the_rest_has_passed() {
    let cancelled = || pull(2).checked("test", CheckOutcome::Cancelled);
    assert_eq!(step(cancelled()), Some(NextStep::Rerun));
    for outcome in [
        CheckOutcome::Failed,
        CheckOutcome::TimedOut,
        CheckOutcome::Pending,
    ] {
        assert_ne!(
            step(cancelled().checked("lint", outcome)),
            Some(NextStep::Rerun)
        );
    }
}

#[test]
fn a_failure_that_came_from_the_base_waits_until_the_base_is_mended() {
    let step_with = |failing_on_base: &[&str]| {
        let mut world = world([pull(2)
            .checked("lint", CheckOutcome::Failed)
            .with(|it| it.base_sha = Some("tip".into()))]);
        let notes = Arc::make_mut(&mut world.check_notes);
        notes.broken_by_base.insert(HEAD.to_owned());
        notes.failing_on_base.insert(
            "tip".into(),
            (
                failing_on_base.iter().map(|it| it.to_string()).collect(),
                true,
            ),
        );
        statuses(&world)[0].details.step
    };
    assert_eq!(
        [step_with(&["lint"]), step_with(&[])],
        [None, Some(NextStep::UpdateBranch)]
    );
}

#[test]
fn an_author_is_not_nudged_while_a_maintainers_question_to_others_is_the_last_word() {
    let objected = || pull(600).reviewed(mira(), ReviewState::ChangesRequested, HEAD, 200);
    let after = |body: &str| step(objected().said(mira(), body, 100));
    assert_eq!(
        after("@tomas, is this still the design that you want?"),
        None
    );
    for for_the_author in [
        "@priya, could you do as @tomas says?",
        "As @tomas says, this needs a test.",
        "Could you drop the `@deprecated` line?",
    ] {
        assert_eq!(
            after(for_the_author),
            Some(NextStep::Nudge),
            "{for_the_author}"
        );
    }

    let asker = person("noor", "CONTRIBUTOR");
    let mut snapshot = world([objected().said(asker, "@tomas, is this still wanted?", 100)]);
    assert_eq!(statuses(&snapshot)[0].details.step, Some(NextStep::Nudge));
    let mergers = &mut Arc::make_mut(&mut snapshot.merges).mergers;
    mergers.insert("noor".to_owned());
    assert_eq!(statuses(&snapshot)[0].details.step, None);
}

#[test]
fn the_abandoned_are_warned_and_only_then_closed() {
    let objected = |days| pull(600).reviewed(mira(), ReviewState::ChangesRequested, HEAD, days);
    assert_eq!(step(objected(90)), None);
    assert_eq!(step(objected(91)), Some(NextStep::Nudge));
    assert_eq!(
        step(objected(91).said(mira(), "I'll close this unless I hear from you.", 30)),
        None
    );
    assert_eq!(step(after_comment(objected(300), 200)), None);
    assert_eq!(step(objected(400)), Some(NextStep::Warn));
    let nudged = objected(400).said(me(), &format!("Still at it?\n\n{}", markers::NUDGE), 300);
    assert_eq!(step(nudged), Some(NextStep::Warn));

    assert_eq!(step(after_comment(objected(400), 13)), None);
    let warned = after_comment(objected(400), 14);
    assert_eq!(
        item(warned.clone()).action.summary(),
        "close; label +Up for grabs"
    );
    assert!(!item(warned.clone()).batch);
    assert_eq!(
        step(warned.said(author(), "All done.", 2)),
        Some(NextStep::RequestAgain)
    );
}

#[test]
fn nothing_is_stale_or_closed_on_our_turn() {
    let answered = pull(600)
        .reviewed(mira(), ReviewState::ChangesRequested, HEAD, 500)
        .said(author(), "Done.", 260);
    let snapshot = snapshot_of(
        [
            answered,
            Ticket {
                number: 2,
                ..pull(900)
            },
        ],
        json!({ "tidy": { "close_stale": true } }),
    );
    for item in crate::scan::scan(&snapshot, &[Scope::Pulls, Scope::Github]) {
        assert!(
            !item.action.ends_subject() && !item.id.ends_with("stale-pr"),
            "{}",
            item.id
        );
    }
}

#[test]
fn the_close_of_a_stale_pull_request_is_its_statuss_step() {
    let snapshot = snapshot_of(
        [conflicting(400)],
        json!({ "tidy": { "close_stale": true } }),
    );
    let mut items = crate::scan::scan(&snapshot, &[Scope::Pulls, Scope::Github]);
    items.retain(|item| !item.action.is_keep());
    assert_eq!(
        Vec::from_iter(items.iter().map(|it| it.id.as_str())),
        ["acme/widget#1:status"]
    );
}

#[test]
fn reviewers_go_by_paths_and_owners_and_never_include_those_out_of_reach() {
    let suggested = |snapshot: &Snapshot| {
        statuses(snapshot)[0]
            .details
            .pull()
            .unwrap()
            .reviewers
            .clone()
    };
    assert_eq!(suggested(&world([pull(2)])), ["mira", "tomas"]);
    assert_eq!(
        suggested(&world([
            pull(2).with(|it| it.paths = vec!["docs/b.md".into()])
        ])),
        ["tomas", "mira"]
    );
    assert_eq!(
        suggested(&world([Ticket {
            author: mira(),
            ..pull(2)
        }])),
        ["tomas"]
    );

    let mut snapshot = world([pull(2)]);
    snapshot.code_owners = CodeOwners::parse("/src/ @acme/net @priya @deploy-bot")
        .0
        .into();
    Arc::make_mut(&mut snapshot.requestable)
        .answers
        .insert("mira".into(), (false, TODAY));
    assert_eq!(suggested(&snapshot), ["acme/net", "tomas"]);
    assert!(
        statuses(&snapshot)[0].evidence[0]
            .text
            .starts_with("acme/net: code owner of src/net.rs")
    );
}

#[test]
fn a_batch_of_requests_is_spread_and_limited() {
    let mut asked = BTreeMap::<String, usize>::new();
    for item in statuses(&world((1..=12).map(|number| Ticket { number, ..pull(2) }))) {
        *asked.entry(item.summary()).or_default() += 1;
    }
    assert_eq!(
        json!(asked),
        json!({ "needs a reviewer": 2, "request mira": 5, "request tomas": 5 })
    );
}

#[test]
fn no_one_is_asked_twice_for_one_head() {
    let request = |ticket: Ticket, login: &str, days| {
        ticket
            .happened(EventKind::ReviewRequested(Some(login.to_owned())), days)
            .with(|it| it.requested.push(login.to_owned()))
    };
    let pushed = || pull(60).reviewed(mira(), ReviewState::Approved, EARLIER, 50);
    assert_eq!(item(pushed()).action.summary(), "request mira");
    assert_eq!(step(request(pushed(), "mira", 40)), None);
    assert_eq!(
        step(request(pushed(), "mira", 40).with(|it| it.requested.clear())),
        None
    );

    assert_eq!(step(request(pull(60), "mira", 13)), None);
    let asked = || request(pull(60), "mira", 59);
    assert_eq!(item(asked()).action.summary(), "request tomas");
    assert_eq!(step(request(asked(), "lee", 30)), None);
}

#[test]
fn a_skip_holds_until_another_step_comes_due() {
    let skipped = item(conflicting(300));
    let saved = SavedDecision {
        choice: Choice::Skip,
        basis: skipped.basis.clone(),
        offered: skipped.offered(),
    };
    assert_eq!(
        Stance::of(&item(conflicting(330)), Some(&saved), TODAY),
        Stance::Skipped
    );
    assert_eq!(
        Stance::of(&item(conflicting(400)), Some(&saved), TODAY),
        Stance::Pending
    );
}
