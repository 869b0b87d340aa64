//! The keys under which earlier releases stored decisions and drafts, and where those belong now.
//!
//! An old plan or journal can write such a key at any time, so they are moved whenever they are
//! found.

use std::collections::{BTreeMap, HashMap};

use super::{Choice, SavedDecision};
use crate::domain::action::{Action, ActionKind};
use crate::text::regex;

/// The id of the status that has taken this item's place. A work record keeps its `backlog` item.
fn status_id(id: &str, has_records: bool) -> Option<String> {
    let former = regex!(concat!(
        r"^(.*#\d+):(waiting|duplicate|nudged?|silent|revived|stale|stale-pr",
        r"|superseded-pr|backlog)$",
    ));
    let found = former
        .captures(id)
        .filter(|it| !has_records || &it[2] != "backlog")?;
    Some(format!("{}:status", &found[1]))
}

/// The changes that put the decisions on former items onto their subjects' statuses.
pub fn moved_decisions(
    saved: &HashMap<String, SavedDecision>,
    has_records: bool,
) -> Vec<(String, Option<SavedDecision>)> {
    let mut changes = BTreeMap::<String, Option<SavedDecision>>::new();
    let former = BTreeMap::from_iter(
        saved
            .keys()
            .filter_map(|id| Some((id, status_id(id, has_records)?))),
    );
    for (id, status) in former {
        let moved = saved[id].clone();
        let there = changes
            .get(&status)
            .map_or(saved.get(&status), Option::as_ref)
            .cloned();
        changes.insert(
            status,
            Some(there.map_or(moved.clone(), |there| joined(there, moved))),
        );
        changes.insert(id.clone(), None);
    }
    changes.into_iter().collect()
}

/// Merges two decisions on one status. No approved action is lost. Otherwise a decision on a step
/// wins over one on a flag.
fn joined(there: SavedDecision, moved: SavedDecision) -> SavedDecision {
    let waiting = |decision: &SavedDecision| match &decision.choice {
        Choice::Approve { action } | Choice::Lapsed { action, .. } if !action.is_keep() => {
            Some(action.clone())
        }
        _ => None,
    };
    match (waiting(&there), waiting(&moved)) {
        (Some(first), Some(second)) => {
            let action = first.plus(&second);
            let are_both_approved = [&there, &moved]
                .iter()
                .all(|it| matches!(it.choice, Choice::Approve { .. }));
            let choice = match there.basis.changes(&moved.basis) {
                None if are_both_approved => Choice::Approve { action },
                changes => Choice::Lapsed {
                    action,
                    changes: changes.unwrap_or_else(|| "it has changed".to_owned()),
                },
            };
            SavedDecision { choice, ..moved }
        }
        (Some(_), None) => there,
        (None, None) if moved.offered.is_none() && there.offered.is_some() => there,
        (None, _) => moved,
    }
}

/// The key of a draft for an item's action. It is stored, so it rests on the action's type and
/// never on its wording.
pub fn draft_key(id: &str, action: &Action) -> String {
    let with_text = action
        .parts()
        .iter()
        .find(|it| it.posts())
        .unwrap_or(action);
    match with_text {
        Action::Absorb { into, .. } => key_of(id, &format!("absorb {into}")),
        Action::Resolve { .. } => key_of(id, &ActionKind::Reply.to_string()),
        other => key_of(id, &other.kind().to_string()),
    }
}

fn key_of(id: &str, action_type: &str) -> String {
    format!(
        "{}\t{action_type}",
        status_id(id, false).as_deref().unwrap_or(id)
    )
}

/// The present key of a draft that was stored under its item's id and its action's wording.
pub fn present_draft_key(key: &str) -> Option<String> {
    let former = regex!(
        r"(?x) ^ ([^\t]*?) \  (?: (?:(?:label|type|assign|milestone|request)\ [^;]*;\ )*
            ( route\ [A-D]\ \S+ | close(?:,\ duplicate\ of\ \#\d+)? | reply(?:\ \+\ resolve)?
            | absorb\ into\ \d+ | amend\ \S+
            | add\ rule | nudge | comment | reopen | retitle | delete | defer | unpark
            | capture ) (?:;\ .*)? ) $"
    );
    let found = former.captures(key)?;
    let words = Vec::from_iter(found[2].split([' ', ',']));
    let action_type = match words[..] {
        ["nudge"] => "comment".to_owned(),
        ["add", "rule"] => "add-rule".to_owned(),
        ["absorb", "into", number] => format!("absorb {number}"),
        _ => words[0].to_owned(),
    };
    Some(key_of(&found[1], &action_type))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::item::Basis;
    use crate::domain::ticket::CloseReason;

    #[test]
    fn a_former_draft_gets_the_key_of_its_action() {
        let close = Action::close(String::new(), CloseReason::NotPlanned);
        let nudge = Action::Comment {
            body: String::new(),
            nudge: true,
        };
        for (id, action) in [
            ("a/b#1:nudge", nudge),
            (
                "a/b#1:status",
                Action::all_of([Action::comment("x"), Action::add_label("needs info")]),
            ),
            ("a/b#1:duplicate", Action::duplicate_of(2)),
            ("a/b#1:backlog", close),
            ("a/b#1/T:thread", Action::resolve(false)),
            ("a/b/specs/1 close.md:backlog", Action::absorb(3)),
            ("a/b#2:review Right src/a b.rs:4", Action::comment("")),
        ] {
            let former = format!("{id} {}", action.summary());
            assert_eq!(
                present_draft_key(&former),
                Some(draft_key(id, &action)),
                "{former}"
            );
            assert_eq!(present_draft_key(&draft_key(id, &action)), None);
        }
    }

    #[test]
    fn approvals_on_several_former_items_are_all_kept() {
        let decided = |name: &str, choice| {
            (
                format!("a/b#1:{name}"),
                SavedDecision {
                    choice,
                    basis: Basis::default(),
                    offered: None,
                },
            )
        };
        let actions = [Action::comment("Hello"), Action::remove_label("stale")];
        let saved = HashMap::from([
            decided(
                "status",
                Choice::Approve {
                    action: actions[0].clone(),
                },
            ),
            decided(
                "revived",
                Choice::Approve {
                    action: actions[1].clone(),
                },
            ),
            decided("waiting", Choice::Skip),
            decided("backlog", Choice::Skip),
        ]);
        let changes = BTreeMap::from_iter(moved_decisions(&saved, true));
        let Choice::Approve { action } = &changes["a/b#1:status"].as_ref().unwrap().choice else {
            panic!()
        };
        assert!(actions.iter().all(|it| action.includes(it)));
        assert_eq!(
            Vec::from_iter(changes.keys()),
            ["a/b#1:revived", "a/b#1:status", "a/b#1:waiting"]
        );
    }
}
