//! The ordinary demo's closed issues and merged pull requests, made from a list of their titles.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

/// They are spread between these ages, in days.
const OLDEST: usize = 395;
const NEWEST: usize = 265;

#[derive(Deserialize)]
struct Past {
    reporters: Vec<String>,
    contributors: Vec<String>,
    issues: Vec<[String; 4]>,
    pulls: Vec<[String; 2]>,
    areas: BTreeMap<String, Area>,
}

#[derive(Deserialize)]
struct Area {
    path: String,
    maintainer: String,
}

fn person(login: &str, association: &str) -> Value {
    json!({ "login": login, "association": association })
}

/// When the one at that position was opened, and when it ended.
fn days(position: usize, all: usize) -> [String; 2] {
    let age = OLDEST - (OLDEST - NEWEST) * position / all;
    [format!("{age}d"), format!("{}d", age - 2)]
}

pub fn add_to(world: &mut Value) -> Result<()> {
    let past: Past = toml::from_str(include_str!("../../../assets/demo/past.toml"))?;
    let area = |name: &str| {
        past.areas
            .get(name)
            .with_context(|| format!("no area {name}"))
    };
    for (at, [kind, area_name, title, body]) in past.issues.iter().enumerate() {
        let [opened, closed] = days(at, past.issues.len());
        let maintainer = &area(area_name)?.maintainer;
        let labelling = |label| {
            json!({ "event": "labeled", "label": label, "actor": maintainer,
            "created_at": closed })
        };
        let issue = json!({
            "number": 1 + 2 * at, "title": title, "body": body, "labels": [kind, area_name],
            "author": person(&past.reporters[at % past.reporters.len()], "NONE"),
            "events": [labelling(kind), labelling(area_name)],
            "created_at": opened, "closed_at": closed, "state": "closed",
            "state_reason": "completed",
        });
        world["issues"]
            .as_array_mut()
            .context("no issues")?
            .push(issue);
    }
    for (at, [area_name, title]) in past.pulls.iter().enumerate() {
        let [opened, merged] = days(at, past.pulls.len());
        let Area { path, maintainer } = area(area_name)?;
        let pull = json!({
            "number": 2 + 4 * at, "title": title, "labels": [area_name],
            "head": format!("patch-{at}"), "fork": true,
            "author": person(&past.contributors[at % past.contributors.len()], "CONTRIBUTOR"),
            "base_sha": "@start", "head_sha": "@start",
            "files": [{ "path": path, "additions": 12, "deletions": 3 }],
            "reviews": [{ "author": person(maintainer, "MEMBER"), "state": "APPROVED",
                "submitted_at": merged }],
            "created_at": opened, "closed_at": merged, "merged_at": merged, "state": "closed",
        });
        world["pulls"]
            .as_array_mut()
            .context("no pull requests")?
            .push(pull);
    }
    Ok(())
}
