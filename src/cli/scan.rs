//! `sync` and `scan`.

use anyhow::Result;
use serde_json::json;

use super::output::{Progress, print, warn};
use super::{Ending, open};
use crate::engine::{Engine, Options};
use crate::github;
use crate::model::*;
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
    drop(progress);
    if scopes.contains(&Scope::Issues) {
        engine.learn()?;
    }
    let mut snapshot = engine.snapshot(scopes)?;
    let (mut failure, backend) = (synced.err(), snapshot.backend());
    if let Some(error) = failure.take_if(|_| scopes.iter().all(|scope| !scope.needs_github(backend))) {
        snapshot.warnings.push(format!(
            "GitHub was not consulted, so what only it knows, such as a squash merge or the base of an open pull request, may be missed: {error:#}"
        ));
    }
    if let Some(at) = snapshot.synced_at.filter(|_| failure.is_some() || engine.is_offline()) {
        let age = span(jiff::Timestamp::now().as_second() - at.as_second());
        snapshot.warnings.push(format!("GitHub was not read; this is the cache, last synced {age} ago."));
    }
    if let Some(error) = &failure {
        for scope in scopes.iter().filter(|scope| scope.needs_github(backend)) {
            snapshot.unread.insert(*scope, github::explain(error));
        }
    }
    snapshot.warnings.iter().for_each(|warning| warn(&format!("warning: {warning}")));
    let unread: Vec<_> =
        snapshot.unread.iter().map(|(scope, why)| format!("The {scope} scope is incomplete: {why}")).collect();
    unread.iter().filter(|_| failure.is_none()).for_each(|warning| warn(&format!("warning: {warning}")));
    snapshot.warnings.extend(unread);
    Ok(Scanned { items: engine.decided_items(&snapshot, scopes)?, snapshot, failure })
}

pub async fn scan(options: Options, scope_names: &[String], all: bool, format: Format) -> Result<Ending> {
    let scopes = Scope::parse_all(scope_names)?;
    let engine = open(options)?;
    let Scanned { snapshot, items, failure } = fresh_scan(&engine, &scopes).await?;
    if failure.is_none() || items.iter().any(|item| item.kind != Kind::Unread) {
        print(&report::items::render(format, &items, &snapshot, &scopes, all))?;
    }
    let lacks_github =
        engine.has_github() && snapshot.unread.keys().any(|scope| scope.needs_github(snapshot.backend()));
    failure.map_or(Ok(Ending::done_if(!lacks_github)), Err)
}

pub async fn sync(options: Options, format: Format) -> Result<Ending> {
    let engine = open(options)?;
    engine.require_github()?;
    let (progress, scopes) = (Progress::new(), Scope::all());
    engine.sync(&scopes, &|report| progress.show(report)).await?;
    drop(progress);
    let snapshot = engine.snapshot(&[Scope::Issues, Scope::Threads])?;
    let (issues, pulls) = (snapshot.open_issues().count(), snapshot.open_pulls().count());
    let threads = snapshot.open_pulls().flat_map(Ticket::threads).filter(|thread| !thread.resolved).count();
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
    snapshot.unread.iter().for_each(|(scope, why)| warn(&format!("warning: The {scope} scope is incomplete: {why}")));
    Ok(Ending::done_if(snapshot.unread.is_empty()))
}
