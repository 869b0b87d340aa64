//! What the operator wrote is kept, and nothing else is posted in their name.

use super::Console;
use crate::domain::action::Action;
use crate::testing::Rig;

impl Console {
    fn approved_actions(&self) -> String {
        let approved = self.driver.app.sitting.board.approved();
        format!("{:?}", Vec::from_iter(approved.iter().map(|it| &it.action)))
    }
}

#[test]
fn a_reply_written_over_a_resolve_only_replies_until_it_is_resolved_by_a_key() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console.keys("2/rec:resolve<Enter>e But it is still wrong.<Ctrl-s>");
    let resolves = |console: &Console| match &console.driver.app.sitting.board.approved()[0].action
    {
        Action::Reply { body, resolve } if body.ends_with("still wrong.") => *resolve,
        other => panic!("{other:?}"),
    };
    assert!(!resolves(&console));
    assert!(resolves(console.keys("gD")));
}

#[test]
fn two_consoles_keep_both_their_replies_and_both_their_drafts() {
    let rig = Rig::ordinary();
    for finish in ["<Esc>", "<Ctrl-s>"] {
        let mut consoles = [Console::open(&rig), Console::open(&rig)];
        for (console, text) in consoles.iter_mut().zip(["First", "Second"]) {
            console.keys("/rec:keep<Enter>e").keys(text);
        }
        for console in &mut consoles {
            console.keys(finish).driver.finish().unwrap();
        }
        let later = Console::open(&rig);
        let kept = match finish {
            "<Esc>" => format!("{:?}", later.driver.app.sitting.drafts),
            _ => later.approved_actions(),
        };
        assert!(kept.contains("First") && kept.contains("Second"), "{kept}");
    }
}

#[test]
fn two_consoles_keep_both_their_comments_in_one_review() {
    let rig = Rig::new();
    let review = |console: &mut Console| _ = console.keys("4/#45<Enter><Enter>]jj");
    let mut consoles = [Console::open(&rig), Console::open(&rig)];
    consoles.iter_mut().for_each(review);
    consoles[0]
        .keys("cFirst remark<Ctrl-s>")
        .shows("1 comment to post");
    consoles[1].keys("cSecond remark<Ctrl-s>");
    let mut later = Console::open(&rig);
    review(&mut later);
    later.keys("w").shows("First remark").shows("Second remark");
}

#[test]
fn a_reply_that_could_not_be_saved_holds_up_the_quit_and_is_saved_later() {
    let rig = Rig::ordinary();
    let mut console = Console::open(&rig);
    let store = rusqlite::Connection::open(console.driver.first_engine().console().path()).unwrap();
    let refusal =
        "CREATE TRIGGER full BEFORE INSERT ON decisions BEGIN SELECT raise(FAIL, 'disk full'); END";
    store.execute_batch(refusal).unwrap();
    console
        .keys("/rec:keep<Enter>eMy reply<Ctrl-s>")
        .shows("not saved");
    console.keys("<Esc>q").shows("Your work is not saved");
    assert!(format!("{:#}", console.driver.finish().unwrap_err()).contains("My reply"));

    store.execute_batch("DROP TRIGGER full").unwrap();
    assert!(console.keys("q").driver.finish().is_ok());
    assert!(Console::open(&rig).approved_actions().contains("My reply"));
}

#[test]
fn leaving_the_preview_after_a_push_reloads_the_review_with_its_drafts() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console.keys("4/#45<Enter><Enter>]jjcMy remark<Ctrl-s>");
    let snapshot = console.driver.app.sitting.board.snapshots().next().unwrap();
    let head = snapshot.tickets[&45]
        .pull
        .as_ref()
        .unwrap()
        .head_sha
        .clone();
    let tree = format!("{head}^{{tree}}");
    let pushed = rig.git(&["commit-tree", &tree, "-p", &head, "-m", "More"]);
    rig.meddle(serde_json::json!({ "number": 45, "set": { "head_sha": pushed.trim() } }));
    console.keys("w<Esc>").shows("The author has pushed");
    console
        .keys("w")
        .shows("My remark")
        .shows("Checked just now");
}
