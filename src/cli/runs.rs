//! The commands that execute or check a run.

use std::io::Read;
use std::path::Path;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::output::{Progress, print, warn};
use super::scan::{Scanned, fresh_scan};
use super::{Ending, open};
use crate::engine::{Engine, Options, Outcome, Request};
use crate::model::*;
use crate::plan::document::{MAX_BYTES, Plan};
use crate::report::{Format, checklist, preview};
use crate::signals::Signals;

fn read_plan(path: &Path) -> Result<Plan> {
    let from_stdin = path == Path::new("-");
    let name = if from_stdin { "standard input".to_owned() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let source: std::io::Result<Box<dyn Read>> = if from_stdin {
        Ok(Box::new(std::io::stdin()))
    } else {
        std::fs::File::open(path).map(|file| Box::new(file) as _)
    };
    source
        .and_then(|source| source.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| usage!("cannot read the plan {name}: {error}"))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(usage!(
            "{name} is over {} MiB, the limit for a plan; leave out the items that are not approved",
            MAX_BYTES >> 20
        ));
    }
    Plan::read(&name, &bytes)
}

pub async fn apply(
    options: Options,
    path: Option<&Path>,
    approve: &[String],
    scope_names: &[String],
    dry_run: bool,
    format: Format,
) -> Result<Ending> {
    let scopes = Scope::parse_all(scope_names)?;
    let given = path.map(read_plan).transpose()?;
    let engine =
        open(Options { fallback_repo: given.as_ref().and_then(|plan| plan.repos.first().cloned()), ..options })?;
    let plan = match given {
        Some(plan) => plan,
        None => {
            let Scanned { snapshot, mut items, failure } = fresh_scan(&engine, &scopes).await?;
            failure.map_or(Ok(()), Err)?;
            // Naming items means those alone, whatever else was approved in the console.
            if !approve.is_empty() && !approve.iter().any(|id| id == "all") {
                items.iter_mut().for_each(|item| item.decision = Decision::Pending);
            }
            Plan::of(&items, &snapshot, &scopes)
        }
    };
    if let Some(other) = plan.repos.iter().find(|repo| !repo.eq_ignore_ascii_case(&engine.name)) {
        return Err(usage!(
            "the plan is for {other}, but this is {}; run it in that checkout, or pass -R {other}",
            engine.name
        ));
    }
    let orders = plan.orders(approve)?;
    if orders.iter().all(|order| order.action.is_keep()) {
        warn(
            "Nothing is approved, so nothing was written. Approve with --approve all, --approve ID, or in the console.",
        );
    }
    carry_out(&engine, Request::Apply { orders, scanned_at: plan.scanned_at, scopes: plan.scopes }, dry_run, format)
        .await
}

pub async fn undo(
    options: Options,
    run: Option<RunId>,
    items: Vec<String>,
    dry_run: bool,
    format: Format,
) -> Result<Ending> {
    carry_out(&open(options)?, Request::Undo { run, items }, dry_run, format).await
}

async fn carry_out(engine: &Engine, request: Request, dry_run: bool, format: Format) -> Result<Ending> {
    if dry_run {
        let run = engine.prepare(request).await?.run;
        print(&preview::render(format, &run, &engine.name))?;
        return Ok(Ending::done_if(!run.tasks.iter().any(Task::is_settled)));
    }
    conclude(vec![execute(engine, request, &cancel_on_signal()?).await?], format)
}

pub async fn resume(options: Options, give_up: bool, format: Format) -> Result<Ending> {
    let (engine, cancel) = (Engine::open(options)?, cancel_on_signal()?);
    let mut outcomes: Vec<Outcome> = Vec::new();
    for run in engine.store.unsettled_runs()? {
        if !cancel.is_cancelled() && outcomes.iter().all(|outcome| outcome.halted.is_none()) {
            outcomes.push(execute(&engine, Request::Resume { run: run.id, give_up }, &cancel).await?);
        }
    }
    if outcomes.is_empty() {
        warn("No run is interrupted or stuck.");
    }
    conclude(outcomes, format)
}

pub async fn verify(options: Options, run: Option<RunId>, format: Format) -> Result<Ending> {
    conclude(vec![Outcome { run: open(options)?.verify(run).await?, halted: None }], format)
}

async fn execute(engine: &Engine, request: Request, cancel: &CancellationToken) -> Result<Outcome> {
    let (prepared, progress) = (engine.prepare_locked(request).await?, Progress::new());
    engine.execute(prepared, cancel, &|report| progress.show(report)).await
}

fn conclude(outcomes: Vec<Outcome>, format: Format) -> Result<Ending> {
    let (mut runs, halts): (Vec<Run>, Vec<_>) =
        outcomes.into_iter().map(|outcome| (outcome.run, outcome.halted)).unzip();
    runs.retain(|run| !run.tasks.is_empty());
    print(&checklist::render(format, &runs))?;
    if !runs.iter().all(Run::is_settled) {
        warn("Some actions are not settled; `tidewatch resume` goes on with them.");
    }
    halts.into_iter().flatten().next().map_or(Ok(Ending::done_if(runs.iter().all(Run::is_verified))), Err)
}

/// The first signal lets the current action end. The second leaves at once, which the journal makes safe.
fn cancel_on_signal() -> Result<CancellationToken> {
    let (cancel, mut signals) = (CancellationToken::new(), Signals::listen()?);
    let trigger = cancel.clone();
    tokio::spawn(async move {
        signals.next().await;
        trigger.cancel();
        warn("Stopping after the current action. Ctrl-C again leaves at once.");
        signals.insistence().await;
        std::process::exit(1);
    });
    Ok(cancel)
}
