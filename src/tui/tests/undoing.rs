//! What the queue shows after a run, a refresh and an undo.

use super::*;
use crate::tui::board::DecisionState;

#[test]
fn no_approval_comes_back_with_an_undo_though_two_tasks_wrote_on_its_issue() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console.keys("A3A");
    let approved = console.approved().join("\n");
    assert!(approved.contains("; label -bot:in-progress"), "{approved}");
    assert!(approved.contains("refs/claims/issue-40"), "{approved}");

    console.keys("wy<Esc>rUy<Esc>");
    assert!(rig.ticket(40).has_label("bot:in-progress"));
    assert_eq!(console.approved(), Vec::<String>::new());
}

#[test]
fn a_thread_that_an_undo_opens_again_still_has_its_evidence() {
    let rig = Rig::ordinary();
    let mut console = Console::open(&rig);
    let addressed = |console: &Console| {
        let entries = console.driver.app.sitting.board.entries();
        entries.filter(|it| it.item.is_addressed()).count()
    };
    let before = addressed(&console);
    assert!(addressed(console.keys("2Awy<Esc>r")) < before);
    assert_eq!(addressed(console.keys("Uy<Esc>")), before);
    assert!(
        console
            .driver
            .app
            .sitting
            .board
            .count(DecisionState::Skipped)
            > 0
    );
}

#[test]
fn a_list_that_has_shrunk_to_fit_is_shown_from_its_top() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console.keys("2AG").sized(80, 14);
    let after_run = console.keys("wy<Esc>").sized(80, 40);
    assert!(
        after_run.contains("unanswered Should we add jitter"),
        "{after_run}"
    );
}
