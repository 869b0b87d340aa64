//! What an unattended run did, or would do.

use serde_json::{Value, json};

use super::{Format, checklist, listing};
use crate::auto::{Handling, Routed};
use crate::domain::item::Urgency;
use crate::engine::AutoOutcome;
use crate::text::fit;

fn handled(outcome: &AutoOutcome, handling: Handling) -> impl Iterator<Item = &Routed> {
    let is_worth_a_row =
        |it: &Routed| it.handling != Handling::Show || it.item.urgency > Urgency::None;
    outcome
        .routed
        .iter()
        .filter(move |it| it.handling == handling && is_worth_a_row(it))
}

fn item_as_json(routed: &Routed) -> Value {
    let whole = &routed.item.action;
    let (action, also) = whole.parts().split_first().unwrap_or((whole, &[]));
    json!({
        "id": routed.item.id,
        "handling": routed.handling,
        "action": action,
    "also": also,
        "reason": routed.item.reason,
        "evidence": routed.evidence,
    })
}

fn as_json(outcome: &AutoOutcome) -> Value {
    let mut all = checklist::as_json(&outcome.runs);
    all["items"] = [Handling::Apply, Handling::Stage, Handling::Show]
        .into_iter()
        .flat_map(|handling| handled(outcome, handling))
        .map(item_as_json)
        .collect();
    all["repo"] = json!(outcome.snapshot.repo);
    all["warnings"] = json!(outcome.snapshot.warnings);
    all["log"] = json!(outcome.folder);
    all["digest"] = json!(outcome.digest);
    all["notification"] = json!(outcome.notification);
    all
}

fn row(Routed { item, evidence, .. }: &Routed) -> [String; 4] {
    let why = evidence.as_ref().unwrap_or(&item.reason);
    [
        fit(&item.subject.target.name(), 50),
        fit(&item.subject.title, 50),
        item.summary(),
        fit(why, 160),
    ]
}

pub fn render(format: Format, outcome: &AutoOutcome) -> String {
    if format == Format::Json {
        return super::json(&as_json(outcome));
    }
    let is_markdown = format == Format::Markdown;
    let section = |name: &str, handling| {
        let mut rows = handled(outcome, handling).map(row).peekable();
        let table = if rows.peek().is_some() {
            listing(
                format,
                ["Item", "Title", "Action", "Why"],
                rows,
                Value::default,
            )
        } else {
            "None.\n".to_owned()
        };
        format!("{}{name}\n\n{table}", if is_markdown { "## " } else { "" })
    };
    let applied = if outcome.folder.is_some() {
        "Auto-applied"
    } else {
        "Would apply"
    };
    let mut parts = vec![section(applied, Handling::Apply)];
    if !outcome.runs.is_empty() {
        parts.push(checklist::render(format, &outcome.runs));
    }
    parts.push(section("Flagged", Handling::Show));
    let facts = [
        outcome
            .folder
            .as_ref()
            .map(|folder| format!("Log: {}", folder.display())),
        outcome
            .digest
            .as_ref()
            .map(|place| format!("Digest: {place}")),
        outcome.notification.clone(),
    ];
    for fact in facts.iter().flatten() {
        parts.push(format.line(fact) + "\n");
    }
    parts.push(section("Pending Review", Handling::Stage));
    parts.join("\n")
}
