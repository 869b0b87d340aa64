//! `sync`, `scan` and `report`.

use anyhow::Result;
use serde_json::json;

use super::output::{Progress, print, print_json, warn};
use super::{Ending, Start};
use crate::engine::{Engine, Fleet};
use crate::github;
use crate::model::{Item, Kind, Scope, Snapshot, Ticket, usage};
use crate::report::threads::Closing;
use crate::report::{self, Format};
use crate::text::{count, span};

pub struct Scanned {
    pub snapshot: Snapshot,
    pub items: Vec<Item>,
    /// Why GitHub's part is missing or old.
    pub failure: Option<anyhow::Error>,
}

pub async fn fresh_scan(engine: &Engine, scopes: &[Scope]) -> Result<Scanned> {
    let progress = Progress::new();
    let synced = engine.sync(scopes, &|report| progress.show(report)).await;
    let cost = engine
        .consult(scopes, &|report| progress.show(report))
        .await?;
    drop(progress);
    cost.iter().for_each(|cost| warn(cost));
    if scopes.contains(&Scope::Issues) {
        engine.learn()?;
    }
    let mut snapshot = engine.snapshot(scopes)?;
    let (mut failure, backend) = (synced.err(), snapshot.backend());
    if let Some(error) =
        failure.take_if(|_| scopes.iter().all(|scope| !scope.needs_github(backend)))
    {
        snapshot.warnings.push(format!(
            "GitHub was not consulted, so what only it knows, such as a squash merge or the base of an open pull request, may be missed: {error:#}"
        ));
    }
    if let Some(at) = snapshot
        .synced_at
        .filter(|_| failure.is_some() || engine.is_offline())
    {
        let age = span(jiff::Timestamp::now().as_second() - at.as_second());
        snapshot.warnings.push(format!(
            "GitHub was not read; this is the cache, last synced {age} ago."
        ));
    }
    if let Some(error) = &failure {
        for scope in scopes.iter().filter(|scope| scope.needs_github(backend)) {
            snapshot.unread.insert(*scope, github::explain(error));
        }
    }
    snapshot
        .warnings
        .iter()
        .for_each(|warning| warn(&format!("warning: {warning}")));
    let unread: Vec<_> = snapshot
        .unread
        .iter()
        .map(|(scope, why)| format!("The {scope} scope is incomplete: {why}"))
        .collect();
    unread
        .iter()
        .filter(|_| failure.is_none())
        .for_each(|warning| warn(&format!("warning: {warning}")));
    snapshot.warnings.extend(unread);
    Ok(Scanned {
        items: engine.decided_items(&snapshot, scopes)?,
        snapshot,
        failure,
    })
}

/// Of several repositories, one that cannot be scanned at all is a row that says so.
pub async fn scan_fleet(fleet: &Fleet, scopes: &[Scope]) -> Result<Vec<Scanned>> {
    let mut all = Vec::new();
    for engine in &fleet.0 {
        let mut scanned = match fresh_scan(engine, scopes).await {
            Err(error) if fleet.is_many() => {
                let unread = scopes
                    .iter()
                    .map(|scope| (*scope, github::explain(&error)))
                    .collect();
                let snapshot = Snapshot {
                    now: engine.now(),
                    repo: engine.name.clone(),
                    unread,
                    warnings: vec![github::explain(&error)],
                    ..Snapshot::default()
                };
                Scanned {
                    items: crate::scan::scan(&snapshot, scopes),
                    snapshot,
                    failure: Some(error),
                }
            }
            other => other?,
        };
        scanned.failure = scanned.failure.map(|error| {
            if fleet.is_many() {
                error.context(engine.name.clone())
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
    all: bool,
    format: Format,
) -> Result<Ending> {
    let scopes = Scope::parse_all(scope_names)?;
    let fleet = start.open()?;
    let mut scans = scan_fleet(&fleet, &scopes).await?;
    for (
        number,
        Scanned {
            snapshot, items, ..
        },
    ) in pull
        .into_iter()
        .cycle()
        .zip(scans.iter_mut().filter(|scanned| scanned.failure.is_none()))
    {
        open_pull(snapshot, number)?;
        items.retain(|item| {
            item.subject
                .target
                .number()
                .is_none_or(|other| other == number)
        });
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
    let lacks_github = |Scanned { snapshot, .. }: &Scanned| {
        snapshot.has_github
            && snapshot
                .unread
                .keys()
                .any(|scope| scope.needs_github(snapshot.backend()))
    };
    let ending = Ending::done_if(!scans.iter().any(lacks_github));
    // The process is about to end, which frees them faster.
    std::mem::forget((scans, fleet));
    ending.unless(failures)
}

pub fn print_scans(
    scans: &mut [Scanned],
    scopes: &[Scope],
    all: bool,
    format: Format,
) -> Result<()> {
    if format == Format::Json {
        let items = take_items(scans);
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
    let texts = scans.iter().map(
        |Scanned {
             snapshot, items, ..
         }| {
            heading(snapshot) + &report::items::render(format, items, snapshot, scopes, all)
        },
    );
    print(&texts.collect::<Vec<_>>().join("\n"))
}

pub fn take_items(scans: &mut [Scanned]) -> Vec<Item> {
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
    let Scanned {
        snapshot,
        items,
        failure,
    } = fresh_scan(engine, &[Scope::Threads]).await?;
    failure.map_or(Ok(()), Err)?;
    let pulls = match pull {
        Some(number) => vec![open_pull(&snapshot, number)?],
        None => snapshot
            .open_pulls()
            .filter(|pull| !pull.threads().is_empty())
            .collect(),
    };
    let runs = engine.store.runs()?;
    let reports: Vec<Closing> = pulls
        .into_iter()
        .map(|pull| Closing::of(pull, &items, &runs))
        .collect();
    match format {
        Format::Json => {
            print_json(&json!({ "version": 1, "repo": engine.name, "pulls": reports }))?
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
    let (progress, scopes) = (Progress::new(), Scope::all());
    engine
        .sync(&scopes, &|report| progress.show(report))
        .await?;
    drop(progress);
    engine.learn()?;
    let snapshot = engine.snapshot(&[Scope::Issues, Scope::Threads])?;
    engine.keep_first_screen(&snapshot, &crate::scan::scan(&snapshot, &[Scope::Issues]))?;
    let (issues, pulls) = (
        snapshot.open_issues().count(),
        snapshot.open_pulls().count(),
    );
    let threads = snapshot
        .open_pulls()
        .flat_map(Ticket::threads)
        .filter(|thread| !thread.resolved)
        .count();
    print(&match format {
        Format::Json => report::json(
            &json!({ "version": 1, "repo": engine.name, "issues": issues, "pulls": pulls, "threads": threads }),
        ),
        _ => format!(
            "{}: {}, {}, {}\n",
            engine.name,
            count(issues, "open issue"),
            count(pulls, "open pull request"),
            count(threads, "unresolved thread")
        ),
    })?;
    snapshot
        .unread
        .iter()
        .for_each(|(scope, why)| warn(&format!("warning: The {scope} scope is incomplete: {why}")));
    Ok(Ending::done_if(snapshot.unread.is_empty()))
}
