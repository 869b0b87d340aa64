//! Every action, applied and undone, at every write, under every fault.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use strum::IntoEnumIterator;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::scenarios::{self, Scenario};
use crate::engine::Request;
use crate::model::{Item, Run, Status, Step, StepKind};
use crate::sandbox::demo::Project;
use crate::sandbox::faults::Effect;
use crate::testing::{Rig, apply, statuses};

/// Most of a case is waiting, for a time-out or for git.
const THREADS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Demand {
    /// The fault passes, so the action must be done.
    Done,
    /// Done or absent, with no `resume`.
    Settled,
    /// The fault outlasts the run; done or absent after `resume`.
    SettledByResume,
}

pub fn faults() -> Vec<(Value, Demand)> {
    let of = |effect: Effect| {
        let once = |more: Value| {
            (
                json!({ "effect": effect, "retry_after": 0, "status": more }),
                Demand::Done,
            )
        };
        let lasting = |status: u16, spreads: bool| {
            (
                json!({ "effect": effect, "retry_after": 0, "status": status, "times": -1, "spreads": spreads }),
                Demand::SettledByResume,
            )
        };
        let refusal = |status: u16| {
            (
                json!({ "effect": effect, "status": status }),
                Demand::Settled,
            )
        };
        match effect {
            // 401 that spreads is a token that has expired; a lasting 403, a roll-back that is refused too.
            Effect::FailBefore => vec![
                once(502.into()),
                refusal(403),
                refusal(404),
                refusal(422),
                lasting(401, true),
                lasting(403, false),
                lasting(502, false),
            ],
            Effect::FailAfter => vec![once(500.into()), lasting(502, false)],
            Effect::DropBefore | Effect::DropAfter => vec![once(502.into()), lasting(502, true)],
            Effect::SecondaryLimit => vec![once(403.into()), lasting(403, false)],
            Effect::Ignore => vec![refusal(200), lasting(200, false)],
            Effect::HangBefore
            | Effect::HangAfter
            | Effect::Late
            | Effect::Garbage
            | Effect::GarbageAfter
            | Effect::PrimaryLimit => vec![once(502.into())],
            Effect::NullNode => Vec::new(),
        }
    };
    Effect::iter().flat_map(of).collect()
}

/// One scenario in one direction, with what a run without faults does.
struct Reference {
    scenario: Scenario,
    undoing: bool,
    /// The project, where nothing local is written and so every case can use it.
    shared: Option<Arc<(Project, TempDir)>>,
    items: Vec<Item>,
    before: Value,
    after: Value,
    writes: usize,
    steps: Vec<Step>,
}

impl Reference {
    fn all() -> Vec<Self> {
        let jobs: Vec<_> = scenarios::all()
            .into_iter()
            .flat_map(|scenario| [(scenario.clone(), false), (scenario, true)])
            .collect();
        let made = std::sync::Mutex::new(Vec::new());
        in_parallel(&jobs, |(scenario, undoing)| {
            let reference = Self::new(scenario.clone(), *undoing);
            made.lock().unwrap().extend(reference);
        });
        made.into_inner().unwrap()
    }

    /// `None` for the undo of what has no reverse.
    fn new(scenario: Scenario, undoing: bool) -> Option<Self> {
        let mut reference = Self {
            scenario,
            undoing,
            shared: None,
            items: Rig::new().scan(),
            before: Value::Null,
            after: Value::Null,
            writes: 0,
            steps: Vec::new(),
        };
        let (rig, request) = reference.set_up();
        let (before, writes_before) = (rig.picture(), rig.writes());
        let run = rig.run(request);
        if undoing && run.tasks.is_empty() {
            return None;
        }
        assert_eq!(
            statuses(&run),
            [Status::Verified],
            "{:?}: {run:#?}",
            reference.scenario
        );
        reference.steps = run.tasks[0].landed().cloned().collect();
        (reference.before, reference.after, reference.writes) =
            (before, rig.picture(), rig.writes() - writes_before);
        assert_ne!(
            reference.before, reference.after,
            "{:?} changes nothing",
            reference.scenario
        );
        if reference.steps.iter().all(Step::is_remote)
            && !["capture", "queue"]
                .map(Value::from)
                .contains(&reference.scenario.action["type"])
        {
            reference.shared = Some(rig.project.clone());
        }
        Some(reference)
    }

    fn set_up(&self) -> (Rig, Request) {
        let rig = self.shared.clone().map_or_else(Rig::new, Rig::on);
        // Every copy of the project is alike but for the paths of its worktrees.
        let order = if self.scenario.item.ends_with(":git") {
            self.scenario.order(&rig, &rig.scan())
        } else {
            self.scenario.order(&rig, &self.items)
        };
        if !self.undoing {
            return (rig, apply(&[order]));
        }
        let applied = rig.apply(&[order]);
        (
            rig,
            Request::Undo {
                run: Some(applied.id),
                items: Vec::new(),
            },
        )
    }

    fn assert_whole(&self, rig: &Rig, run: &Run, case: &str) {
        let case = format!(
            "{} {} (undoing: {}), {case}",
            self.scenario.item, self.scenario.action, self.undoing
        );
        assert!(run.is_settled(), "{case}: {run:#?}");
        let run = scenarios::without_fallback(rig, run.clone());
        let expected = if run.is_verified() {
            &self.after
        } else {
            &self.before
        };
        let found = if self.shared.is_some() {
            json!([rig.github_picture(), expected[1]])
        } else {
            rig.picture()
        };
        let difference = crate::text::diff(&format!("{expected:#}"), &format!("{found:#}"));
        assert!(
            difference.is_empty(),
            "{case}: {:?}\n{difference}",
            run.tasks[0].problem()
        );
    }
}

fn in_parallel<T: Sync>(cases: &[T], check: impl Fn(&T) + Sync) {
    let next = AtomicUsize::new(0);
    std::thread::scope(|threads| {
        for _ in 0..THREADS {
            threads.spawn(|| {
                while let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
                    check(case);
                }
            });
        }
    });
}

fn assert_documented(cases: usize, what: &str) {
    let claim = format!("| {cases} | {what}");
    assert!(
        include_str!("../../../docs/safety.md").contains(&claim),
        "docs/safety.md should have a row with: {claim}"
    );
}

#[test]
fn every_action_is_all_or_nothing_under_every_fault_at_every_write() {
    let (references, faults) = (Reference::all(), faults());
    for kind in StepKind::iter()
        .filter(|kind| ![StepKind::Commit, StepKind::Push, StepKind::Edit].contains(kind))
    {
        assert!(
            references
                .iter()
                .flat_map(|reference| &reference.steps)
                .any(|step| StepKind::from(step) == kind),
            "no scenario takes a {kind:?} step"
        );
    }
    let writes = references
        .iter()
        .flat_map(|reference| (0..reference.writes).map(move |write| (reference, write)));
    let cases: Vec<_> = writes
        .flat_map(|(reference, write)| faults.iter().map(move |fault| (reference, write, fault)))
        .collect();
    in_parallel(&cases, |&(reference, write, (fault, demand))| {
        let (mut rig, request) = reference.set_up();
        let mut fault = fault.clone();
        (fault["writes_only"], fault["skip"]) = (true.into(), write.into());
        if ["hang_before", "hang_after", "late"].contains(&fault["effect"].as_str().unwrap()) {
            rig.options
                .assignments
                .push("github.timeout_ms=1000".to_owned());
        }
        rig.fault(fault.clone());
        let mut run = rig.run(request);
        assert!(
            rig.sandbox.server().faults[0].times < fault["times"].as_i64().unwrap_or(1),
            "the fault never struck"
        );
        rig.sandbox.server().faults.clear();
        let is_never_repeated = reference.steps.iter().any(|step| step.reversed().is_none())
            && ["hang_before", "late"].contains(&fault["effect"].as_str().unwrap());
        match if is_never_repeated {
            Demand::Settled
        } else {
            *demand
        } {
            Demand::Done => assert!(run.is_verified(), "{fault}: {run:#?}"),
            Demand::SettledByResume if !run.is_settled() => run = rig.resume(run.id),
            Demand::Settled | Demand::SettledByResume => {}
        }
        reference.assert_whole(&rig, &run, &fault.to_string());
    });
    assert_documented(cases.len(), "Every action");
}

/// To the next process, a journal that stops at some entry looks like a crash there.
#[test]
fn a_journal_that_fails_at_any_entry_loses_nothing() {
    let cases = AtomicUsize::new(0);
    in_parallel(&Reference::all(), |reference| {
        for entries in 1.. {
            let (rig, request) = reference.set_up();
            let database = rusqlite::Connection::open(&rig.engine().store.path).unwrap();
            let fill_up = format!(
                "CREATE TABLE room AS SELECT {entries} AS entries;
                 CREATE TRIGGER full_disk BEFORE INSERT ON tasks BEGIN
                   SELECT RAISE(ABORT, 'database or disk is full') FROM room WHERE entries = 0;
                   UPDATE room SET entries = entries - 1;
                 END;"
            );
            database.execute_batch(&fill_up).unwrap();
            let outcome = rig
                .try_run(request, &CancellationToken::new(), &|_| ())
                .unwrap();
            database.execute_batch("DROP TRIGGER full_disk").unwrap();
            let Some(halted) = outcome.halted else { break };
            assert!(format!("{halted:#}").contains("disk is full"));
            let was_unsettled = !rig.engine().interrupted().unwrap().is_empty();
            assert_eq!(was_unsettled, !rig.engine().run(None).unwrap().is_settled());
            // Half go on, and half give up.
            let give_up = entries % 2 == 0;
            let run = rig.run(Request::Resume {
                run: outcome.run.id,
                give_up,
            });
            assert!(give_up || run.is_verified(), "{run:#?}");
            if reference.steps.iter().all(|step| step.reversed().is_some()) || run.is_verified() {
                reference.assert_whole(&rig, &run, &format!("room for {entries}"));
            }
            cases.fetch_add(1, Ordering::Relaxed);
        }
    });
    assert_documented(cases.into_inner(), "The same actions");
}

#[test]
fn a_request_to_stop_ends_the_current_action_and_starts_no_other() {
    let project = Rig::project();
    let items = Rig::on(project.clone()).scan();
    let orders =
        ["#43:route", "#47:route", "#52:route"].map(|id| Rig::order(&items, id, Value::Null));
    for stop_at_write in 1..=6 {
        let (rig, cancel, seen) = (
            Rig::on(project.clone()),
            CancellationToken::new(),
            Cell::new(false),
        );
        let report = |_| {
            if rig.writes() >= stop_at_write && !seen.replace(true) {
                cancel.cancel();
            }
        };
        let run = rig.try_run(apply(&orders), &cancel, &report).unwrap().run;
        let second = if stop_at_write <= 3 {
            Status::NotStarted
        } else {
            Status::Verified
        };
        assert_eq!(
            statuses(&run),
            [Status::Verified, second, Status::NotStarted]
        );
        assert_eq!(rig.writes(), if stop_at_write <= 3 { 3 } else { 6 });
        assert!(rig.resume(run.id).is_verified());
    }
}

#[test]
fn a_refused_git_step_takes_back_the_steps_before_it() {
    let rig = Rig::new();
    let order = Rig::order(&rig.scan(), "fix/empty-manifest:git", Value::Null);
    let before = rig.picture();
    std::fs::write(
        rig.root().join(".git/refs/heads/fix/empty-manifest.lock"),
        "",
    )
    .unwrap();
    assert_eq!(statuses(&rig.apply(&[order])), [Status::RolledBack]);
    assert_eq!(rig.picture(), before);
}

#[test]
fn applying_a_plan_again_takes_over_its_stuck_action() {
    let rig = Rig::new();
    let items = rig.scan();
    let order = Rig::order(&items, "#27:stale-pr", Value::Null);
    rig.fault(json!({ "writes_only": true, "skip": 1, "times": -1, "status": 403 }));
    let stuck = rig.apply(std::slice::from_ref(&order));
    assert_eq!(statuses(&stuck), [Status::Stuck]);
    assert!(
        stuck.tasks[0]
            .problem()
            .unwrap()
            .contains("\"comment\" could not be taken back")
    );
    rig.sandbox.server().faults.clear();

    let other = Rig::order(
        &items,
        "#27:stale-pr",
        json!({ "type": "comment", "body": "Hello" }),
    );
    assert!(
        rig.apply(&[other]).tasks[0]
            .problem()
            .unwrap()
            .contains("resume")
    );
    assert!(rig.apply(&[order]).is_verified());
    assert_eq!(
        (rig.ticket(27).comments.len(), rig.ticket(27).is_open()),
        (2, false)
    );
    assert!(rig.engine().interrupted().unwrap().is_empty());
    assert!(rig.undo(None).is_verified());
    assert_eq!(
        (rig.ticket(27).comments.len(), rig.ticket(27).is_open()),
        (1, true)
    );
}

#[test]
fn a_label_that_github_silently_ignores_fails_and_its_comment_is_taken_back() {
    let rig = Rig::new();
    let order = Rig::order(&rig.scan(), "#52:route", Value::Null);
    rig.fault(json!({ "match": "POST .*/labels", "effect": "ignore" }));
    let run = rig.apply(&[order]);
    assert_eq!(statuses(&run), [Status::Failed]);
    assert_eq!(
        run.tasks[0].problem().unwrap(),
        "written, but does not hold: label quick-fix present"
    );
    assert!(rig.ticket(52).comments.is_empty());
}
