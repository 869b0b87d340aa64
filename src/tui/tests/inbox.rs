//! What is unseen stays so until it is shown or dismissed; and finding, answering and closing.

use std::collections::BTreeSet;

use serde_json::json;

use super::Console;
use crate::domain::status::Happening;
use crate::sandbox::world::Notification;
use crate::testing::Rig;

impl Console {
    /// The texts of the comments that are still unseen.
    fn unseen_comments(&self) -> BTreeSet<String> {
        let board = &self.driver.app.sitting.board;
        let mut texts = BTreeSet::new();
        for row in board.row_ids().map(|id| &board[id]) {
            let left = Vec::from_iter(row.still_unseen());
            for thing in row
                .unseen()
                .iter()
                .flat_map(|it| &it.things)
                .filter(|it| left.contains(&it.key))
            {
                if let Happening::Comment(at) = thing.what {
                    assert!(
                        row.needs_attention && row.is_undecided,
                        "{} is folded away",
                        row.key
                    );
                    texts.insert(row.ticket.as_ref().unwrap().comments[at].body.clone());
                }
            }
        }
        texts.retain(|it| it.starts_with("Remark"));
        texts
    }

    fn quit(mut self) {
        self.driver.finish().unwrap();
    }
}

fn open_numbers(rig: &Rig) -> Vec<u64> {
    let server = rig.sandbox.server();
    server
        .world
        .tickets()
        .filter(|it| it.is_open())
        .map(|it| it.number)
        .collect()
}

#[test]
fn a_comment_is_unseen_until_it_has_been_on_the_screen_and_never_again() {
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let rig = Rig::ordinary();
        let numbers = open_numbers(&rig);
        let mut expected = BTreeSet::new();
        let mut seen = 0;
        for week in 0..4 {
            for at in 0..6 {
                let body = format!("Remark {week}.{at} on the retries.");
                rig.meddle(
                    json!({ "number": random.choice(&numbers), "add_comment": { "body": body } }),
                );
                expected.insert(body);
            }
            let mut console = Console::open(&rig);
            assert_eq!(
                console.unseen_comments(),
                expected,
                "seed {seed}, week {week}"
            );
            for _ in 0..12 {
                let screen = console.screen();
                console.keys(
                    random
                        .choice(["j", "k", ";", ";", "J", "1", "4", "r"])
                        .unwrap(),
                );
                let left = console.unseen_comments();
                assert!(left.is_subset(&expected), "seed {seed}: {left:?} came back");
                for gone in expected.difference(&left) {
                    assert!(screen.contains(gone), "seed {seed}: no {gone} in\n{screen}");
                    seen += 1;
                }
                expected = left;
            }
            console.quit();
        }
        assert!(
            seen > 0 && !expected.is_empty(),
            "seed {seed} tries only one side"
        );
    }
}

#[test]
fn a_skip_dismisses_what_is_unseen_until_there_is_more() {
    let rig = Rig::ordinary();
    let number = open_numbers(&rig)[0];
    let remark = |body| rig.meddle(json!({ "number": number, "add_comment": { "body": body } }));
    remark("Remark one");
    let mut console = Console::open(&rig);
    console.keys(&format!("/#{number}<Enter>s"));
    console.quit();
    remark("Remark two");
    assert_eq!(
        Vec::from_iter(Console::open(&rig).unseen_comments()),
        ["Remark two"]
    );
}

#[test]
fn the_filter_finds_a_word_in_a_comment_and_shows_its_line() {
    let rig = Rig::ordinary();
    let number = open_numbers(&rig)[0];
    rig.meddle(
        json!({ "number": number, "add_comment": { "body": "Hello.\nThe Zeppelin crashes." } }),
    );
    Console::open(&rig)
        .keys("/zeppelin<Enter>")
        .shows(&format!("] #{number}"))
        .shows("Found: The Zeppelin crashes.");
}

#[test]
fn spam_is_closed_and_locked_without_a_word() {
    let rig = Rig::ordinary();
    let number = open_numbers(&rig)[0];
    let before = rig.ticket(number).comments.len();
    Console::open(&rig).keys(&format!("/#{number}<Enter>dspam<Enter>wy"));
    let issue = rig.ticket(number);
    assert_eq!(
        (
            issue.state_reason.as_deref(),
            issue.locked,
            issue.comments.len()
        ),
        (Some("not_planned"), true, before)
    );
}

#[test]
fn only_the_notifications_of_what_was_seen_are_marked_as_read() {
    let rig = Rig::ordinary();
    let numbers = open_numbers(&rig);
    let (seen, unseen) = (numbers[0], numbers[1]);
    for number in [seen, unseen] {
        rig.meddle(json!({ "number": number, "add_comment": { "body": "Remark" } }));
        let notification = Notification {
            number,
            unread: true,
            ..Notification::default()
        };
        rig.sandbox.server().world.notifications.push(notification);
    }
    let mut console = Console::open(&rig);
    console
        .keys(&format!("/#{seen}<Enter>s<Esc><Ctrl-n>"))
        .shows("cannot be undone");
    console
        .keys("<Enter>")
        .shows("Marked 1 notification as read");
    let server = rig.sandbox.server();
    assert_eq!(
        Vec::from_iter(server.world.notifications.iter().map(|it| it.unread)),
        [false, true]
    );
}

#[test]
fn more_context_keeps_the_flagged_line_in_view() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console.keys("2j");
    for _ in 0..3 {
        let screen = console.keys("+").sized(80, 24);
        let detail = screen.split_once("\n── ").unwrap().1;
        assert!(
            detail
                .lines()
                .any(|it| it.trim_start().starts_with('>') && it.contains("let tag")),
            "{screen}"
        );
    }
}
