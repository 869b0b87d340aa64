//! What an unattended run did, or would do.

use serde_json::{Value, json};

use super::{Format, checklist, listing, with_heading};
use crate::auto::{Handling, Routed};
use crate::model::{Run, Snapshot, Urgency};
use crate::text::{fit, inert, one_line};

#[derive(Default)]
pub struct Account {
    pub routed: Vec<Routed>,
    /// `None` if it only shows what it would do.
    pub folder: Option<std::path::PathBuf>,
    pub runs: Vec<Run>,
    pub digest: Option<String>,
    pub notification: Option<String>,
}

impl Account {
    fn handled(&self, handling: Handling) -> impl Iterator<Item = &Routed> {
        let is_worth_a_row =
            |it: &Routed| it.handling != Handling::Show || it.item.urgency > Urgency::None;
        self.routed
            .iter()
            .filter(move |it| it.handling == handling && is_worth_a_row(it))
    }

    fn as_json(&self, snapshot: &Snapshot) -> Value {
        let item = |Routed {
                        item,
                        handling,
                        evidence,
                    }: &Routed| json!({ "id": item.id, "handling": handling, "action": item.action, "reason": item.reason, "evidence": evidence });
        let mut all = checklist::as_json(&self.runs);
        all["items"] = [Handling::Apply, Handling::Stage, Handling::Show]
            .into_iter()
            .flat_map(|it| self.handled(it))
            .map(item)
            .collect();
        (all["repo"], all["warnings"], all["log"]) = (
            json!(snapshot.repo),
            json!(snapshot.warnings),
            json!(self.folder),
        );
        (all["digest"], all["notification"]) = (json!(self.digest), json!(self.notification));
        all
    }

    pub fn render(&self, format: Format, snapshot: &Snapshot) -> String {
        if format == Format::Json {
            return super::json(&self.as_json(snapshot));
        }
        let is_markdown = format == Format::Markdown;
        let section = |name: &str, handling| {
            let row = |Routed { item, evidence, .. }: &Routed| {
                let why = evidence.as_ref().unwrap_or(&item.reason);
                [
                    fit(&item.subject.target.name(), 50),
                    fit(&item.subject.title, 50),
                    item.summary(),
                    fit(why, 160),
                ]
            };
            let rows = with_heading(
                ["Item", "Title", "Action", "Why"],
                self.handled(handling).map(row),
            );
            let table = if rows.len() > 1 {
                listing(format, &rows, Value::default)
            } else {
                "None.\n".to_owned()
            };
            format!("{}{name}\n\n{table}", if is_markdown { "## " } else { "" })
        };
        let facts = [
            self.folder
                .as_ref()
                .map(|folder| format!("Log: {}", folder.display())),
            self.digest.as_ref().map(|place| format!("Digest: {place}")),
            self.notification.clone(),
        ];
        let line = |fact: String| if is_markdown { inert(&fact) } else { one_line(&fact) } + "\n";
        let parts = [section(
            if self.folder.is_some() {
                "Auto-applied"
            } else {
                "Would apply"
            },
            Handling::Apply,
        )]
        .into_iter()
        .chain((!self.runs.is_empty()).then(|| checklist::render(format, &self.runs)))
        .chain([section("Flagged", Handling::Show)])
        .chain(facts.into_iter().flatten().map(line))
        .chain([section("Pending Review", Handling::Stage)]);
        parts.collect::<Vec<_>>().join("\n")
    }
}
