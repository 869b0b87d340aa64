//! One execution of a plan: its journal, and the checklist that is drawn from it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::domain::item::Order;
use crate::domain::snapshot::{Snapshot, Source};
use crate::domain::step::Step;
use crate::text::count;

pub type RunId = i64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// The id is 0 until the run is journalled.
    #[serde(skip)]
    pub id: RunId,
    pub started_at: Timestamp,
    /// The time of the scan that the decisions rest on.
    pub scanned_at: Option<Timestamp>,
    /// The GitHub account that wrote.
    pub actor: Option<String>,
    /// The checkout that local steps apply to.
    pub checkout: Option<String>,
    /// The branch that was checked out there, or `HEAD` for none.
    #[serde(default)]
    pub branch: Option<String>,
    pub undoes: Option<RunId>,
    #[serde(default)]
    pub notes: Vec<String>,
    #[serde(default)]
    pub commit: RunCommit,
    /// A time that is shared by the runs of one batch over several repositories.
    #[serde(default)]
    pub batch: Option<Timestamp>,
    #[serde(default)]
    pub unattended: Option<Unattended>,
    /// The account that made this run, or the run that it undoes, on another machine.
    #[serde(default)]
    pub acts_for: Option<String>,
    #[serde(skip)]
    pub tasks: Vec<Task>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unattended {
    /// The name of the folder that holds the run's log.
    pub name: String,
    /// The evidence for each item that the evidence tier applied, by item id.
    pub evidence: BTreeMap<String, String>,
}

/// The one commit of a run's file changes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunCommit {
    /// The scopes to name in the commit message. It is empty if the scan was not narrowed.
    pub scopes: Vec<String>,
    pub is_due: bool,
    /// Paths that held uncommitted work before the run.
    pub withheld: BTreeSet<String>,
    pub made: BTreeSet<String>,
    pub sha: Option<String>,
}

/// The checked-out commit.
#[derive(Clone, Debug)]
pub struct HeadCommit {
    pub sha: String,
    /// The paths in which it differs from its parent.
    pub changed: BTreeSet<String>,
}

impl Run {
    pub fn repo(&self) -> &str {
        self.tasks
            .first()
            .map_or("", |task| &task.order.subject.repo)
    }

    pub fn evidence_for(&self, task: &Task) -> Option<&String> {
        self.unattended.as_ref()?.evidence.get(&task.order.id)
    }

    pub fn verified_tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks
            .iter()
            .filter(|task| task.status() == Status::Verified)
    }

    pub fn unsettled_tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(|task| !task.is_settled())
    }

    pub fn is_verified(&self) -> bool {
        self.tasks
            .iter()
            .all(|task| task.status() == Status::Verified)
    }

    pub fn is_settled(&self) -> bool {
        self.tasks.iter().all(Task::is_settled) && !self.commit.is_due
    }

    /// Counts the tasks by status, as in `2 verified, 1 rolled back`.
    pub fn tally(&self) -> String {
        let counts = <Status as strum::IntoEnumIterator>::iter().map(|status| {
            (
                self.tasks
                    .iter()
                    .filter(|task| task.status() == status)
                    .count(),
                status,
            )
        });
        counts
            .filter(|(n, _)| *n > 0)
            .map(|(n, status)| match status {
                // Without "meanwhile", it would read as if the run had changed them.
                Status::Changed => format!("{n} changed meanwhile"),
                _ => format!("{n} {status}"),
            })
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn title(&self) -> String {
        match self.undoes {
            Some(undone) => format!("Run {} (undo of run {undone})", self.id),
            None if self.id == 0 => "No run".to_owned(),
            None if self.unattended.is_some() => format!("Run {} (unattended)", self.id),
            None => format!("Run {}", self.id),
        }
    }

    /// The notes that are shown after the checklist.
    pub fn closing_notes(&self) -> Vec<String> {
        self.verified_tasks()
            .flat_map(|task| &task.remarks)
            .chain(&self.notes)
            .cloned()
            .collect()
    }

    /// The steps that are still to be written.
    pub fn writes(&self) -> impl Iterator<Item = &Step> {
        self.tasks.iter().flat_map(Task::writes)
    }

    /// What the preview says beneath the steps.
    pub fn preview_notes(&self) -> Vec<String> {
        let open = self.unsettled_tasks();
        open.flat_map(|task| task.cautions.clone())
            .chain(self.irreversible())
            .collect()
    }

    /// All that undo cannot take back.
    pub fn irreversible(&self) -> Vec<String> {
        let open = self.unsettled_tasks();
        let mut notes: Vec<String> = open.flat_map(|task| task.irreversible.clone()).collect();
        let notifying = self.writes().filter(|step| step.notifies()).count();
        if notifying > 0 {
            notes.push(format!(
                "{} will notify people; that cannot be undone.",
                count(notifying, "write")
            ));
        }
        notes
    }
}

/// One action within a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub order: Order,
    pub entries: Vec<Entry>,
    pub phase: Phase,
    pub error: Option<String>,
    pub checks: Vec<CheckLine>,
    #[serde(default)]
    pub irreversible: Vec<String>,
    /// What the operator should know before they confirm it. Only the preview shows it.
    #[serde(skip)]
    pub cautions: Vec<String>,
    /// The position, in the run being undone, of the task that this one reverses.
    pub undoes: Option<usize>,
    /// What to tell the operator once it is verified.
    #[serde(default)]
    pub remarks: Vec<String>,
    /// What to write instead, as a task of its own, if this one fails.
    #[serde(default)]
    pub fallback: Option<Step>,
    /// The login of whoever wrote what it puts into a file, for the commit to credit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub co_author: Option<String>,
    /// Whether the task takes an action back. It is false for the undo of an undo, which applies
    /// the action again.
    #[serde(default)]
    pub takes_back: bool,
    /// The time of the latest change to its slots that is known to be tidewatch's, by GitHub's
    /// clock.
    #[serde(default)]
    pub seen_until: Option<Timestamp>,
}

impl Task {
    pub fn new(order: Order) -> Self {
        Self {
            order,
            entries: Vec::new(),
            phase: Phase::NotStarted,
            error: None,
            checks: Vec::new(),
            irreversible: Vec::new(),
            cautions: Vec::new(),
            undoes: None,
            remarks: Vec::new(),
            co_author: None,
            fallback: None,
            takes_back: false,
            seen_until: None,
        }
    }

    pub fn settle(&mut self, status: Status, error: Option<String>) {
        self.phase = Phase::Settled(status);
        self.error = error;
    }

    pub fn note_events(&mut self, seen: &Snapshot) {
        self.seen_until = self
            .entries
            .iter()
            .filter_map(|entry| entry.step.last_event(seen))
            .map(|event| event.at)
            .max();
    }

    pub fn is_settled(&self) -> bool {
        matches!(self.phase, Phase::Settled(_))
    }

    /// Whether the task has begun and is not yet settled.
    pub fn is_in_flight(&self) -> bool {
        !self.is_settled() && self.phase != Phase::NotStarted
    }

    pub fn status(&self) -> Status {
        match self.phase {
            Phase::NotStarted => Status::NotStarted,
            Phase::Applying | Phase::RollingBack(_) => Status::Stuck,
            Phase::Applied => Status::Failed,
            Phase::Settled(status) => status,
        }
    }

    /// Why the status is not `verified`. A crash leaves no error, so the reason then comes from the
    /// phase.
    pub fn problem(&self) -> Option<String> {
        let in_doubt = self
            .entries
            .iter()
            .rfind(|entry| entry.progress.may_stand());
        self.error.clone().or_else(|| match (self.phase, in_doubt) {
            (Phase::Settled(_), _) => None,
            (Phase::NotStarted, _) => Some("interrupted".to_owned()),
            (Phase::Applied, _) => {
                Some("written but not yet read back; run `tidewatch resume`".to_owned())
            }
            (_, Some(entry)) => Some(format!(
                "interrupted at \"{}\"; run `tidewatch resume`",
                entry.step.describe()
            )),
            (_, None) => Some("interrupted; run `tidewatch resume`".to_owned()),
        })
    }

    pub fn summary(&self) -> String {
        let action = self.order.action.summary_on(&self.order.subject.target);
        match (self.undoes, self.takes_back) {
            (None, _) => action,
            (Some(_), true) => format!("undo {action}"),
            (Some(_), false) => format!("redo {action}"),
        }
    }

    pub fn writes(&self) -> impl Iterator<Item = &Step> {
        let entries = if self.is_settled() {
            &[]
        } else {
            &self.entries[..]
        };
        entries
            .iter()
            .filter(|entry| matches!(entry.progress, Progress::Todo | Progress::Sent))
            .map(|entry| &entry.step)
    }

    /// The steps that this task made happen and that still stand.
    pub fn landed(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.entries
            .iter()
            .filter(|entry| entry.progress == Progress::Landed)
            .map(|entry| &entry.step)
    }

    /// Whether anything that this task sent may be in the world.
    pub fn may_have_written(&self) -> bool {
        self.entries.iter().any(|entry| entry.progress.may_stand())
    }

    pub fn sources(&self) -> Vec<Source> {
        let mut sources = Source::of(&self.order.subject.target);
        sources.extend(self.entries.iter().map(|entry| entry.step.source()));
        sources.sort();
        sources.dedup();
        sources
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub step: Step,
    pub progress: Progress,
}

impl Entry {
    pub fn todo(step: Step) -> Self {
        Self {
            step,
            progress: Progress::Todo,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Progress {
    Todo,
    /// The step should already hold when its turn comes, through another action of the run or from
    /// before the run.
    Expected,
    /// The step's result already held, so this task must not reverse it.
    AlreadySo,
    /// An earlier run of the same decision wrote it.
    Earlier,
    /// The step was journalled and perhaps sent. Only a probe can tell.
    Sent,
    Landed,
    /// The reverse was journalled and perhaps sent.
    Reverting,
    Reverted,
    /// The step was not taken back, for the reason given.
    Left(String),
}

impl Progress {
    pub fn may_stand(&self) -> bool {
        matches!(self, Self::Sent | Self::Landed | Self::Reverting)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    NotStarted,
    Applying,
    /// Every step is written; none has been read back.
    Applied,
    /// The task is being rolled back, and will end in this status.
    RollingBack(Status),
    Settled(Status),
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Verified,
    Changed,
    #[strum(serialize = "rolled back")]
    RolledBack,
    Stuck,
    Failed,
    #[strum(serialize = "not started")]
    NotStarted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckLine {
    pub text: String,
    pub ok: bool,
}
