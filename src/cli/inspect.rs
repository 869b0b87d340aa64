//! The commands that only look: `runs` and `config`.

use anyhow::Result;
use serde_json::{Value, json};

use super::Ending;
use super::output::{print, warn};
use crate::config::{Config, Effective};
use crate::domain::run::{Run, RunId};
use crate::engine::{Engine, Options};
use crate::plan::History;
use crate::report::{Format, checklist, listing};

pub fn run(engine: &Engine, id: RunId, format: Format) -> Result<Ending> {
    print(&checklist::render(format, &[engine.run(Some(id))?])).map(|()| Ending::Done)
}

pub fn runs(engine: &Engine, format: Format) -> Result<Ending> {
    let runs = engine.runs()?;
    if runs.is_empty() && format != Format::Json {
        let is_unknown = engine.has_github() && engine.snapshot(&[])?.repository.is_none();
        let advice = if is_unknown {
            " If it was renamed, `tidewatch sync` finds the runs under its former name."
        } else {
            ""
        };
        return print(&format!(
            "There has been no run on {} yet.{advice}\n",
            engine.name()
        ))
        .map(|()| Ending::Done);
    }
    let history = History::new(&runs);
    let agreement = crate::plan::agreement::by_proposer(&runs, engine.decisions()?.values());
    let row = |run: &Run| {
        [
            run.id.to_string(),
            run.started_at.strftime("%F %R UTC").to_string(),
            run.tally(),
            history.remark(run),
        ]
    };
    let as_json = |run: &Run| {
        let results: Value = run.tasks.iter().map(checklist::result).collect();
        let undoes = run.undoes.map(|id| id.to_string());
        let undone_by = history
            .undoers(run)
            .iter()
            .map(ToString::to_string)
            .collect::<Value>();
        json!({ "run": run.id.to_string(), "started": run.started_at, "undoes": undoes,
            "undone_by": undone_by, "settled": run.is_settled(), "results": results })
    };
    print(&listing(
        format,
        ["Run", "Started", "Result", "Note"],
        runs.iter().map(row),
        || {
            let runs: Value = runs.iter().map(as_json).collect();
            json!({ "version": 1, "repo": engine.name(), "runs": runs, "sources": agreement })
        },
    ))?;
    if format != Format::Json && !agreement.is_empty() {
        let rows = agreement.iter().map(|(source, it)| {
            [
                source.to_string(),
                it.approved.to_string(),
                it.edited.to_string(),
                it.skipped.to_string(),
                it.undone.to_string(),
            ]
        });
        let heading = ["Steps of", "Approved", "Edited", "Skipped", "Undone"];
        print(&format!(
            "\n{}",
            listing(format, heading, rows, || json!(agreement))
        ))?;
    }
    Ok(Ending::Done)
}

pub fn config(options: Options, format: Format) -> Result<Ending> {
    let personal = Config::personal(
        &options.environment,
        options.config_file.as_deref(),
        &options.assignments,
    )?;
    let config = match Engine::open(options) {
        Ok(engine) => {
            let rules = engine.rules()?;
            for notice in &rules.notices {
                warn(&format!("warning: {notice}"));
            }
            for remark in rules.config.remarks() {
                warn(&format!("note: {remark}"));
            }
            rules.config
        }
        Err(error) => {
            warn(&format!(
                "warning: no repository's settings are included: {error:#}"
            ));
            personal
        }
    };
    let settings = config.effective();
    let shown = |value: &Value| {
        if value.is_null() {
            "(automatic)".to_owned()
        } else {
            crate::text::fit(&value.to_string(), 90)
        }
    };
    let row = |it: &Effective| [it.key.clone(), shown(&it.value), it.origin.clone()];
    let entry = |it: &Effective| {
        (
            it.key.clone(),
            json!({ "value": it.value, "origin": it.origin }),
        )
    };
    print(&listing(
        format,
        ["Setting", "Value", "Origin"],
        settings.iter().map(row),
        || json!({ "version": 1, "settings": settings.iter().map(entry).collect::<Value>() }),
    ))
    .map(|()| Ending::Done)
}
