//! What only the sandbox can stage for a sync: vanished issues, renames, gaps and older servers.

use serde_json::json;

use crate::domain::item::Scope;
use crate::domain::snapshot::Snapshot;
use crate::sandbox::{Call, world};
use crate::testing::{Rig, days_ago};

pub fn synced(rig: &Rig) -> Snapshot {
    let engine = rig.engine();
    rig.runtime
        .block_on(engine.sync(&Scope::all(), &|_| ()))
        .unwrap();
    engine.snapshot(&Scope::all()).unwrap()
}

pub fn take_log(rig: &Rig) -> Vec<Call> {
    std::mem::take(&mut rig.sandbox.server().log)
}

pub fn calls_of<'a>(log: &'a [Call], operation: &'a str) -> impl Iterator<Item = &'a Call> {
    log.iter()
        .filter(move |call| call.operation.as_deref() == Some(operation))
}

pub fn add_issues(rig: &Rig, count: u64) {
    let issue = |number| world::Ticket {
        number,
        title: "More".to_owned(),
        created_at: days_ago(30),
        ..Default::default()
    };
    rig.sandbox
        .server()
        .world
        .issues
        .extend((1000..1000 + count).map(issue));
}

#[test]
fn a_deleted_issue_and_a_renamed_label_are_noticed() {
    let rig = Rig::new();
    synced(&rig);
    {
        let world = &mut rig.sandbox.server().world;
        world.issues.retain(|issue| issue.number != 46);
        world.labels[0].name = "defect".to_owned();
    }
    let snapshot = synced(&rig);
    assert!(snapshot.ticket(46).is_none());
    assert_eq!(snapshot.ticket(52).unwrap().labels, ["defect"]);
}

#[test]
fn an_interrupted_first_sync_keeps_its_pages_and_goes_on_from_there() {
    let rig = Rig::new();
    add_issues(&rig, 220);
    let digests = 1;
    let open = rig
        .sandbox
        .server()
        .world
        .issues
        .iter()
        .filter(|issue| issue.is_open())
        .count()
        - digests;
    rig.fault(json!({ "match": " Issues$", "skip": 2, "times": -1 }));
    let engine = rig.engine();
    assert!(
        rig.runtime
            .block_on(engine.sync(&Scope::all(), &|_| ()))
            .is_err()
    );
    let partial = engine.snapshot(&Scope::all()).unwrap();
    // Two pages, and whatever the pull requests link to.
    assert!((200..open).contains(&partial.open_issues().count()));
    assert!(partial.unread.contains_key(&Scope::Issues));

    let sizes = |rig: &Rig| {
        let log = take_log(rig);
        calls_of(&log, "Issues")
            .filter(|call| call.body["variables"]["states"][0] == "OPEN")
            .map(|call| call.body["variables"]["first"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(sizes(&rig)[..10], [100, 100, 100, 50, 25, 12, 6, 3, 1, 1]);
    rig.sandbox.server().faults.clear();
    assert_eq!(
        (synced(&rig).open_issues().count(), sizes(&rig)),
        (open, vec![100])
    );
}

#[test]
fn a_null_among_the_nodes_is_fetched_by_its_number() {
    let rig = Rig::new();
    rig.fault(json!({ "match": " Issues$", "effect": "null_node" }));
    let snapshot = synced(&rig);
    assert!(snapshot.ticket(52).is_some() && snapshot.unread.is_empty());

    rig.meddle(json!({ "number": 52, "add_comment": { "body": "News" } }));
    rig.fault(json!({ "match": "ChangedIssues", "effect": "null_node" }));
    let snapshot = synced(&rig);
    assert!(snapshot.unread.is_empty());
    assert_eq!(snapshot.ticket(52).unwrap().comments.len(), 1);
}

#[test]
fn a_change_that_loses_even_its_number_is_reported_and_asked_for_again() {
    let rig = Rig::new();
    synced(&rig);
    rig.meddle(json!({ "number": 52, "add_comment": { "body": "News" } }));
    rig.fault(json!({ "match": "ChangedIssues|IssueNumbers", "effect": "null_node", "times": 2 }));
    assert!(synced(&rig).unread[&Scope::Issues].contains("Something went wrong"));
    assert_eq!(synced(&rig).ticket(52).unwrap().comments.len(), 1);
}

#[test]
fn an_older_server_is_asked_again_without_the_fields_it_lacks() {
    let rig = Rig::new();
    rig.sandbox.server().lacking = ["issueType", "subIssuesSummary", "originalStartLine"]
        .map(str::to_owned)
        .to_vec();
    let snapshot = synced(&rig);
    assert!(snapshot.unread.is_empty() && snapshot.ticket(48).unwrap().threads().len() == 5);
}

#[test]
fn single_sign_on_is_explained() {
    let rig = Rig::new();
    rig.fault(
        json!({ "status": 403, "message": "Resource protected by organization SAML enforcement." }),
    );
    let error = rig
        .runtime
        .block_on(rig.engine().sync(&Scope::all(), &|_| ()))
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("authorise the token at https://github.example/settings/tokens")
    );
}
