//! Makes the brief that `I` hands over, and finds the places that it can go to.

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::domain::item::Item;
use crate::domain::snapshot::Snapshot;
use crate::engine::Fleet;
use crate::report::brief::brief;
use crate::report::subject::{Selection, SubjectSources};
use crate::text::count;
use crate::tui::offers::{Destination, HandOver, Offer, Pick};
use crate::tui::screens::picker::PickerDialog;

pub async fn offer(
    fleet: &Fleet,
    snapshot: Arc<Snapshot>,
    number: u64,
    items: &[Item],
    chosen: Option<Vec<String>>,
) -> Result<PickerDialog> {
    let engine = fleet.of(&snapshot.repo)?;
    let ticket = snapshot.ticket(number).context("it is gone")?;
    let selection = chosen
        .as_deref()
        .map_or(Selection::Whole, Selection::Feedback);
    let subject = SubjectSources {
        ticket,
        items,
        snapshot: &snapshot,
        selection,
    }
    .read(engine)
    .await;
    let mut notes = Vec::new();
    if !subject.outsiders.is_empty() {
        notes.push(format!(
            "It has text by people or bots who are not maintainers: {}.",
            subject.outsiders.join(", ")
        ));
    }
    let mut destinations = Vec::new();
    let agents = engine.installed_agents();
    match engine.folder_for_agent(&snapshot) {
        _ if agents.is_empty() => {}
        Err(why) => notes.push(format!("No agent is offered, as {why}.")),
        Ok(_) => destinations.extend(agents.into_iter().map(|(agent, program)| {
            (
                format!("start {agent} here, with its own permissions"),
                Destination::Agent(program),
            )
        })),
    }
    destinations.push((
        "copy it to the clipboard".to_owned(),
        Destination::Clipboard,
    ));
    destinations.push(("save it as a file".to_owned(), Destination::File));
    let text = brief(&subject);
    let offer = |(name, to)| {
        Offer::new(
            name,
            Pick::HandOver(HandOver {
                repo: snapshot.repo.to_string(),
                number,
                brief: text.clone(),
                to,
            }),
        )
    };
    let title = match subject.threads.len() + subject.feedback.len() {
        0 => format!("Hand over #{number}"),
        requests => format!("Hand over {} on #{number}", count(requests, "request")),
    };
    Ok(PickerDialog::new(
        title,
        Vec::new(),
        destinations.into_iter().map(offer).collect(),
    )
    .with_note(notes.join(" ")))
}
