//! `search`: full-text search of issues and pull requests.

use anyhow::Result;
use serde_json::{Value, json};

use super::output::{StatusLine, print, warn_of_failure};
use super::{Ending, Start};
use crate::domain::item::Scope;
use crate::domain::ticket::Ticket;
use crate::domain::usage;
use crate::report::{Format, listing};
use crate::text::fit;
use std::sync::Arc;

const INCLUDE_CLOSED: &str = "is:closed";
const LONGEST_LINE: usize = 300;

/// Splits the arguments into lower-case words. Words inside double quotes stay together as one
/// phrase.
fn phrases_of(words: &[String]) -> Vec<String> {
    let line = words.join(" ").to_lowercase();
    let mut phrases = Vec::new();
    for (at, part) in line.split('"').enumerate() {
        match at % 2 {
            0 => phrases.extend(part.split_whitespace().map(str::to_owned)),
            _ => phrases.push(part.to_owned()),
        }
    }
    phrases.retain(|it| it.contains(char::is_alphanumeric));
    phrases
}

pub struct SearchResults {
    /// Each result's repository, its ticket, and the line that matches best.
    found: Vec<(String, Arc<Ticket>, String)>,
    with_closed: bool,
    has_many_repos: bool,
    is_complete: bool,
}

impl SearchResults {
    pub fn json(&self) -> Value {
        let entry = |(repo, it, line): &(String, Arc<Ticket>, String)| {
            json!({ "number": it.number,
            "title": it.title, "line": line, "repo": repo, "open": it.is_open() })
        };
        self.found.iter().map(entry).collect()
    }
}

pub async fn find(start: &Start, words: &[String], limit: usize) -> Result<SearchResults> {
    let mut phrases = phrases_of(words);
    let with_closed = phrases.extract_if(.., |it| it == INCLUDE_CLOSED).count() > 0;
    if phrases.is_empty() {
        return Err(usage!(
            "there is no word to look for; try `tidewatch search timeout`"
        ));
    }
    let fleet = start.open()?;
    let mut found = Vec::new();
    let mut is_complete = true;
    for engine in &fleet.0 {
        if !engine.has_github() {
            engine.require_github()?;
        }
        if !engine.is_offline() {
            let progress = StatusLine::new();
            match engine
                .sync(&[Scope::Issues, Scope::Threads], &|it| progress.show(it))
                .await
            {
                Ok(_) => {}
                Err(error) if fleet.is_many() || !engine.was_never_synced() => {
                    warn_of_failure(engine, &error);
                    is_complete = false;
                }
                Err(error) => return Err(error),
            }
        } else if engine.was_never_synced() {
            return Err(usage!(
                "{} has not been synced yet; run this without --offline",
                engine.name()
            ));
        }
        for (rank, number) in engine
            .search(&phrases, with_closed)?
            .into_iter()
            .take(limit)
            .enumerate()
        {
            found.extend(
                engine
                    .cached_ticket(number)?
                    .map(|ticket| (rank, engine.name(), ticket)),
            );
        }
    }
    found.sort_by_key(|(rank, ..)| *rank);
    let with_line = |(_, repo, ticket): (usize, String, Arc<Ticket>)| {
        let line = fit(ticket.line_with(&phrases).unwrap_or_default(), LONGEST_LINE);
        (repo, ticket, line)
    };
    Ok(SearchResults {
        found: found.into_iter().take(limit).map(with_line).collect(),
        with_closed,
        has_many_repos: fleet.is_many(),
        is_complete,
    })
}

pub async fn run(start: &Start, words: &[String], limit: usize, format: Format) -> Result<Ending> {
    let results = find(start, words, limit).await?;
    let SearchResults {
        ref found,
        with_closed,
        has_many_repos,
        is_complete,
    } = results;
    if found.is_empty() && format != Format::Json {
        let hint = if with_closed {
            ""
        } else {
            " Add is:closed to look in what is closed too."
        };
        print(&format!("Nothing was found.{hint}\n"))?;
        return Ok(Ending::done_if(is_complete));
    }
    let rows = found.iter().map(|(repo, ticket, line)| {
        let repo = if has_many_repos { repo.as_str() } else { "" };
        [
            format!("{repo}#{}", ticket.number),
            ticket.state.to_string(),
            fit(&ticket.title, 60),
            fit(line, 100),
        ]
    });
    print(&listing(
        format,
        ["Item", "State", "Title", "Line"],
        rows,
        || results.json(),
    ))?;
    Ok(Ending::done_if(is_complete))
}
