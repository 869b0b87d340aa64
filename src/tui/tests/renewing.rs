//! A refresh keeps the rows of dormant issues, and must show what a new console would.

use super::*;
use crate::sandbox::world::World;

/// Every item of every row, in the order in which they are listed.
fn all_rows(console: &Console) -> Vec<String> {
    let rows = console.driver.app.sitting.board.repos[0].rows.iter();
    let entries = rows.flat_map(|row| &row.entries);
    Vec::from_iter(entries.map(|entry| serde_json::to_string(&*entry.item).unwrap()))
}

/// Where the issue's status item lies in memory, which tells a kept row from one that was scanned again.
fn address(console: &Console, number: u64) -> usize {
    let id = format!("harbor/ferry#{number}:status");
    let row = console.driver.app.sitting.board.row_of(&id).unwrap();
    std::ptr::from_ref::<crate::model::Item>(&row.entries[0].item) as usize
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
    let before = address(&console, 143);
    assert_eq!(address(console.keys("r"), 143), before);
    for edit in edits {
        let before = all_rows(&console);
        edit(&mut rig.sandbox.server().world);
        let after = all_rows(console.keys("r"));
        assert_ne!(after, before);
        assert_eq!(after, all_rows(&Console::open(&rig)));
    }
}
