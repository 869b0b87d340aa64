//! Pull requests by Dependabot and Renovate.

use serde_json::{Value, json};

use crate::pulls::{YESTERDAY, check, pull, scan, status};
use crate::support::terminal::Terminal;
use crate::support::*;

fn update(number: u64, title: &str, more: Value) -> Value {
    let mut update = pull(
        number,
        json!({
            "title": title, "author": { "login": "dependabot", "bot": true }, "fork": false,
            "files": [{ "path": "Cargo.lock" }], "checks": [check(Some("success"), YESTERDAY)],
        }),
    );
    update["commits"][0]["verified"] = true.into();
    for (key, value) in more.as_object().into_iter().flatten() {
        update[key] = value.clone();
    }
    update
}

fn patch(number: u64, more: Value) -> Value {
    update(
        number,
        &format!("Bump crate{number} from 1.2.3 to 1.2.4"),
        more,
    )
}

#[test]
fn only_a_small_green_update_that_is_all_the_bot_s_is_prefilled() {
    let mut unsigned = patch(5, Value::Null);
    unsigned["commits"][0]["verified"] = false.into();
    let pulls = json!([
        update(1, "Bump a from 1.2.3 to 1.3.0", Value::Null),
        update(2, "Bump b from 1.2.3 to 2.0.0", Value::Null),
        update(3, "Bump c from 0.2.3 to 0.3.0", Value::Null),
        update(4, "Bump d from 1.2.3 to 1.2.4-rc1", Value::Null),
        unsigned,
        patch(
            6,
            json!({ "files": [{ "path": "Cargo.lock" }, { "path": "src/lib.rs" }] })
        ),
        patch(7, json!({ "checks": [] })),
        patch(8, json!({ "checks": [check(None, YESTERDAY)] })),
        patch(
            9,
            json!({ "comments": [said("mira", "This one has a regression.", 1)] })
        ),
        patch(10, json!({ "author": { "login": "dependabot" } })),
        update(11, "Bump e from 1.0.0 to 1.0.1", Value::Null),
        update(12, "Bump e from 1.0.0 to 1.0.2", Value::Null),
        patch(
            13,
            json!({ "mergeable": false, "mergeable_state": "dirty" })
        ),
        patch(14, json!({ "checks": [check(Some("skipped"), YESTERDAY)] })),
        patch(
            15,
            json!({ "reviews": [{ "author": { "login": "scanner", "bot": true },
                "state": "CHANGES_REQUESTED", "submitted_at": YESTERDAY }] })
        ),
    ]);
    let plan = scan(&Machine::empty().serving(json!({ "pulls": pulls })));
    let merging =
        (1..=15).filter(|it| status(&plan, *it)["details"]["step"] == "approve-and-merge");
    assert_eq!(Vec::from_iter(merging), [1, 12]);
    assert_eq!(
        status(&plan, 2)["details"]["dependency"],
        json!({ "name": "b", "from": "1.2.3", "to": "2.0.0" })
    );
    assert_eq!(status(&plan, 11)["note"], "replaced by #12");
    assert_eq!(status(&plan, 13)["action"]["body"], "@dependabot rebase");
    assert!(list(&plan["items"]).iter().all(|it| it["batch"] == false));
}

#[test]
fn twenty_green_updates_are_merged_in_five_keystrokes_and_the_major_one_is_left() {
    let asked = json!({ "requested_reviewers": ["me"] });
    let mut pulls = Vec::from_iter((1..=20).map(|it| patch(it, asked.clone())));
    pulls.push(update(21, "Bump big from 1.0.0 to 2.0.0", Value::Null));
    let world = json!({ "pulls": pulls, "required_approvals": 1, "require_up_to_date": false });
    let machine = Machine::empty().serving(world);
    let mut terminal = Terminal::open(&machine, &["--now", NOW]);
    terminal
        .shows("synced just now")
        .keys("4")
        .shows("Dependency updates")
        .shows("approve and merge");
    terminal
        .keys("faw")
        .shows("press y")
        .keys("y")
        .shows("20 verified");
    let is_merged = |number| machine.server().ticket(number)["merged_at"].is_string();
    assert!((1..=20).all(is_merged) && !is_merged(21));
}

#[test]
#[ignore = "needs the reference server, where a merge moves the base"]
fn an_update_that_the_last_merge_put_behind_is_left_unapproved_for_the_bot() {
    let mut machine = Machine::empty()
        .serving(json!({ "pulls": [patch(1, Value::Null), patch(2, Value::Null)] }));
    machine.set("TIDEWATCH_GITHUB_READ_LAG_MS", "6000");
    machine.server().configure(json!({ "mergeability_lag": 1 }));
    let plan = machine.plan(
        scan(&machine),
        &[("#1:status", Value::Null), ("#2:status", Value::Null)],
    );
    machine
        .run(&["apply", &plan])
        .exits(1)
        .says("1 verified")
        .says("up to date with main");
    assert_eq!(machine.server().writes(), 2);
}
