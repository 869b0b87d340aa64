//! A refresh keeps the rows of dormant issues and threads, and must show what a new console would.

use std::collections::BTreeSet;

use super::*;
use crate::domain::item::{Item, Kind};
use crate::sandbox::world::World;
use crate::tui::board::DecisionState;

/// Every item of every row, in the order in which they are listed.
fn all_rows(console: &Console) -> Vec<String> {
    let rows = console.driver.app.sitting.board.repos[0].rows.iter();
    let entries = rows.flat_map(|row| &row.entries);
    Vec::from_iter(entries.map(|entry| serde_json::to_string(&entry.item).unwrap()))
}

/// An item that was scanned again lies elsewhere in memory than the one that is held here.
fn is_kept(held: &Item, console: &Console) -> bool {
    let row = console.driver.app.sitting.board.row_of(&held.id).unwrap();
    let mut items = row.entries.iter().map(|entry| &*entry.item);
    items.any(|item| std::ptr::eq(item, &**held))
}

fn items_of(kind: Kind, console: &Console) -> Vec<Item> {
    let all = console.driver.app.sitting.board.entries();
    Vec::from_iter(all.map(|it| it.item.clone()).filter(|it| it.kind == kind))
}

#[test]
fn a_refresh_keeps_dormant_rows_and_wakes_those_that_a_change_bears_on() {
    let edits: [fn(&mut World); 4] = [
        |world| {
            let reporter = world.ticket(143).unwrap().author.clone().unwrap();
            let reply = world.new_comment(reporter, "Here is the entry.");
            world.ticket(143).unwrap().comments.push(reply);
        },
        |world| {
            let pull = world.ticket(155).unwrap();
            pull.body = Some("It fixes nothing yet.".to_owned());
            pull.touch();
        },
        |world| {
            world
                .ticket(137)
                .unwrap()
                .set_state("closed", Some("completed"), "mira")
        },
        |world| world.issues.retain(|issue| issue.number != 145),
    ];
    let rig = Rig::ordinary();
    let mut console = Console::open(&rig);
    let statuses = items_of(Kind::Status, &console);
    let dormant = statuses.iter().find(|it| it.id.contains("#143:")).unwrap();
    assert!(is_kept(dormant, console.keys("r")));
    assert_eq!(all_rows(&console), all_rows(&Console::open(&rig)));
    for edit in edits {
        // After another console has written the cache, the first refresh keeps nothing.
        let before = all_rows(console.keys("r"));
        edit(&mut rig.sandbox.server().world);
        let after = all_rows(console.keys("r"));
        assert_ne!(after, before);
        assert_eq!(after, all_rows(&Console::open(&rig)));
    }
}

#[test]
fn a_refresh_keeps_the_threads_of_an_untouched_pull_request_in_their_place() {
    let rig = Rig::ordinary();
    let mut console = Console::open(&rig);
    let number_of = |item: &Item| item.subject.target.number().unwrap();
    let pulls = BTreeSet::from_iter(items_of(Kind::Thread, &console).iter().map(number_of));
    assert!(pulls.len() > 1);
    for number in pulls {
        let before = items_of(Kind::Thread, console.keys("r"));
        {
            let world = &mut rig.sandbox.server().world;
            let threads = &mut world.ticket(number).unwrap().threads;
            threads.iter_mut().find(|it| !it.resolved).unwrap().resolved = true;
        }
        console.keys("r");
        for thread in &before {
            let id = &thread.id;
            let is_there = console.driver.app.sitting.board.row_of(id).is_some();
            assert_eq!(
                is_there && is_kept(thread, &console),
                number_of(thread) != number,
                "{id}"
            );
        }
        assert_eq!(all_rows(&console), all_rows(&Console::open(&rig)));
    }
}

#[test]
fn a_kept_row_loses_a_decision_that_another_console_took_back() {
    let rig = Rig::ordinary();
    let mut console = Console::open(&rig);
    let skipped = |it: &Console| it.driver.app.sitting.board.count(DecisionState::Skipped);
    let mut other = Console::open(&rig);
    other.keys("2s");
    assert_eq!(skipped(console.keys("r")), 1);
    other.keys("u");
    // Without a key, before which the decisions are read anyway.
    console.driver.start();
    console.driver.settle();
    assert_eq!(skipped(&console), 0);
}
