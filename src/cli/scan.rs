//! `sync`, `scan` and `report`.

use anyhow::Result;
use rayon::prelude::*;
use serde_json::json;

use super::output::{StatusLine, print, print_json, warn};
use super::{Ending, Start};
use crate::domain::item::{Item, Kind, Scope};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;
use crate::domain::usage;
use crate::engine::{Engine, Fleet, FreshScan, Front};
use crate::github;
use crate::report::threads::Closing;
use crate::report::{self, Format};
use crate::scan::{Scan, for_reading};
use crate::text::count;
use crate::tui::RowFilter;

pub async fn fresh_scan(engine: &Engine, scan: Scan, scopes: &[Scope]) -> Result<FreshScan> {
    let progress = StatusLine::new();
    let front = Front {
        report: &|report| progress.show(report),
        warn: &|text| progress.warn(text),
    };
    engine.fresh_scan(scan, scopes, front).await
}

pub async fn fill_empty_queues(fleet: &Fleet, scopes: &[Scope]) {
    let progress = StatusLine::new();
    let report = |update| progress.show(update);
    fleet.fill_empty_queues(scopes, &report).await;
}

/// Scans each repository. If there are several, one that cannot be scanned at all gets a row that
/// says so, and the others are still scanned.
pub async fn scan_fleet(fleet: &Fleet, scan: Scan, scopes: &[Scope]) -> Result<Vec<FreshScan>> {
    fill_empty_queues(fleet, scopes).await;
    let mut all = Vec::new();
    for engine in &fleet.0 {
        let mut scanned = match fresh_scan(engine, scan, scopes).await {
            Err(error) if fleet.is_many() => {
                let unread = scopes
                    .iter()
                    .map(|scope| (*scope, github::explain(&error)))
                    .collect();
                let snapshot = Snapshot {
                    now: engine.now(),
                    repo: engine.name().into(),
                    unread,
                    warnings: vec![github::explain(&error)],
                    ..Snapshot::default()
                };
                FreshScan {
                    items: crate::scan::scan(&snapshot, scopes),
                    snapshot,
                    failure: Some(error),
                }
            }
            other => other?,
        };
        scanned.failure = scanned.failure.map(|error| {
            if fleet.is_many() {
                error.context(engine.name())
            } else {
                error
            }
        });
        all.push(scanned);
    }
    Ok(all)
}

pub async fn scan(
    start: &Start,
    scope_names: &[String],
    pull: Option<u64>,
    filter: Option<&str>,
    all: bool,
    format: Format,
) -> Result<Ending> {
    let scopes = Scope::parse_all(scope_names)?;
    let filter = filter.map(RowFilter::parse).transpose()?;
    let fleet = start.open()?;
    if start.options.is_told_to_read {
        fleet.0[0].required_llm()?;
    }
    let all = all || filter.is_some();
    let scan = match format {
        Format::Json => crate::scan::scan,
        Format::Table | Format::Markdown => for_reading,
    };
    let mut scans = scan_fleet(&fleet, scan, &scopes).await?;
    if filter.is_some() || start.options.is_told_to_read {
        for (engine, scanned) in fleet.0.iter().zip(&mut scans) {
            let rows = RowFilter::rows(filter.as_ref(), engine, scanned)?;
            let is_chosen = |item: &Item| rows.contains(&item.row_key());
            if start.options.is_told_to_read {
                read(engine, scanned, is_chosen).await?;
                engine.add_readings(scanned, scan, &scopes)?;
            }
            scanned
                .items
                .retain(|item| filter.is_none() || item.kind == Kind::Unread || is_chosen(item));
        }
    }
    if let Some(number) = pull {
        for scanned in scans.iter_mut().filter(|it| it.failure.is_none()) {
            open_pull(&scanned.snapshot, number)?;
            scanned.items.retain(|item| {
                item.subject
                    .target
                    .number()
                    .is_none_or(|other| other == number)
            });
        }
    }
    let failures: Vec<_> = scans
        .iter_mut()
        .filter_map(|scanned| scanned.failure.take())
        .collect();
    if failures.len() < scans.len()
        || scans
            .iter()
            .flat_map(|scanned| &scanned.items)
            .any(|item| item.kind != Kind::Unread)
    {
        print_scans(&mut scans, &scopes, all, format)?;
    }
    let lacks_github = |FreshScan { snapshot, .. }: &FreshScan| {
        snapshot.has_github
            && snapshot
                .unread
                .keys()
                .any(|scope| scope.needs_github(snapshot.backend()))
    };
    let ending = Ending::done_if(!scans.iter().any(lacks_github));
    // The process is about to end, which frees this memory faster than dropping it would.
    std::mem::forget((scans, fleet));
    ending.or_failures(failures)
}

/// Has a model read the chosen items. If the model fails, that is only a warning, and the rules'
/// answers stand.
async fn read(
    engine: &Engine,
    scanned: &mut FreshScan,
    is_chosen: impl Fn(&Item) -> bool,
) -> Result<()> {
    let items = scanned
        .items
        .iter()
        .filter(|it| is_chosen(it))
        .cloned()
        .collect();
    let progress = StatusLine::new();
    let snapshot = std::sync::Arc::new(scanned.snapshot.clone());
    let outcome = engine
        .read_all(items, &snapshot, &|update| progress.show(update))
        .await?;
    if let Some(cost) = &outcome.cost {
        progress.warn(&format!("Read {}: {cost}", count(outcome.read, "row")));
    }
    if let Some(failure) = outcome.failure() {
        progress.warn(&format!("warning: {failure}"));
        scanned.snapshot.warnings.push(failure);
    }
    Ok(())
}

pub fn print_scans(
    scans: &mut [FreshScan],
    scopes: &[Scope],
    all: bool,
    format: Format,
) -> Result<()> {
    if format == Format::Json {
        let items = take_items(scans);
        // The bases are worked out in parallel here, because printing would do it one by one.
        items.par_iter().for_each(|item| _ = item.basis.as_str());
        let printed = print_json(&crate::plan::document::write(
            &items,
            &Vec::from_iter(scans.iter().map(|scanned| &scanned.snapshot)),
            scopes,
        ));
        std::mem::forget(items);
        return printed;
    }
    let heading = |snapshot: &Snapshot| {
        if scans.len() > 1 {
            format!("# {}\n\n", snapshot.repo)
        } else {
            String::new()
        }
    };
    let texts = scans.iter().map(|scanned| {
        let snapshot = &scanned.snapshot;
        heading(snapshot) + &report::items::render(format, &scanned.items, snapshot, scopes, all)
    });
    print(&texts.collect::<Vec<_>>().join("\n"))
}

pub fn take_items(scans: &mut [FreshScan]) -> Vec<Item> {
    let each = scans
        .iter_mut()
        .map(|scanned| std::mem::take(&mut scanned.items));
    each.reduce(|mut all, more| {
        all.extend(more);
        all
    })
    .unwrap_or_default()
}

fn open_pull(snapshot: &Snapshot, number: u64) -> Result<&Ticket> {
    snapshot
        .open_pulls()
        .find(|pull| pull.number == number)
        .ok_or_else(|| usage!("{} has no open pull request #{number}", snapshot.repo))
}

pub async fn report(engine: &Engine, pull: Option<u64>, format: Format) -> Result<Ending> {
    let FreshScan {
        snapshot,
        items,
        failure,
    } = fresh_scan(engine, for_reading, &[Scope::Threads]).await?;
    failure.map_or(Ok(()), Err)?;
    let pulls = match pull {
        Some(number) => vec![open_pull(&snapshot, number)?],
        None => snapshot
            .open_pulls()
            .filter(|pull| !pull.threads().is_empty())
            .collect(),
    };
    let runs = engine.runs()?;
    let reports: Vec<Closing> = pulls
        .into_iter()
        .map(|pull| Closing::of(pull, &items, &runs))
        .collect();
    match format {
        Format::Json => {
            print_json(&json!({ "version": 1, "repo": engine.name(), "pulls": reports }))?
        }
        _ if reports.is_empty() => print("No open pull request has review threads.\n")?,
        _ => print(
            &reports
                .iter()
                .map(|report| report.render(format))
                .collect::<Vec<_>>()
                .join("\n"),
        )?,
    }
    Ok(Ending::done_if(snapshot.unread.is_empty()))
}

pub async fn sync(engine: &Engine, format: Format) -> Result<Ending> {
    engine.require_github()?;
    let progress = StatusLine::new();
    let scopes = Scope::all();
    engine
        .sync(&scopes, &|report| progress.show(report))
        .await?;
    drop(progress);
    engine.learn()?;
    let snapshot = engine.snapshot(&[Scope::Issues, Scope::Threads])?;
    engine.keep_first_screen(&snapshot, &for_reading(&snapshot, &[Scope::Issues]))?;
    let issues = snapshot.open_issues().count();
    let pulls = snapshot.open_pulls().count();
    let threads = snapshot
        .open_pulls()
        .flat_map(Ticket::threads)
        .filter(|thread| !thread.resolved)
        .count();
    print(&match format {
        Format::Json => report::json(
            &json!({ "version": 1, "repo": engine.name(), "issues": issues, "pulls": pulls,
                "threads": threads }),
        ),
        _ => format!(
            "{}: {}, {}, {}\n",
            engine.name(),
            count(issues, "open issue"),
            count(pulls, "open pull request"),
            count(threads, "unresolved thread")
        ),
    })?;
    for warning in &snapshot.warnings {
        warn(&format!("warning: {warning}"));
    }
    for (scope, why) in &snapshot.unread {
        warn(&format!("warning: The {scope} scope is incomplete: {why}"));
    }
    Ok(Ending::done_if(snapshot.unread.is_empty()))
}
