//! Every action, applied and undone, at every write, under every fault.
//!
//! That is the whole matrix. Unless `TIDEWATCH_EXHAUSTIVE` is set, each kind of step meets each
//! fault once.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use serde_json::{Value, json};
use strum::IntoEnumIterator;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::scenarios::{self, Scenario};
use crate::domain::item::{Item, Scope};
use crate::domain::run::{Progress, Run, Status};
use crate::domain::step::{Step, StepKind};
use crate::engine::{Request, WorkUpdate};
use crate::sandbox::demo::Project;
use crate::sandbox::faults::Effect;
use crate::testing::{Rig, apply, is_exhaustive, statuses};

/// Much of a case is waiting, for the disk or for git.
const THREADS: usize = 4;
/// In seconds.
const READ_LAG: u64 = 10;

/// The demo's items. Every copy of the project is alike but for the paths of its worktrees.
static ITEMS: LazyLock<Vec<Item>> = LazyLock::new(|| Rig::new().scan());
static REFERENCES: LazyLock<Vec<Reference>> = LazyLock::new(Reference::all);

/// The project of the cases that write only to GitHub.
struct SharedProject {
    project: Arc<(Project, TempDir)>,
    files_at_first: Files,
}

type Files = BTreeMap<PathBuf, Vec<u8>>;

fn files_of(project: &Project) -> Files {
    let paths = walkdir::WalkDir::new(&project.root)
        .into_iter()
        .map(|it| it.unwrap().into_path());
    paths
        .filter_map(|path| Some((path.clone(), std::fs::read(path).ok()?)))
        .collect()
}

impl SharedProject {
    fn new() -> Self {
        let project = Rig::project();
        Self {
            files_at_first: files_of(&project.0),
            project,
        }
    }

    /// Each case looks only at GitHub, so this checks for them all that no file has changed.
    fn assert_unchanged(self) {
        let now = files_of(&self.project.0);
        let paths = now.keys().chain(self.files_at_first.keys());
        let changed =
            Vec::from_iter(paths.filter(|it| now.get(*it) != self.files_at_first.get(*it)));
        assert!(changed.is_empty(), "{changed:#?}");
    }
}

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
                json!({ "effect": effect, "retry_after": 0, "status": status, "times": -1,
                    "spreads": spreads }),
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
            // 401 that spreads is a token that has expired; a lasting 403, a roll-back that is
            // refused too.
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
    let mut all = Vec::from_iter(Effect::iter().flat_map(of));
    // New comments and issues are missing from listings for as long as anyone has reported.
    let lagging = [
        (json!({ "times": 0 }), Demand::Done),
        (
            json!({ "effect": "fail_after", "status": 502 }),
            Demand::Done,
        ),
        (json!({ "effect": "drop_after" }), Demand::Done),
        (json!({ "effect": "late" }), Demand::Done),
        (json!({ "status": 403 }), Demand::Settled),
        (
            json!({ "effect": "drop_after", "times": -1, "spreads": true }),
            Demand::SettledByResume,
        ),
    ];
    for (mut fault, demand) in lagging {
        fault["read_lag"] = READ_LAG.into();
        all.push((fault, demand));
    }
    all
}

/// One scenario in one direction, with what a run without faults does.
struct Reference {
    scenario: Scenario,
    undoing: bool,
    /// Nothing local is written, so its cases can use one project.
    can_share_project: bool,
    before: Value,
    after: Value,
    /// For each write to GitHub, the kind of step that makes it.
    writes: Vec<StepKind>,
    journal_entries: usize,
    steps: Vec<Step>,
}

impl Reference {
    fn all() -> Vec<Self> {
        let jobs: Vec<_> = scenarios::all()
            .into_iter()
            .flat_map(|scenario| [(scenario.clone(), false), (scenario, true)])
            .enumerate()
            .collect();
        let made = Mutex::new(BTreeMap::new());
        in_parallel(&jobs, |(position, (scenario, undoing))| {
            let reference = Self::new(scenario.clone(), *undoing);
            made.lock().unwrap().insert(*position, reference);
        });
        made.into_inner().unwrap().into_values().flatten().collect()
    }

    /// `None` for the undo of what has no reverse.
    fn new(scenario: Scenario, undoing: bool) -> Option<Self> {
        let mut reference = Self {
            scenario,
            undoing,
            can_share_project: false,
            before: Value::Null,
            after: Value::Null,
            writes: Vec::new(),
            journal_entries: 0,
            steps: Vec::new(),
        };
        let (rig, request) = reference.set_up_on(Rig::new());
        reference.before = rig.picture();
        let writes_before = rig.writes();

        // At each entry of the journal: how many writes have gone, and the step that is about to be
        // sent.
        let entries = RefCell::new(Vec::new());
        let note_entry = |report| {
            if let WorkUpdate::Task { task, .. } = report {
                let sent = task.entries.iter().find(|it| it.progress == Progress::Sent);
                let kind = sent.map(|entry| StepKind::from(&entry.step));
                entries.borrow_mut().push((rig.writes(), kind));
            }
        };
        let run = match rig.try_run(request, &CancellationToken::new(), &note_entry) {
            Err(refusal)
                if undoing
                    && refusal
                        .to_string()
                        .contains("nothing that can be taken back") =>
            {
                return None;
            }
            outcome => outcome.unwrap().run,
        };
        if undoing && run.tasks.is_empty() {
            return None;
        }
        let scenario = &reference.scenario;
        assert_eq!(statuses(&run), [Status::Verified], "{scenario:?}: {run:#?}");
        reference.after = rig.picture();
        assert_ne!(
            reference.before, reference.after,
            "{scenario:?} changes nothing"
        );

        let entries = entries.into_inner();
        // The comment that explains a withdrawn issue follows the run's end, and is no step of it.
        let (writes_in_run, _) = entries.last().unwrap();
        for write in writes_before..*writes_in_run {
            let (_, kind) = entries.iter().rfind(|(gone, _)| *gone <= write).unwrap();
            reference
                .writes
                .push(kind.expect("a write is journalled before it is sent"));
        }
        // The whole run is journalled at its start and at its end, too.
        reference.journal_entries = entries.len() + 2;
        reference.steps = run.tasks[0].landed().cloned().collect();
        let may_fall_back = ["capture", "queue"]
            .map(Value::from)
            .contains(&scenario.action["type"]);
        reference.can_share_project = reference.steps.iter().all(Step::is_remote) && !may_fall_back;
        Some(reference)
    }

    fn takes(&self, kind: StepKind) -> bool {
        self.steps.iter().any(|step| StepKind::from(step) == kind)
    }

    fn is_reversible(&self) -> bool {
        self.steps.iter().all(|step| step.reversed().is_some())
    }

    fn set_up(&self, shared: &SharedProject) -> (Rig, Request) {
        if self.can_share_project {
            self.set_up_on(Rig::on(shared.project.clone()))
        } else {
            self.set_up_on(Rig::new())
        }
    }

    fn set_up_on(&self, rig: Rig) -> (Rig, Request) {
        let order = if self.scenario.item.ends_with(":git") {
            self.scenario.order(&rig, &rig.scan_scopes(&[Scope::Git]))
        } else {
            self.scenario.order(&rig, &ITEMS)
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
        let found = if self.can_share_project {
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

fn assert_documented(sample: usize, whole: usize, what: &str) {
    let claim = format!("| {sample} | {whole} | {what}");
    assert!(
        include_str!("../../../docs/reference/safety.md").contains(&claim),
        "docs/reference/safety.md should have a row with: {claim}"
    );
}

/// A fault at one write of one reference.
#[derive(Clone, Copy)]
struct FaultCase<'a> {
    reference: &'a Reference,
    write: usize,
    fault: &'a Value,
    demand: Demand,
}

impl FaultCase<'_> {
    fn check(&self, shared: &SharedProject) {
        let (rig, request) = self.reference.set_up(shared);
        let mut fault = self.fault.clone();
        fault["writes_only"] = true.into();
        fault["skip"] = self.write.into();
        rig.fault(fault.clone());
        rig.configure(json!({ "read_lag": fault["read_lag"].as_u64().unwrap_or(0) }));
        let writes_before = rig.writes();
        let mut run = rig.run(request);
        let times = fault["times"].as_i64().unwrap_or(1);
        assert!(
            times == 0 || rig.sandbox.server().faults[0].times < times,
            "the fault never struck"
        );
        rig.sandbox.server().faults.clear();
        let is_never_repeated = !self.reference.is_reversible()
            && ["hang_before", "late"].contains(&fault["effect"].as_str().unwrap_or_default());
        let is_merge = self.reference.steps.iter().any(Step::is_merge);
        match self.demand {
            _ if is_never_repeated => {}
            // An unclear answer to a merge is settled by reading alone, so it may stay undone.
            Demand::Done if is_merge && !run.is_verified() => {
                assert_eq!(rig.writes() - writes_before, 1, "{fault}")
            }
            Demand::Done => assert!(run.is_verified(), "{fault}: {run:#?}"),
            Demand::SettledByResume if !run.is_settled() => run = rig.resume(run.id),
            Demand::Settled | Demand::SettledByResume => {}
        }
        self.reference.assert_whole(&rig, &run, &fault.to_string());
    }
}

#[test]
fn every_action_is_all_or_nothing_under_every_fault_at_every_write() {
    let tested_end_to_end = [
        StepKind::Commit,
        StepKind::Push,
        StepKind::CommitFiles,
        StepKind::Edit,
        StepKind::Destroy,
    ];
    let faults = faults();
    let mut whole = Vec::new();
    let mut sample = Vec::new();
    for kind in StepKind::iter().filter(|kind| !tested_end_to_end.contains(kind)) {
        assert!(
            REFERENCES.iter().any(|reference| reference.takes(kind)),
            "no scenario takes a {kind:?} step"
        );
    }
    for kind in StepKind::iter() {
        let mut writes = Vec::new();
        for reference in REFERENCES.iter() {
            let positions = (0..reference.writes.len()).filter(|&at| reference.writes[at] == kind);
            writes.extend(positions.map(|write| (reference, write)));
        }
        // The sample is taken from those that share a project, which are the quickest, if there are
        // any.
        writes.sort_by_key(|(reference, _)| !reference.can_share_project);
        let sharing = writes.partition_point(|(reference, _)| reference.can_share_project);
        let candidates = if sharing > 0 { sharing } else { writes.len() };
        for (turn, (fault, demand)) in faults.iter().enumerate() {
            for (position, &(reference, write)) in writes.iter().enumerate() {
                let case = FaultCase {
                    reference,
                    write,
                    fault,
                    demand: *demand,
                };
                whole.push(case);
                // The faults take turns among the writes, so that the sample is spread over the
                // actions.
                if position == turn % candidates {
                    sample.push(case);
                }
            }
        }
    }
    let shared = SharedProject::new();
    let cases = if is_exhaustive() { &whole } else { &sample };
    in_parallel(cases, |case| case.check(&shared));
    shared.assert_unchanged();
    assert_documented(sample.len(), whole.len(), "Every action");
}

/// Runs with room in the journal for so many entries. Says whether that was too few.
fn check_full_journal(reference: &Reference, room: usize, shared: &SharedProject) -> bool {
    let (rig, request) = reference.set_up(shared);
    let database = rusqlite::Connection::open(rig.engine().store.path()).unwrap();
    let fill_up = format!(
        "CREATE TABLE room AS SELECT {room} AS entries;
         CREATE TRIGGER full_disk BEFORE INSERT ON tasks BEGIN
           SELECT RAISE(ABORT, 'database or disk is full') FROM room WHERE entries = 0;
           UPDATE room SET entries = entries - 1;
         END;"
    );
    database.execute_batch(&fill_up).unwrap();
    // The next process starts before the listings show what this one wrote.
    rig.configure(json!({ "read_lag": READ_LAG }));
    let outcome = rig
        .try_run(request, &CancellationToken::new(), &|_| ())
        .unwrap();
    database.execute_batch("DROP TRIGGER full_disk").unwrap();
    let Some(halted) = outcome.halted else {
        return false;
    };
    assert!(format!("{halted:#}").contains("disk is full"));
    let engine = rig.engine();
    let was_unsettled = !engine.interrupted().unwrap().is_empty();
    assert_eq!(was_unsettled, !engine.run(None).unwrap().is_settled());
    // Half go on, and half give up.
    let give_up = room.is_multiple_of(2);
    let run = rig.run(Request::Resume {
        run: outcome.run.id,
        give_up,
    });
    assert!(give_up || run.is_verified(), "{run:#?}");
    if reference.is_reversible() || run.is_verified() {
        reference.assert_whole(&rig, &run, &format!("room for {room}"));
    }
    true
}

/// To the next process, a journal that stops at some entry looks like a crash there.
#[test]
fn a_journal_that_fails_at_any_entry_loses_nothing() {
    let whole: Vec<&Reference> = REFERENCES.iter().collect();
    // For each kind of step, the shortest action that takes it.
    let mut sample: Vec<&Reference> = Vec::new();
    for kind in StepKind::iter() {
        if !sample.iter().any(|reference| reference.takes(kind)) {
            let taking = REFERENCES.iter().filter(|reference| reference.takes(kind));
            sample.extend(taking.min_by_key(|reference| reference.journal_entries));
        }
    }
    let shared = SharedProject::new();
    let references = if is_exhaustive() { &whole } else { &sample };
    in_parallel(references, |reference| {
        for room in 1..=reference.journal_entries {
            let was_too_little = check_full_journal(reference, room, &shared);
            assert_eq!(was_too_little, room < reference.journal_entries);
        }
    });
    shared.assert_unchanged();
    let cases =
        |references: &[&Reference]| references.iter().map(|it| it.journal_entries - 1).sum();
    assert_documented(cases(&sample), cases(&whole), "The same actions");
}
