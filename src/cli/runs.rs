//! The commands that execute or check a run.

use std::io::Read;
use std::path::Path;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::output::{StatusLine, print, warn};
use super::scan::{scan_fleet, take_items};
use super::{Ending, Start};
use crate::domain::item::{Decision, Item, Scope};
use crate::domain::run::{Run, RunId, Task};
use crate::domain::usage;
use crate::engine::{Fleet, Request};
use crate::plan::document::{MAX_BYTES, Plan};
use crate::report::{Format, checklist, preview};
use crate::signals::Signals;

const MAX_JOURNAL_BYTES: u64 = 16 << 20;

/// Reads a file that the user named, or standard input for `-`. Returns its name for messages, and
/// its bytes. `way_out` is the advice given if it is over `limit`.
pub fn read_input(path: &Path, what: &str, limit: u64, way_out: &str) -> Result<(String, Vec<u8>)> {
    let from_stdin = path == Path::new("-");
    let name = if from_stdin {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    };
    let too_large = || {
        usage!(
            "{name} is over {} MiB, the limit for a {what}; {way_out}",
            limit >> 20
        )
    };
    let size = if from_stdin {
        0
    } else {
        path.metadata().map_or(0, |file| file.len())
    };
    if size > limit {
        return Err(too_large());
    }
    let source: std::io::Result<Box<dyn Read>> = if from_stdin {
        Ok(Box::new(std::io::stdin()))
    } else {
        std::fs::File::open(path).map(|file| Box::new(file) as _)
    };
    // A pipe has no size to check beforehand.
    let mut bytes = Vec::with_capacity(size as usize + 1);
    source
        .and_then(|source| source.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| usage!("cannot read the {what} {name}: {error}"))?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    Ok((name, bytes))
}

fn read_plan(path: &Path) -> Result<Plan> {
    let (name, bytes) = read_input(
        path,
        "plan",
        MAX_BYTES,
        "leave out the items that are not approved",
    )?;
    Plan::read(&name, &bytes)
}

pub fn import(start: &Start, journal: &Path) -> Result<RunId> {
    let (name, bytes) = read_input(
        journal,
        "journal",
        MAX_JOURNAL_BYTES,
        "name the journal.json of a run's folder",
    )?;
    start.open_one()?.import_journal(&name, &bytes)
}

pub async fn apply(
    mut start: Start,
    path: Option<&Path>,
    approve: &[String],
    scope_names: &[String],
    dry_run: bool,
    format: Format,
) -> Result<Ending> {
    let scopes = Scope::parse_all(scope_names)?;
    let given = path.map(read_plan).transpose()?;
    match given.as_ref().map(|plan| &plan.repos[..]) {
        Some([only]) => start.options.fallback_repo = Some(only.clone()),
        Some(several) if start.repos.is_empty() => start.repos = several.to_vec(),
        _ => {}
    }
    let fleet = start.open()?;
    let mut failures = Vec::new();
    let plan = match given {
        Some(plan) => plan,
        None => {
            let mut scans = scan_fleet(&fleet, crate::scan::scan, &scopes).await?;
            failures.extend(
                scans
                    .extract_if(.., |scanned| scanned.failure.is_some())
                    .filter_map(|scanned| scanned.failure),
            );
            if scans.is_empty() {
                return Ending::Incomplete.or_failures(failures);
            }
            let mut items = take_items(&mut scans);
            let is_left = |it: &&Item| it.details.left_for_console && !approve.contains(&it.id);
            for item in items.iter().filter(is_left) {
                warn(&format!(
                    "The merge of {} is left for the console, where it was approved; `w` there \
                     previews it.",
                    item.subject.target.name()
                ));
            }
            // If items are named, only they are applied, whatever else was approved in the console.
            if !approve.is_empty() && !approve.iter().any(|id| id == "all") {
                for item in &mut items {
                    item.decision = Decision::Pending;
                }
            }
            Plan::of(
                &items,
                &Vec::from_iter(scans.iter().map(|scanned| &scanned.snapshot)),
                &scopes,
            )
        }
    };
    if let Some(other) = plan
        .repos
        .iter()
        .find(|repo| fleet.0.iter().all(|engine| !engine.is_called(repo)))
    {
        let names: Vec<String> = fleet.0.iter().map(|engine| engine.name()).collect();
        return Err(usage!(
            "the plan is for {other}, but this is {}; run it in that checkout, or pass -R {other}",
            names.join(" and ")
        ));
    }
    let orders = plan.orders(approve)?;
    if orders.iter().all(|order| order.action.is_keep()) {
        warn(
            "Nothing is approved, so nothing was written. Approve with --approve all, --approve \
             ID, or in the console.",
        );
    }
    carry_out(
        &fleet,
        Request::Apply {
            orders,
            scanned_at: plan.scanned_at,
            scopes: plan.scopes,
        },
        dry_run,
        format,
    )
    .await?
    .or_failures(failures)
}

pub async fn carry_out(
    fleet: &Fleet,
    request: Request,
    dry_run: bool,
    format: Format,
) -> Result<Ending> {
    if dry_run {
        let batch = fleet.prepare(request, false).await?;
        let runs = batch.runs();
        print(&preview::render(format, &runs, &fleet.0[0].name()))?;
        return Ending::done_if(!runs.iter().flat_map(|run| &run.tasks).any(Task::is_settled))
            .or_failures(batch.failures);
    }
    conclude(execute(fleet, request, &cancel_on_signal()?).await?, format)
}

pub async fn resume(start: &Start, give_up: bool, format: Format) -> Result<Ending> {
    let fleet = Fleet::open(&start.options, &start.repos)?;
    let cancel = cancel_on_signal()?;
    let mut runs = Vec::new();
    let mut failures = Vec::new();
    for engine in &fleet.0 {
        let failed_before = failures.len();
        for run in engine.unsettled_runs()? {
            if !cancel.is_cancelled() && failures.len() == failed_before {
                let (done, halted) = execute(
                    &fleet.only(&engine.name())?,
                    Request::Resume {
                        run: run.id,
                        give_up,
                    },
                    &cancel,
                )
                .await
                .unwrap_or_else(|error| (Vec::new(), vec![error]));
                runs.extend(done);
                failures.extend(halted);
            }
        }
    }
    match (runs.is_empty(), failures.is_empty()) {
        (true, true) => warn("No run is interrupted or stuck."),
        (true, false) => return Ending::Incomplete.or_failures(failures),
        _ => {}
    }
    conclude((runs, failures), format)
}

pub async fn verify(start: &Start, run: Option<RunId>, format: Format) -> Result<Ending> {
    let fleet = if run.is_some() {
        Fleet(vec![start.open_one()?])
    } else {
        start.open()?
    };
    let last = fleet.last_batch(|runs| runs.first())?;
    let mut runs = Vec::new();
    if run.is_some() || last.is_empty() {
        runs.push(fleet.0[0].verify(run).await?);
    } else {
        for (engine, id) in last {
            runs.push(engine.verify(Some(id)).await?);
        }
    }
    conclude((runs, Vec::new()), format)
}

pub async fn execute(
    fleet: &Fleet,
    request: Request,
    cancel: &CancellationToken,
) -> Result<(Vec<Run>, Vec<anyhow::Error>)> {
    let batch = fleet.prepare(request, true).await?;
    let progress = StatusLine::new();
    batch.execute(cancel, &|report| progress.show(report)).await
}

pub fn conclude(
    (mut runs, failures): (Vec<Run>, Vec<anyhow::Error>),
    format: Format,
) -> Result<Ending> {
    runs.retain(|run| !run.tasks.is_empty());
    print(&checklist::render(format, &runs))?;
    if !runs.iter().all(Run::is_settled) {
        warn("Some actions are not settled; `tidewatch resume` goes on with them.");
    }
    Ending::done_if(runs.iter().all(Run::is_verified)).or_failures(failures)
}

/// Returns a token that the first signal cancels, which lets the current action finish. A second
/// signal exits at once, which is safe because of the journal.
pub fn cancel_on_signal() -> Result<CancellationToken> {
    let cancel = CancellationToken::new();
    let mut signals = Signals::listen()?;
    let trigger = cancel.clone();
    tokio::spawn(async move {
        signals.next().await;
        trigger.cancel();
        warn("Stopping after the current action. Ctrl-C again leaves at once.");
        signals.next_from_a_person().await;
        std::process::exit(1);
    });
    Ok(cancel)
}
