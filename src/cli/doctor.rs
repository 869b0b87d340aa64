//! `doctor`: prints its findings for the user, or a bug report that is safe to publish.

use anyhow::Result;
use serde_json::{Value, json};

use super::Ending;
use super::output::print;
use crate::engine::{Diagnosis, Engine, Health, Options};
use crate::github;
use crate::report::{Format, listing};
use crate::text::regex;

/// How many lines of the log a report includes. This covers the command that went wrong, and still
/// fits in an issue.
const LOG_LINES: usize = 200;

pub async fn doctor(options: Options, is_report: bool, format: Format) -> Result<Ending> {
    // The log is read first, because the checks add lines of their own.
    let log = crate::log::tail(LOG_LINES);
    let mut found = Diagnosis::default();
    match Engine::open(options) {
        Ok(engine) => found = engine.doctor(crate::tui::check_settings(&engine)).await,
        Err(error) => found.add("start", Err(error)),
    }
    match crate::log::describe() {
        Ok(path) => found.add("log", Ok(path)),
        Err(why) => found.add_note("log", why),
    }
    if is_report {
        // A report succeeds even if a check failed. The check's error is not returned, because its
        // message could be private.
        return print(&report(&found, &log, format)).map(|()| Ending::Done);
    }
    let text = |check: &Health| {
        let finding = check.finding.as_ref();
        finding.map_or_else(github::explain, Clone::clone)
    };
    let row = |it: &Health| [format!("[{}]", verdict(it)), it.name.to_owned(), text(it)];
    let as_json =
        |it: &Health| json!({ "name": it.name, "ok": it.finding.is_ok(), "text": text(it) });
    let checks = &found.checks;
    print(&listing(
        format,
        ["", "Check", "Finding"],
        checks.iter().map(row),
        || json!({ "version": 1, "checks": checks.iter().map(as_json).collect::<Value>() }),
    ))?;
    let failure = found.checks.into_iter().find_map(|it| it.finding.err());
    failure.map_or(Ok(Ending::Done), Err)
}

fn verdict(check: &Health) -> &'static str {
    match check.finding {
        Err(_) => "FAIL",
        Ok(_) if check.has_note => "note",
        Ok(_) => "ok",
    }
}

fn report(found: &Diagnosis, log: &[String], format: Format) -> String {
    let system = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    let mut facts = vec![
        ("tidewatch", env!("CARGO_PKG_VERSION").to_owned()),
        ("system", system),
    ];
    facts.extend(found.facts.iter().cloned());
    for check in &found.checks {
        let error = check.finding.as_ref().err();
        let kind = match error.and_then(|it| it.downcast_ref::<github::Error>()) {
            Some(error) => format!(" ({})", <&str>::from(error)),
            None => String::new(),
        };
        facts.push(("check", format!("{}: {}{kind}", check.name, verdict(check))));
    }
    let without_name = |line: &String| regex!(r" repo=\S+").replace(line, "").into_owned();
    let log: Vec<String> = log.iter().map(without_name).collect();
    if format == Format::Json {
        let fact = |(name, text): &(&str, String)| json!({ "name": name, "text": text });
        let facts: Value = facts.iter().map(fact).collect();
        return crate::report::json(&json!({ "version": 1, "facts": facts, "log": log }));
    }
    let lines = facts
        .iter()
        .map(|(name, text)| format!("- {name}: {text}\n"));
    format!(
        "## tidewatch doctor\n\n{}\n## The end of the log\n\n```text\n{}\n```\n",
        String::from_iter(lines),
        log.join("\n")
    )
}
