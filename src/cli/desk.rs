//! `show`, `propose` and `skill`, and what `mcp` shares with them. None writes to GitHub or to the
//! checkout.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::output::{print, print_json};
use super::runs::read_input;
use super::scan::fresh_scan;
use super::{Ending, Start};
use crate::config::Environment;
use crate::domain::item::{Item, Scope, Target};
use crate::domain::usage;
use crate::engine::{Engine, FreshScan};
use crate::plan::proposals::{MAX_BYTES, ProposalList};
use crate::report::Format;
use crate::report::subject::{DATA_NOTE, Selection, SubjectSources, WholeSubject};
use crate::scan::for_reading;
use crate::text::{RawObject, count, decode, fit, one_line};
use crate::tui::RowFilter;

pub const SKILL: &str = include_str!("../../assets/agents/SKILL.md");
const ROWS_PER_PAGE: usize = 30;
const SCOPES: [Scope; 3] = [Scope::Issues, Scope::Threads, Scope::Pulls];

/// Syncs and scans. A failed sync is an error, because an agent would take an old or empty cache
/// for the truth.
async fn sync_and_scan(engine: &Engine) -> Result<FreshScan> {
    if !engine.has_github() {
        engine.require_github()?;
    }
    let mut scanned = fresh_scan(engine, for_reading, &SCOPES).await?;
    scanned.failure.take().map_or(Ok(scanned), Err)
}

pub async fn subject(engine: &Engine, number: u64) -> Result<WholeSubject> {
    let FreshScan {
        snapshot, items, ..
    } = &sync_and_scan(engine).await?;
    let ticket = snapshot.ticket(number).ok_or_else(|| {
        usage!(
            "#{number} is not among the issues and open pull requests of {}",
            engine.name()
        )
    })?;
    let sources = SubjectSources {
        ticket,
        items,
        snapshot,
        selection: Selection::Whole,
    };
    Ok(sources.read(engine).await)
}

pub async fn show(engine: &Engine, number: u64, format: Format) -> Result<Ending> {
    let subject = subject(engine, number).await?;
    match format {
        Format::Json => print_json(&subject)?,
        Format::Table | Format::Markdown => print(&subject.markdown())?,
    }
    Ok(Ending::Done)
}

/// Returns one page of the rows that need a decision, or of the rows that the filter matches. The
/// first page is 1.
pub async fn queue(engine: &Engine, filter: Option<&str>, page: usize) -> Result<Value> {
    let filter = filter
        .filter(|it| !it.trim().is_empty())
        .map(RowFilter::parse)
        .transpose()?;
    let scanned = sync_and_scan(engine).await?;
    let keys = RowFilter::rows(filter.as_ref(), engine, &scanned)?;
    let mut seen = HashSet::new();
    let is_first_of_row = |it: &&Item| {
        let speaks = it.can_be_read() || it.details.feedback().is_some();
        speaks && keys.contains(&it.row_key()) && seen.insert(it.row_key())
    };
    let rows = Vec::from_iter(scanned.items.iter().filter(is_first_of_row));
    let row = |item: &&Item| {
        let thread = match &item.subject.target {
            Target::Thread { id, .. } => Some(id),
            _ => None,
        };
        json!({
            "number": item.subject.target.number(), "thread": thread, "pane": item.pane,
            "title": fit(&item.subject.title, 200), "state": item.state_name(), "turn": item.turn(),
            "next": item.summary(), "source": item.source, "reason": fit(&item.reason, 300),
        })
    };
    let shown = rows
        .chunks(ROWS_PER_PAGE)
        .nth(page.saturating_sub(1))
        .unwrap_or_default();
    Ok(json!({
        "note": DATA_NOTE, "repo": engine.name(), "total": rows.len(),
        "page": page.max(1), "pages": rows.len().div_ceil(ROWS_PER_PAGE),
        "rows": Vec::from_iter(shown.iter().map(row)),
    }))
}

/// Checks and stores an agent's proposals, and returns the items that they become.
pub async fn stage(engine: &Engine, document: Value) -> Result<Vec<Item>> {
    let submission = ProposalList::read(document)?;
    let snapshot = sync_and_scan(engine).await?.snapshot;
    let proposals = submission.checked(&snapshot)?;
    let items = proposals
        .iter()
        .filter_map(|it| crate::scan::proposals::item(it, &snapshot))
        .collect();
    engine.stage(proposals, &snapshot)?;
    Ok(items)
}

pub fn receipt(items: &[Item]) -> String {
    let line = |it: &Item| {
        format!(
            "  {}: {}\n",
            one_line(&it.subject.target.name()),
            one_line(&it.summary())
        )
    };
    let lines: String = items.iter().map(line).collect();
    format!(
        "Staged {}, for the operator to approve in the console:\n{lines}",
        count(items.len(), "proposal")
    )
}

pub async fn propose(start: &Start, file: &Path, format: Format) -> Result<Ending> {
    let (name, bytes) = read_input(
        file,
        "list of proposals",
        MAX_BYTES,
        "send them in several parts",
    )?;
    let text = decode(&bytes).map_err(|why| usage!("{name}: {why}"))?;
    let object: RawObject = serde_json::from_str(&text).map_err(|why| {
        usage!("{name} is not a JSON object: {why}; `tidewatch skill` shows the form")
    })?;
    let document = object.read().map_err(|why| usage!("{name}: {why}"))?;
    let items = stage(&*start.open_one()?, document).await?;
    match format {
        Format::Json => {
            let ids = Vec::from_iter(items.iter().map(|it| &it.id));
            print_json(&json!({ "version": 1, "staged": ids }))?
        }
        Format::Table | Format::Markdown => print(&receipt(&items))?,
    }
    Ok(Ending::Done)
}

/// Puts the skill where Claude Code and Codex look for one. A file that lacks the skill's last line
/// counts as the user's own, and is not overwritten.
pub fn install_skill(environment: &Environment) -> Result<Ending> {
    let home = environment
        .home()
        .ok_or_else(|| usage!("there is no home folder; set HOME"))?;
    let signature = SKILL.lines().last().expect("it has lines");
    let mut is_complete = true;
    for agent in [".claude", ".agents"] {
        let folder = home.join(agent).join("skills").join("tidewatch");
        let path = folder.join("SKILL.md");
        let present = match crate::config::read_up_to(&path, MAX_BYTES) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            read => Some(read.with_context(|| {
                format!(
                    "cannot read {}; delete it to have it written",
                    path.display()
                )
            })?),
        };
        if present.is_some_and(|it| !decode(&it).is_ok_and(|text| text.contains(signature))) {
            print(&format!(
                "Left {} as it is, since it is your own; delete it to have it written.\n",
                path.display()
            ))?;
            is_complete = false;
            continue;
        }
        std::fs::create_dir_all(&folder)
            .and_then(|()| std::fs::write(&path, SKILL))
            .with_context(|| format!("cannot write {}", path.display()))?;
        print(&format!("Wrote {}\n", path.display()))?;
    }
    Ok(Ending::done_if(is_complete))
}
