//! A model's scores beside the rules', and what they cost.

use serde_json::{Value, json};

use super::{Format, listing, share};
use crate::domain::snapshot::Tally;
use crate::engine::{ModelTrial, TaskScore};

pub fn json(trial: &ModelTrial) -> Value {
    let tally = |it: Tally| json!({ "answered": it.of, "right": it.hits, "precision": it.share() });
    let entry = |(task, score): (_, &TaskScore)| {
        json!({
            "task": task, "cases": score.cases, "failed": score.failed,
            "rules": tally(score.rules), "model": tally(score.model),
            "where_rules_abstain": tally(score.model_alone),
        })
    };
    let closes = |it: Tally| json!({ "cases": it.of, "closed": it.hits, "share": it.share() });
    let sweep = &trial.sweep;
    json!({
        "tasks": trial.scores.iter().map(entry).collect::<Value>(), "usage": trial.usage,
        "sweep": {
            "day": sweep.day, "failed": sweep.failures.len(),
            "swept": { "rules": closes(sweep.swept.rules), "model": closes(sweep.swept.model) },
            "alive": { "rules": closes(sweep.alive.rules), "model": closes(sweep.alive.model) },
        },
    })
}

pub fn text(trial: &ModelTrial, format: Format) -> String {
    let sweep = sweep_table(trial, format);
    if trial.scores.is_empty() && sweep.is_empty() {
        return "\nThe history has no case with a known outcome to try the model on.\n".to_owned();
    }
    let heading = [
        "Task",
        "Cases",
        "Rules right",
        "Model right",
        "Where rules abstain",
        "Failed",
    ];
    let rows = trial.scores.iter().map(|(task, score)| {
        [
            task.to_string(),
            score.cases.to_string(),
            share(score.rules),
            share(score.model),
            share(score.model_alone),
            score.failed.to_string(),
        ]
    });
    let table = listing(format, heading, rows, || json(trial));
    format!("\n{table}{sweep}\n{}.\n", trial.cost)
}

fn sweep_table(trial: &ModelTrial, format: Format) -> String {
    let sweep = &trial.sweep;
    if sweep.swept.rules.of + sweep.alive.rules.of == 0 {
        return String::new();
    }
    let title = format!("sweep: open on {}", sweep.day.strftime("%F"));
    let rows = [
        ("later closed with nothing new", &sweep.swept),
        ("lived on", &sweep.alive),
    ]
    .map(|(fate, closes)| [fate.to_owned(), share(closes.rules), share(closes.model)]);
    let heading = [title.as_str(), "Rules close", "With the model"];
    format!(
        "\n{}",
        listing(format, heading, rows.into_iter(), || json(trial))
    )
}
