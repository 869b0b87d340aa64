//! Where an answer's errors belong in its data. A null under an error's path means unknown, not
//! empty.
//!
//! An error is noted on the nearest object that is still there. Whoever reads an entry takes its
//! notes out with it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::domain::ticket::{Gap, GapCause, GapPart};

/// The key of an object's notes. No GraphQL name has a space.
const NOTES: &str = "left out";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    /// The field names that lead from the object with the note, without list positions and `nodes`.
    pub path: Vec<String>,
    pub cause: GapCause,
}

impl LeftOut {
    /// A note for a null that came with no error, or for a value that breaks the schema.
    pub fn unexplained() -> Self {
        Self {
            path: Vec::new(),
            cause: GapCause::Failed("it gave no reason".to_owned()),
        }
    }

    /// Converts the note to a gap in an issue or a pull request.
    pub fn into_gap(self) -> Gap {
        let part = match self.path.first().map(String::as_str) {
            Some("statusCheckRollup" | "checkCounts" | "mergeStateStatus") => GapPart::Checks,
            Some("headRepository") => GapPart::Fork,
            Some("guards" | "stack" | "linkedIssues") => GapPart::Surroundings,
            Some("commits") if self.path.iter().any(|it| it == "signature") => {
                GapPart::Surroundings
            }
            Some("reviewRequests" | "viewerLatestReviewRequest") => GapPart::ReviewRequests,
            Some("timelineItems") if self.path.ends_with(&["requestedReviewer".to_owned()]) => {
                GapPart::ReviewRequests
            }
            Some("files") => GapPart::Files,
            Some("issueType") => GapPart::IssueType,
            _ if self.cause == GapCause::Unserved => GapPart::HiddenComments,
            _ => GapPart::Essential,
        };
        Gap {
            part,
            field: self.path.join("."),
            cause: self.cause,
        }
    }
}

/// Notes the error on the deepest object along `path`. Returns whether there was such an object.
pub fn mark(value: &mut Value, path: &[Value], cause: &GapCause) -> bool {
    if let [first, rest @ ..] = path
        && !rest.is_empty()
    {
        let child = match first {
            Value::String(key) => value.get_mut(key),
            index => index.as_u64().and_then(|it| value.get_mut(it as usize)),
        };
        if child.is_some_and(|child| mark(child, rest, cause)) {
            return true;
        }
    }
    let names = path.iter().filter_map(Value::as_str);
    let note = LeftOut {
        path: names.filter(|it| *it != "nodes").map(Into::into).collect(),
        cause: cause.clone(),
    };
    add_notes(value, vec![note])
}

pub fn add_notes(object: &mut Value, more: Vec<LeftOut>) -> bool {
    let mut notes = take_own(object);
    notes.extend(more);
    if object.is_object() && !notes.is_empty() {
        object[NOTES] = json!(notes);
    }
    object.is_object()
}

/// Removes and returns the notes on the object itself, such as those about its null fields.
pub fn take_own(object: &mut Value) -> Vec<LeftOut> {
    let notes = object.as_object_mut().and_then(|it| it.remove(NOTES));
    notes.map_or_else(Vec::new, |notes| {
        serde_json::from_value(notes).expect("they were written here")
    })
}

/// Takes out every note at any depth, and every null in a list. A connection must have been paged
/// to its end.
pub fn take_all(value: &mut Value) -> Vec<LeftOut> {
    let mut notes = take_own(value);
    let is_explained = !notes.is_empty();
    let total = value["totalCount"].as_u64();
    if let Some(nodes) = value.get_mut("nodes").and_then(Value::as_array_mut) {
        let listed = nodes.len();
        nodes.retain(|node| !node.is_null());
        if nodes.len() < listed && !is_explained {
            notes.push(LeftOut::unexplained());
        } else if total > Some(listed as u64) && !is_explained {
            notes.push(LeftOut {
                path: Vec::new(),
                cause: GapCause::Unserved,
            });
        }
    }
    match value {
        Value::Array(entries) => notes.extend(entries.iter_mut().flat_map(take_all)),
        Value::Object(fields) => {
            for (field, child) in fields {
                for mut note in take_all(child) {
                    if field != "nodes" {
                        note.path.insert(0, field.clone());
                    }
                    notes.push(note);
                }
            }
        }
        _ => {}
    }
    notes.dedup();
    notes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_gap_is_named_with_its_cause_and_its_part() {
        let mut pull = json!({
            "reviewRequests": { "nodes": [{ "requestedReviewer": null }] },
            "statusCheckRollup": null,
            "comments": { "totalCount": 2, "nodes": [{}] },
            "labels": { "nodes": [null, { "name": "bug" }] },
        });
        let refused = GapCause::Refused("no".to_owned());
        for path in [
            json!(["reviewRequests", "nodes", 0, "requestedReviewer"]),
            json!(["statusCheckRollup", "contexts"]),
        ] {
            mark(&mut pull, path.as_array().unwrap(), &refused);
        }
        let gaps = take_all(&mut pull).into_iter().map(LeftOut::into_gap);
        let found = Vec::from_iter(gaps.map(|gap| (gap.part, gap.is_refusal(), gap.field)));
        let expected = [
            (GapPart::Checks, true, "statusCheckRollup.contexts"),
            (
                GapPart::ReviewRequests,
                true,
                "reviewRequests.requestedReviewer",
            ),
            (GapPart::HiddenComments, false, "comments"),
            (GapPart::Essential, false, "labels"),
        ];
        assert_eq!(found, expected.map(|(a, b, c)| (a, b, c.to_owned())));
        assert_eq!(pull["labels"]["nodes"], json!([{ "name": "bug" }]));
        assert!(!pull.to_string().contains(NOTES));
    }
}
