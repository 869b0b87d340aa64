//! `review` and `sweep`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::json;

use super::output::{StatusLine, print, print_json, warn};
use super::runs::{cancel_on_signal, conclude, read_input};
use super::{Ending, Start};
use crate::domain::action::ActionKind;
use crate::domain::item::{Item, Scope};
use crate::domain::run::Run;
use crate::domain::{UsageError, usage};
use crate::engine::{Engine, Fleet, Request};
use crate::plan::document;
use crate::report::{self, Format, checklist, preview};
use crate::review::sarif::{self, Sarif};
use crate::text::{regex, visible};

/// Asks a question and returns the answer, or `None` without a terminal. An answer that cannot be
/// read counts as empty.
fn ask(question: &str) -> Option<String> {
    std::io::stdin().is_terminal().then(|| {
        _ = write!(std::io::stderr(), "{question} ");
        std::io::stdin()
            .lines()
            .next()
            .and_then(Result::ok)
            .unwrap_or_default()
            .trim()
            .to_owned()
    })
}

fn confirms(question: &str) -> Option<bool> {
    ask(&format!("{question} [y/N]"))
        .map(|answer| ["y", "yes"].contains(&answer.to_lowercase().as_str()))
}

/// Opens the repository, and parses `pull` as a number or an address. The repository in an address
/// replaces any other that was named.
fn open_at(start: &mut Start, pull: Option<&str>) -> Result<(Arc<Engine>, Option<u64>)> {
    let read = |text: &str| {
        let found = regex!(r"^(?:#?|https?://([^/]+/[^/]+/[^/]+)/pull/)([0-9]{1,9})(?:[/?#].*)?$")
            .captures(text.trim());
        let found = found.ok_or_else(|| {
            usage!("{text} is not a pull request; give its number or its address")
        })?;
        anyhow::Ok((
            found.get(1).map(|repo| repo.as_str().to_owned()),
            found[2].parse::<u64>()?,
        ))
    };
    let (repo, number) = pull.map(read).transpose()?.unzip();
    if let Some(repo) = repo.flatten() {
        start.repos = vec![repo];
    }
    let engine = start.open_one()?;
    if let Some(llm) = engine.llm()? {
        warn(&format!(
            "Text of the pull request is sent to {}.",
            llm.destination()
        ));
    }
    Ok((engine, number))
}

pub async fn review(
    mut start: Start,
    pull: Option<String>,
    sarif: &[PathBuf],
    post: bool,
    body: Option<String>,
    closed: bool,
    format: Format,
) -> Result<Ending> {
    let mut notes = None;
    for path in sarif {
        let (name, bytes) = read_input(
            path,
            "SARIF file",
            sarif::MAX_BYTES,
            "scan only the changed files",
        )?;
        notes
            .get_or_insert_with(Sarif::default)
            .add_file(&name, &bytes)?;
    }
    let (engine, number) = open_at(&mut start, pull.as_deref())?;
    let (snapshot, ticket) = match engine.read_pull(number).await {
        Err(error) if number.is_none() && error.is::<UsageError>() => {
            match ask("Which pull request?").filter(|answer| !answer.is_empty()) {
                Some(answer) => {
                    return Box::pin(review(
                        start,
                        Some(answer),
                        sarif,
                        post,
                        body,
                        closed,
                        format,
                    ))
                    .await;
                }
                None => return Err(error),
            }
        }
        other => other?,
    };
    let state = format!("#{} is {}", ticket.number, ticket.state);
    if !ticket.is_open() && post {
        bail!("{state}, so no review is posted on it");
    } else if !ticket.is_open()
        && !closed
        && confirms(&format!("{state}. Review it anyway?")) != Some(true)
    {
        bail!("{state}; pass --closed to review it anyway");
    }
    let progress = StatusLine::new();
    let mut review = engine
        .review(&ticket, &snapshot, notes.as_ref(), &|report| {
            progress.show(report)
        })
        .await?;
    drop(progress);
    if let Some(body) = body {
        review.body = body;
    }
    let items = [crate::scan::reviews::with_action(
        &ticket,
        review.action(),
        &snapshot,
    )];
    let mut as_json = json!(document::write(&items, &[&snapshot], &Scope::all()));
    as_json["review"] = report::review::as_json(&review);
    if format != Format::Json {
        print(&visible(&report::review::as_markdown(&review)))?;
    }
    if !post {
        if format == Format::Json {
            print_json(&as_json)?;
        }
        return Ok(Ending::Done);
    }
    let request = Request::Apply {
        orders: vec![items[0].order()],
        scanned_at: Some(snapshot.now),
        scopes: Scope::all(),
    };
    let batch = Fleet(vec![engine.clone()]).prepare(request, false).await?;
    warn(&preview::as_text(&batch.runs()[0], &engine.name(), ""));
    if batch.runs()[0].writes().next().is_some()
        && confirms("Post this? To edit it first, open it in the console's Pulls pane.")
            == Some(false)
    {
        warn("Nothing was posted.");
        return Ok(Ending::Done);
    }
    let progress = StatusLine::new();
    let (runs, failures) = batch
        .execute(&cancel_on_signal()?, &|report| progress.show(report))
        .await?;
    drop(progress);
    if format != Format::Json {
        return conclude((runs, failures), format);
    }
    if let serde_json::Value::Object(fields) = checklist::as_json(&runs) {
        for (key, value) in fields {
            as_json[key] = value;
        }
    }
    print_json(&as_json)?;
    Ending::done_if(runs.iter().all(Run::is_verified)).or_failures(failures)
}

pub async fn sweep(
    mut start: Start,
    pull: &str,
    folder: Option<&str>,
    format: Format,
) -> Result<Ending> {
    let (engine, number) = open_at(&mut start, Some(pull))?;
    let progress = StatusLine::new();
    let number = number.expect("one was given");
    let folder = folder.map(|folder| folder.trim_end_matches('/'));
    let snapshot = engine
        .sweep(number, folder, &|report| progress.show(report))
        .await?;
    drop(progress);
    for warning in &snapshot.warnings {
        warn(warning);
    }
    let ticket = &snapshot.tickets[&number];
    let items = crate::conventions::planning::findings::items(ticket, folder, &snapshot);
    let excluded = crate::conventions::planning::feedback(ticket, folder, &snapshot).1;
    if format == Format::Json {
        let mut plan = json!(document::write(&items, &[&snapshot], &Scope::all()));
        plan["excluded"] = json!(excluded);
        return print_json(&plan).map(|()| Ending::Done);
    }
    let row = |item: &Item| {
        let facts = item.details.planning();
        [
            facts
                .map(|facts| facts.comment_id.clone())
                .unwrap_or_default(),
            item.subject.target.name(),
            facts
                .and_then(|facts| facts.class)
                .map_or("-".to_owned(), |class| class.to_string()),
            item.summary(),
            item.reason.clone(),
        ]
    };
    let left_out = excluded
        .iter()
        .map(|it| [&it.comment_id, "", "-", "excluded", it.reason].map(str::to_owned));
    print(&report::listing(
        format,
        ["Comment", "On", "Class", "Recommendation", "Why"],
        items.iter().map(row).chain(left_out),
        || json!(null),
    ))?;
    for item in items
        .iter()
        .filter(|item| item.action.kind() == ActionKind::Amend)
    {
        print(
            &visible(&item.evidence[1].text)
                .lines()
                .fold("\n".to_owned(), |text, line| format!("{text}    {line}\n")),
        )?;
    }
    print(&format!(
        "\nNothing was written. `tidewatch sweep {number} --format json` writes this as a plan for \
         `tidewatch apply`.\n"
    ))
    .map(|()| Ending::Done)
}
