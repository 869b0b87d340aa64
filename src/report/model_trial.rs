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
    json!({ "tasks": trial.scores.iter().map(entry).collect::<Value>(), "usage": trial.usage })
}

pub fn text(trial: &ModelTrial, format: Format) -> String {
    if trial.scores.is_empty() {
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
    format!("\n{table}\n{}.\n", trial.cost)
}
