//! What is known of a record beside its text, from front matter or from labels.

use std::collections::BTreeMap;

use crate::domain::ticket::Ticket;
use crate::text::{Pattern, regex};

const LEVELS: &[&str] = &["low", "medium", "high"];
const ORIGINS: &[&str] = &[
    "code-health",
    "harness-health",
    "journey-health",
    "docs-health",
    "capture",
    "dispatch",
];
const TRUTHS: &[&str] = &["true", "false"];

/// Lists every key in writing order, with the words that it takes. The list of words is empty for a
/// key with another kind of value.
pub const KEYS: [(&str, &[&str]); 19] = [
    ("type", &["bug", "feature", "task"]),
    ("origin", ORIGINS),
    ("risk", LEVELS),
    ("effort", LEVELS),
    ("size", LEVELS),
    ("ceremony", &["fast-lane", "standard"]),
    ("framing", TRUTHS),
    ("priority", LEVELS),
    ("stage", &["ready", "parked", "backlog"]),
    ("closed", TRUTHS),
    ("closed-at", &[]),
    ("grants", &[]),
    ("parent", &[]),
    ("family-parent", TRUTHS),
    ("is-parent-issue", TRUTHS),
    ("blocked-by", &[]),
    ("unsynced", TRUTHS),
    ("acceptance", &["pending", "approved", "changes-requested"]),
    ("status", &[]),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Stage {
    #[default]
    Backlog,
    Ready,
    Parked,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facets {
    /// Valid values by key, in lower case.
    values: BTreeMap<&'static str, String>,
    pub blocked_by: Vec<u64>,
    /// The file is in an older format, with `status:` or no front matter, so too little is known of
    /// it to delete it.
    pub is_old_style: bool,
}

impl Facets {
    /// Sets a facet. An unknown key is ignored. A bad value for a known key is not set, and the
    /// error says why.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let Some((key, words)) = KEYS.into_iter().find(|(known, _)| *known == key) else {
            return Ok(());
        };
        let value = value.to_lowercase();
        let id = |text: &str| {
            text.trim()
                .trim_matches(['"', '\'', '#'])
                .parse::<u64>()
                .ok()
        };
        let ids = || {
            value
                .trim_matches(['[', ']'])
                .split(',')
                .filter(|part| !part.trim().is_empty())
                .map(id)
                .collect::<Option<Vec<_>>>()
        };
        let expected = match key {
            _ if ["", "null", "~", "none"].contains(&value.as_str()) => {
                self.values.remove(key);
                return Ok(());
            }
            "blocked-by" => ids()
                .map(|ids| self.blocked_by = ids)
                .is_none()
                .then(|| "a list of ids, such as [3, 7]".to_owned()),
            "parent" => id(&value).is_none().then(|| "a record's id".to_owned()),
            "closed-at" => value
                .to_uppercase()
                .parse::<jiff::Timestamp>()
                .is_err()
                .then(|| value.parse::<jiff::civil::DateTime>().err())
                .flatten()
                .map(|_| "a time, such as 2026-03-02T09:00:00Z".to_owned()),
            _ => (!words.is_empty() && !words.contains(&value.as_str()))
                .then(|| format!("one of {}", words.join(", "))),
        };
        if let Some(expected) = expected {
            return Err(format!("{key} is \"{value}\"; it must be {expected}"));
        }
        self.is_old_style |= key == "status";
        self.values.insert(key, value);
        Ok(())
    }

    pub fn of_issue(issue: &Ticket) -> Self {
        let mut facets = Self::default();
        let compound = issue
            .labels
            .iter()
            .filter(|label| label.contains([':', '-']));
        for label in compound.map(|label| label.to_lowercase()) {
            // Errors are ignored, because a label that only looks like one of ours means nothing.
            _ = match label
                .split_once(':')
                .map_or(("", label.as_str()), |(axis, value)| (axis, value.trim()))
            {
                ("" | "by", origin) if origin.ends_with("-health") => facets.set("origin", origin),
                ("by", origin) => facets.set("origin", origin),
                (key @ ("type" | "risk" | "size" | "effort" | "ceremony" | "priority"), value) => {
                    facets.set(key, value)
                }
                _ => Ok(()),
            };
        }
        let stage = ["ready", "parked"]
            .into_iter()
            .find(|stage| issue.has_label(stage));
        facets
            .values
            .extend(stage.map(|stage| ("stage", stage.to_owned())));
        if !issue.is_open() {
            facets.values.insert("closed", "true".to_owned());
        }
        facets
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    pub fn is(&self, key: &str) -> bool {
        self.get(key) == Some("true")
    }

    pub fn parent(&self) -> Option<u64> {
        self.get("parent")?
            .trim_matches(['"', '\'', '#'])
            .parse()
            .ok()
    }

    pub fn stage(&self) -> Stage {
        match self.get("stage") {
            Some("ready") => Stage::Ready,
            Some("parked") => Stage::Parked,
            _ => Stage::Backlog,
        }
    }

    pub fn size(&self) -> Option<&str> {
        self.get("size").or(self.get("effort"))
    }

    pub fn is_closed(&self) -> bool {
        self.is("closed") || self.get("status") == Some("complete")
    }

    pub fn closed_at(&self) -> Option<jiff::Timestamp> {
        let written = self.get("closed-at")?.to_uppercase();
        let in_utc = |time: jiff::civil::DateTime| jiff::tz::Offset::UTC.to_timestamp(time).ok();
        // A date alone stands for the whole of that day.
        let whole_day = || {
            in_utc(
                jiff::civil::Date::strptime("%F", &written)
                    .ok()?
                    .at(23, 59, 59, 0),
            )
        };
        written
            .parse()
            .ok()
            .or_else(whole_day)
            .or_else(|| in_utc(written.parse().ok()?))
    }

    pub fn is_parent(&self) -> bool {
        self.get("is-parent-issue").or(self.get("family-parent")) == Some("true")
    }

    /// The stated type, or one guessed from the words.
    pub fn kind(&self, title: &str, body: &str) -> &str {
        let says = |words: &Pattern| words.is_match(title) || words.is_match(body);
        self.get("type").unwrap_or_else(|| {
            if says(regex!(
                r"(?i)\b(fix|broken|crash|error|bug|regression|wrong|fails)\b"
            )) {
                "bug"
            } else if says(regex!(r"(?i)\b(add|support|enable|new|allow|feature)\b")) {
                "feature"
            } else {
                "task"
            }
        })
    }

    /// Returns the labels for a new issue, except for its type. Grants never become labels.
    pub fn labels(&self) -> Vec<String> {
        let size = if self.get("size").is_some() {
            "size"
        } else {
            "effort"
        };
        let label = |key: &str| match (key, self.get(key)?) {
            ("origin", origin) => Some(format!("by:{origin}")),
            ("stage", stage) => (stage != "backlog").then(|| stage.to_owned()),
            (key, value) => Some(format!("{key}:{value}")),
        };
        ["origin", "risk", size, "ceremony", "stage", "priority"]
            .into_iter()
            .filter_map(label)
            .collect()
    }

    /// The facets that an issue has no label for, as `key: value`.
    pub fn without_label(&self) -> Vec<String> {
        let keys = [
            "framing",
            "grants",
            "parent",
            "family-parent",
            "is-parent-issue",
            "blocked-by",
            "acceptance",
        ];
        keys.into_iter()
            .filter_map(|key| {
                Some(format!(
                    "{key}: {}",
                    self.get(key).filter(|value| *value != "false")?
                ))
            })
            .collect()
    }
}
