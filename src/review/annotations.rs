//! CI annotations and SARIF results as findings.

use anyhow::Result;
use serde_json::Value;

use crate::model::*;
use crate::text::{decode, fit, regex};

pub const MAX_SARIF_BYTES: u64 = 128 << 20;

fn entries(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn read_sarif(name: &str, bytes: &[u8]) -> Result<Vec<Annotation>> {
    let text = decode(bytes).map_err(|cause| usage!("{name}: {cause}"))?;
    let log: Value = serde_json::from_str(&text)
        .map_err(|error| usage!("{name} is not SARIF: {error}; have the tool write SARIF 2.1.0"))?;
    if !log["runs"].is_array() || log["version"].as_str().is_some_and(|version| !version.starts_with("2.1")) {
        return Err(usage!("{name} is not SARIF 2.1.0, with a list of \"runs\"; have the tool write that version"));
    }
    let mut all = Vec::new();
    for run in entries(&log["runs"]) {
        let driver = &run["tool"]["driver"];
        let rules =
            [driver].into_iter().chain(entries(&run["tool"]["extensions"])).flat_map(|part| entries(&part["rules"]));
        let rules: std::collections::HashMap<&Value, &Value> = rules.map(|rule| (&rule["id"], rule)).collect();
        let is_suppressed =
            |result: &Value| entries(&result["suppressions"]).any(|suppression| suppression["status"] != "rejected");
        for result in entries(&run["results"])
            .filter(|result| !is_suppressed(result) && result["kind"].as_str().is_none_or(|kind| kind == "fail"))
        {
            let at = |list: &'_ Value, index: &Value| {
                index.as_u64().map_or(Value::Null, |index| list[index as usize].clone())
            };
            let id = Some(&result["ruleId"]).filter(|id| id.is_string()).unwrap_or(&result["rule"]["id"]);
            let rule = rules.get(id).map_or_else(|| at(&driver["rules"], &result["ruleIndex"]), |rule| (*rule).clone());
            let place = &result["locations"][0]["physicalLocation"];
            let artifact = at(&run["artifacts"], &place["artifactLocation"]["index"]);
            let uri =
                place["artifactLocation"]["uri"].as_str().or(artifact["location"]["uri"].as_str()).unwrap_or_default();
            let line = |name: &str| place["region"][name].as_u64().and_then(|line| u32::try_from(line).ok());
            let severity = [result, &rule]
                .into_iter()
                .map(|part| &part["properties"]["security-severity"])
                .find_map(|value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()));
            let text =
                |values: &[&Value]| values.iter().find_map(|value| value.as_str()).unwrap_or_default().to_owned();
            all.push(Annotation {
                tool: text(&[&driver["name"]]),
                rule: text(&[id, &rule["id"]]),
                tags: entries(&rule["properties"]["tags"]).map(|tag| text(&[tag])).collect(),
                level: text(&[&result["level"], &rule["defaultConfiguration"]["level"], &"warning".into()])
                    .to_lowercase(),
                security_severity: severity.unwrap_or_default(),
                path: percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/"),
                lines: (line("startLine").unwrap_or_default(), line("endLine").unwrap_or_default()),
                message: text(&[
                    &result["message"]["text"],
                    &result["message"]["markdown"],
                    &rule["shortDescription"]["text"],
                    id,
                ]),
            });
        }
    }
    Ok(all)
}

fn is_about_style(note: &Annotation) -> bool {
    let formatter = regex!(
        r"(?i)\b(prettier|rustfmt|gofmt|gofumpt|goimports|fmt|black|isort|clang-format|format(ter|ting)?|stylelint|checkstyle|editorconfig|pycodestyle|markdownlint|style)\b"
    );
    let rule = regex!(
        r"(?i)^([EW][1235]\d\d|[DIQ]\d{3})$|^(style|layout|@stylistic|prettier)/|^(indent|quotes|semi|max-len|comma-dangle|eol-last|no-trailing-spaces)$"
    );
    let message = regex!(
        r"(?i)trailing whitespace|line (is )?too long|would reformat|not (properly )?formatted|missing semicolon"
    );
    // A job such as "fmt, clippy, test" reports more than style.
    let others = regex!(r"(?i)\b(tests?|lint|clippy|build|compile|mypy|tsc|vet|types?)\b");
    let is_formatter = formatter.is_match(&note.tool) && !others.is_match(&note.tool);
    let is_tagged = note.tags.iter().any(|tag| ["style", "formatting"].contains(&tag.to_lowercase().as_str()));
    note.security_severity < 7.0
        && (is_formatter || rule.is_match(&note.rule) || message.is_match(&note.message) || is_tagged)
}

/// Only what is on a changed line. A SARIF path may be absolute, on the machine that made it.
pub fn findings(notes: &[Annotation], source: &str, files: &[ChangedFile]) -> Vec<ReviewFinding> {
    let added: Vec<(&String, Vec<u32>)> = files
        .iter()
        .map(|file| {
            (&file.path, file.lines().filter(|line| line.change == Change::Added).map(|line| line.new).collect())
        })
        .collect();
    let finding = |note: &Annotation| {
        let (bucket, cost) = match note.level.as_str() {
            _ if note.security_severity >= 7.0 => (Bucket::Critical, "The scanner rates it as a serious security risk"),
            "failure" | "error" => (Bucket::Important, "The check counts it as an error"),
            "warning" => (Bucket::Optional, "The warning would stay, and hide later ones"),
            _ => return None,
        };
        let (written, is_absolute) =
            (note.path.trim_start_matches("./"), note.path.starts_with(['/']) || note.path.contains(":/"));
        let is_it = |path: &str| {
            written == path || (is_absolute && written.strip_suffix(path).is_some_and(|rest| rest.ends_with('/')))
        };
        let (path, lines) = added.iter().filter(|(path, _)| is_it(path)).max_by_key(|(path, _)| path.len())?;
        let line = *lines
            .get(lines.partition_point(|line| *line < note.lines.0))
            .filter(|line| **line <= note.lines.1.max(note.lines.0))?;
        let by =
            [note.tool.as_str(), &note.rule].into_iter().filter(|name| !name.is_empty()).collect::<Vec<_>>().join(", ");
        Some(ReviewFinding {
            bucket,
            confidence: Certainty::Sure,
            path: (*path).clone(),
            line,
            problem: fit(&crate::text::redacted(&note.message), 400),
            cost: cost.to_owned(),
            fix: format!(
                "Resolve what {} reports, or suppress it with a reason",
                if by.is_empty() { "the tool" } else { &by }
            ),
            sources: vec![source.to_owned()],
            ..ReviewFinding::default()
        })
    };
    notes.iter().filter(|note| !is_about_style(note)).filter_map(finding).collect()
}
