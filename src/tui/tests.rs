//! These tests type keys and check the screen, on the demo project at a fixed size and time.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use serde_json::json;

mod inbox;
mod keeping;
mod pictures;
mod renewing;
mod undoing;

use super::screens::editor::EditorDialog;
use super::*;
use crate::testing::Rig;

struct Console {
    driver: Driver,
    root: String,
}

impl Console {
    fn open(rig: &Rig) -> Self {
        let mut driver = Driver::new(
            Fleet(vec![rig.engine().into()]),
            rig.runtime.handle().clone(),
        )
        .unwrap();
        driver.app.sitting.look.ascii = false;
        driver.folder = rig.project.1.path().to_owned();
        driver.start();
        driver.settle();
        Self {
            driver,
            root: rig
                .project
                .1
                .path()
                .file_name()
                .unwrap()
                .to_string_lossy()
                .into_owned(),
        }
    }

    /// Types the text. A special key is written as its name in angle brackets, such as `<Enter>`.
    fn keys(&mut self, keys: &str) -> &mut Self {
        for found in crate::text::regex!(r"<[A-Z][\w-]+>|.").find_iter(keys) {
            let key = match found.as_str() {
                "<Enter>" => KeyCode::Enter.into(),
                "<Esc>" => KeyCode::Esc.into(),
                "<Tab>" => KeyCode::Tab.into(),
                name if name.starts_with("<Ctrl-") => KeyEvent::new(
                    KeyCode::Char(name.chars().nth(6).unwrap()),
                    KeyModifiers::CONTROL,
                ),
                letter => KeyCode::Char(letter.chars().next().unwrap()).into(),
            };
            self.driver.handle(ConsoleMessage::Key(key));
            self.driver.settle();
        }
        self
    }

    fn sized(&self, width: u16, height: u16) -> String {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| self.driver.app.draw(frame)).unwrap();
        let line = |cells: &[ratatui::buffer::Cell]| {
            let mut line = String::new();
            for (column, cell) in cells.iter().enumerate() {
                if crate::text::width(&line) <= column {
                    line += cell.symbol();
                }
            }
            line.trim_end().replace(&self.root, ".tmp......")
        };
        terminal
            .backend()
            .buffer()
            .content
            .chunks(width.into())
            .map(line)
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn screen(&self) -> String {
        self.sized(100, 30)
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        assert!(
            self.screen().contains(text),
            "no {text:?} in\n{}",
            self.screen()
        );
        self
    }

    fn approved(&self) -> Vec<String> {
        self.driver
            .app
            .sitting
            .board
            .approved()
            .iter()
            .map(|item| format!("{} {}", item.subject.target.name(), item.action.summary()))
            .collect()
    }
}

#[test]
fn a_sitting_from_the_queue_to_the_checklist_and_back() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    insta::assert_snapshot!("issues", console.screen());
    insta::assert_snapshot!("override", console.keys("jjjd").screen());
    console
        .keys("route c<Enter>kkxcompl<Enter><Ctrl-s>")
        .shows("its comment is empty")
        .keys("Shipped.<Ctrl-s>js");
    insta::assert_snapshot!("threads", console.keys("2A").sized(150, 30));
    insta::assert_snapshot!("preview", console.keys("w").screen());
    console
        .keys("<Enter>")
        .shows("│ - **recommended_path:** C")
        .keys("<Enter><Enter><Enter>");
    assert_eq!(rig.writes(), 0);

    rig.fault(json!({ "match": "Resolve", "status": 403 }));
    insta::assert_snapshot!("checklist", console.keys("y").screen());
    assert_eq!(
        (rig.ticket(49).labels, rig.ticket(51).is_open()),
        (vec!["bug".to_owned(), "multi-task".to_owned()], false)
    );
    console.keys("S").shows("Saved as tidewatch-run-1.md");
    let export = std::fs::read_to_string(rig.project.1.path().join("tidewatch-run-1.md")).unwrap();
    assert!(
        export.contains("失敗する\" — #51 comment present once, closed as completed"),
        "{export}"
    );

    console
        .keys("<Esc>b")
        .shows("Run 1")
        .keys("<Enter>Gu")
        .shows("Undo of run 1 for harbor/ferry: 1 item, 2 steps")
        .keys("y")
        .shows("Run 2 (undo of run 1): 1 verified");
    assert!(rig.ticket(51).is_open());
}

#[test]
fn every_box_takes_readline_keys() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console
        .keys("/nothing such<Ctrl-u>#52<Ctrl-j>")
        .shows("/ #52");
    console.keys("dzzzz<Ctrl-u>route c<Ctrl-j>");
    assert_eq!(console.approved(), ["#52 route C multi-task"]);
    console
        .keys("/<Ctrl-u>#47<Enter>xcompl<Enter>First<Ctrl-j>wrong<Ctrl-u>second<Ctrl-u><Ctrl-_>");
    let Some(editor) = console.driver.app.top().downcast::<EditorDialog>() else {
        panic!("{}", console.screen())
    };
    assert_eq!(editor.text(), "First\nsecond");
}

#[test]
fn decisions_survive_quitting_and_lapse_when_the_subject_changes() {
    let rig = Rig::new();
    let mut first = Console::open(&rig);
    first.keys("aasHday<Enter>q");
    assert!(first.driver.app.has_quit());
    first.driver.finish().unwrap();

    rig.meddle(json!({ "number": 50, "add_comment": { "body": "News" } }));
    let mut second = Console::open(&rig);
    assert_eq!(second.approved(), ["#52 route D quick-fix"]);
    second
        .shows("[!] #50")
        .keys("w")
        .shows("#50 left out: since you decided, there is a new comment")
        .keys("<Esc>");
    assert!(!second.screen().contains("] #49") && !second.screen().contains("] #51"));
    second
        .keys("./#49<Enter>")
        .shows("[-] #49")
        .shows("until 2026-03-03");
}

#[test]
fn a_batch_is_what_is_visible_and_one_step_of_undo() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console
        .keys("/lable:bug<Enter>A")
        .shows("did you mean label:?");
    assert!(console.approved().is_empty());
    console.keys("<Esc>/label:BUG,enhancement -author:tomas age:<10d \"-run\",token<Enter>A");
    assert_eq!(
        console.approved(),
        ["#49 route B standard"],
        "a guessed quick fix takes a key of its own"
    );
    assert!(console.keys("u").approved().is_empty());
    assert_eq!(console.keys("<Ctrl-r>").approved().len(), 1);

    console.keys("u<Esc>gvjLhelp<Tab>triage<Enter>");
    assert_eq!(
        console.approved(),
        [
            "#52 label +help wanted +triage",
            "#50 label +help wanted +triage"
        ]
    );
    console.keys("2A").shows("Approved 3 items; 4 left for you");
}

#[test]
fn an_edited_text_is_what_is_posted_and_a_draft_outlives_esc() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console.keys("2je Thanks!<Esc>q");
    assert_eq!(
        console.driver.finish().unwrap(),
        ["A draft is kept on #48; choose the same action to go on."]
    );
    let mut console = Console::open(&rig);
    console.keys("2je").shows("Thanks!");
    console
        .driver
        .handle(ConsoleMessage::Paste("\rSecond line".to_owned()));
    console.keys("<Ctrl-s>wy");
    let posted = rig.ticket(48).threads[0]
        .comments
        .last()
        .unwrap()
        .body
        .clone();
    assert!(
        posted.starts_with("The flagged lines (src/net.rs:5) changed in ")
            && posted.contains(". Thanks!\nSecond line\n"),
        "{posted}"
    );
}

#[test]
fn a_refresh_keeps_the_cursor_and_cannot_slip_a_change_under_an_open_dialog() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console.keys("jjjxnot<Enter>Bye");
    rig.meddle(json!({ "number": 52, "set": { "state": "closed" } }));
    rig.meddle(json!({ "number": 49, "add_comment": { "body": "Do not close" } }));
    console.driver.start();
    console.driver.settle();
    console.keys("<Ctrl-s>k").shows("> [!] #49");
    assert!(console.approved().is_empty());
}

#[test]
fn a_failed_sync_shows_the_cache_and_never_an_empty_all_clear() {
    let rig = Rig::new();
    rig.fault(json!({ "times": -1, "status": 503 }));
    Console::open(&rig)
        .shows("Sync failed: GitHub answered 503")
        .shows("not read");
    rig.sandbox.server().faults.clear();
    Console::open(&rig);
    rig.fault(json!({ "times": -1, "status": 503 }));
    Console::open(&rig)
        .shows("offline, synced just now")
        .shows("#52");
}

#[test]
fn every_screen_draws_at_every_size_without_control_characters() {
    let rig = Rig::new();
    {
        let mut server = rig.sandbox.server();
        let issue = server.world.ticket(52).unwrap();
        issue.title = "\x1b[2J\x1b]0;x\x07 長い題名 👨‍👩‍👧 \u{202e}".repeat(9);
        issue.body = None;
    }
    let mut console = Console::open(&rig);
    console.shows("^[[2J");
    for keys in [
        "", "<Tab>", "<Esc>?", "<Esc>d", "<Esc>e", "<Esc>/", "<Esc>2", "3", "Aw", "<Enter>", "y",
        "<Esc>b",
    ] {
        console.keys(keys);
        for (width, height) in [
            (1, 1),
            (10, 11),
            (39, 30),
            (40, 10),
            (41, 11),
            (59, 12),
            (79, 24),
            (80, 14),
            (139, 10),
            (140, 50),
        ] {
            let screen = console.sized(width, height);
            assert!(
                !screen
                    .chars()
                    .any(|c| (c.is_control() && c != '\n') || c == '\u{202e}')
            );
            assert_eq!(
                screen.replace('\n', " ").contains("too small"),
                (10..40).contains(&width)
            );
        }
    }
    console.driver.app.sitting.look.ascii = true;
    assert!(console.keys("<Esc>2?").screen().is_ascii());
}

#[test]
fn deferring_has_a_form_and_absorbing_a_picker_and_an_editable_diff() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console
        .keys("/#40 is:issue<Enter>ddefer<Enter><Enter>")
        .shows("needs a trigger")
        .keys("<Tab>src/net.rs<Tab>2027-13-01<Enter>")
        .shows("is not a date");
    insta::assert_snapshot!(
        "defer",
        console
            .keys("<Ctrl-w><Ctrl-w><Ctrl-w><Ctrl-w><Ctrl-w>2027-03-01")
            .screen()
    );
    console.keys("<Enter><Esc>/#44<Enter>dabsorb<Enter>lrgfiles<Enter>");
    insta::assert_snapshot!("absorb", console.keys("<Ctrl-n><Ctrl-e> Really.").screen());
    console.keys("<Ctrl-s>wy").shows("Run 1: 2 verified");
    assert!(
        rig.ticket(40)
            .body
            .unwrap()
            .ends_with("**Trigger:** on 2027-03-01\n**Watched paths:** `src/net.rs`\n")
    );
    let target = rig.ticket(33).body.unwrap();
    assert!(
        target.contains("5 GB fails. Really.")
            && target.contains("64 MB parts\n- Remember finished parts"),
        "{target}"
    );
}

#[test]
fn a_similar_issue_is_shown_side_by_side_and_can_be_made_the_original() {
    let mut console = Console::open(&Rig::new());
    console.keys("/#51<Enter>").shows("Similar older issues");
    insta::assert_snapshot!("compare", console.keys("=").screen());
    assert_eq!(
        console.keys("lhx<Ctrl-s>").approved(),
        ["#51 close, duplicate of #41"]
    );
}

#[test]
fn a_saved_reply_is_filled_in_for_each_row_and_the_picker_assigns() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console
        .keys("vjdreply: ask<Enter>")
        .shows("@{author}")
        .keys("<Ctrl-s>jdassign<Enter><Enter>dmilestone<Enter>1.0<Enter>wy");
    let starts = |number, text| rig.ticket(number).comments[0].body.starts_with(text);
    assert!(starts(52, "Thanks, @mira.") && starts(50, "Thanks, @tomas."));
    assert_eq!(
        (rig.ticket(51).assignees, rig.ticket(49).milestone),
        (vec!["you".to_owned()], Some(1))
    );
    console.shows("4 verified");
}

#[test]
fn a_pull_request_is_walked_from_its_first_thread_to_its_closing_report() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    insta::assert_snapshot!("then_and_now", console.keys("2j").sized(100, 40));
    console
        .keys("+")
        .shows("pub fn upload")
        .keys("-}}}")
        .shows("> [ ] changed    nit: rename")
        .keys("{/is:awaiting -is:bot<Enter>")
        .shows("5 of 8");
    console
        .keys("<Esc>gjajdexplain<Enter>cargo<Enter>")
        .shows("> Run \\`cargo test\\` before every commit.")
        .keys("<Ctrl-s>wy")
        .shows("2 verified");
    console
        .keys("<Esc>gT")
        .shows("1 done, 1 open question")
        .shows("Replied (run 1); queue")
        .keys("S")
        .shows("Saved as pr-48-report.md");
    console
        .keys("<Esc>Vresolved<Enter>dreopen<Enter>wy")
        .shows("thread unresolved");
    assert!(!rig.ticket(48).threads[0].resolved);
}

#[test]
fn rows_are_sorted_grouped_and_approved_by_rule_and_a_view_outlives_the_sitting() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console
        .keys("/sort:age<Enter>")
        .shows("> [ ] #21")
        .keys("<Esc>/kind:route group:rec<Enter>");
    insta::assert_snapshot!("grouped", console.screen());
    assert_eq!(
        console
            .keys("Vmine<Enter><Ctrl-a>quick-fix<Enter>")
            .approved(),
        ["#43 route D quick-fix"]
    );
    assert_eq!(
        console.keys("u<Ctrl-a>high<Enter>").approved(),
        ["#43 route D quick-fix"]
    );
    Console::open(&rig)
        .keys(":view mine<Enter>")
        .shows("/ kind:route group:rec")
        .keys(":w<Enter>")
        .shows("Plan for harbor/ferry: 1 item");
}

#[test]
fn approving_a_row_takes_no_close_that_the_list_does_not_show() {
    let mut console = Console::open(&Rig::new());
    assert_eq!(
        console.keys("/#44<Enter>a").approved(),
        ["#44 route B standard"]
    );
    assert_eq!(
        console.keys("u<Esc>/rec:duplicate<Enter>a").approved(),
        ["#44 close, duplicate of #33"]
    );
}

#[test]
fn actions_add_up_on_a_row_and_come_off_one_by_one() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console.keys(
        "/#52<Enter>Lhelp<Enter>dcomment<Enter>Thanks, \
        @{author}.<Ctrl-s>dmilestone<Enter>1.0<Enter>dlock<Enter><Enter>",
    );
    console
        .keys("Xlock<Enter>w")
        .shows("Thanks, @mira.")
        .keys("y")
        .shows("1 verified");
    let issue = rig.ticket(52);
    assert!(issue.has_label("help wanted") && issue.milestone == Some(1) && !issue.locked);
    assert!(issue.comments[0].body.starts_with("Thanks, @mira."));
}

#[test]
fn what_arrives_before_the_first_key_is_under_the_cursor() {
    let rig = Rig::new();
    rig.meddle(json!({ "number": 52, "set": { "state": "closed" } }));
    Console::open(&rig).shows("> [ ] #50");
    rig.meddle(json!({ "number": 52, "set": { "state": "open" } }));
    Console::open(&rig).shows("> [ ] #52");
}

#[test]
fn a_skip_over_a_range_keeps_what_the_operator_chose() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console
        .keys("dretitle<Enter> again<Enter>")
        .shows("[/] #52");
    let chosen = console.approved();
    assert_eq!(console.keys("gvjjs").approved(), chosen);
    console.keys("u").shows("3 decisions taken back");
}

#[test]
fn a_closed_issue_is_found_and_reopened() {
    let rig = Rig::new();
    rig.meddle(json!({ "number": 52, "set": { "state": "closed" } }));
    let mut console = Console::open(&rig);
    assert!(!console.keys(".").screen().contains("#52"));
    console
        .keys("/is:closed #52<Enter>")
        .shows("(closed)")
        .keys("dreopen<Enter>wy")
        .shows("1 verified");
    assert!(rig.ticket(52).is_open());
}

#[test]
fn a_users_key_wins_over_a_later_default() {
    let mut rig = Rig::new();
    rig.options.assignments.push("keys.filter=f".to_owned());
    Console::open(&rig).keys("f#52<Enter>").shows("/ #52");
}

const FILTER: &[&str] = &[
    "label:",
    "age:>",
    "updated:<",
    "is:",
    "-",
    "conf:>=",
    "sort:",
    "group:",
    "path:",
    "30d",
    "9999999y",
    "@me",
    "#",
    "rec:",
    "no:",
];

proptest::proptest! {
    #![proptest_config(crate::fuzz::config())]

    #[test]
    fn any_filter_is_read_or_refused_in_words(text in crate::fuzz::texts(FILTER)) {
        for term in [text.as_str()].into_iter().chain(text.split_whitespace()) {
            proptest::prop_assert!(super::filter::Filter::parse(term).err().is_none_or(
                |why| !why.is_empty()));
        }
    }
}

#[test]
fn pull_requests_are_grouped_by_whose_move_it_is_and_a_merge_is_approved_alone() {
    let rig = Rig::new();
    let approval = json!([{ "author": { "login": "mira", "association": "MEMBER" },
        "state": "APPROVED", "submitted_at": crate::testing::days_ago(1) }]);
    for number in [27, 39] {
        rig.sandbox.server().world.ticket(number).unwrap().reviews =
            serde_json::from_value(approval.clone()).unwrap();
    }
    let mut console = Console::open(&rig);
    insta::assert_snapshot!("pulls", console.keys("4.").screen());
    console.keys("/state:ready<Enter>A");
    console
        .keys("gvja")
        .shows("A merge or a held run cannot be undone");
    console
        .keys("<Esc>gfa")
        .shows("A merge or a held run cannot be undone");
    assert!(console.approved().is_empty());
    assert_eq!(console.keys("fga").approved(), ["#39 merge"]);
    console
        .keys("w")
        .shows("into main cannot be undone")
        .keys("y")
        .shows("1 verified");
    assert!(rig.ticket(39).merged_at.is_some() && rig.ticket(27).is_open());
}

#[test]
fn a_narrow_header_names_the_repository_without_its_owner_before_it_leaves_the_name_out() {
    let rig = Rig::ordinary();
    let console = Console::open(&rig);
    let first_word = |width| {
        let screen = console.sized(width, 24);
        screen.split_whitespace().next().unwrap().to_owned()
    };
    let mut names = Vec::from_iter((70..=100).rev().map(first_word));
    names.dedup();
    assert_eq!(names[..3], ["tidewatch", "harbor/ferry", "ferry"]);
}

#[test]
fn pull_requests_are_filtered_by_their_columns_and_sent_to_a_reviewer() {
    let rig = Rig::new();
    let mut console = Console::open(&rig);
    console
        .keys("4/checks:failing approvals:0 size:<9 conflicts:no waiting:>1d turn:author<Enter>")
        .shows("1 of 4 shown")
        .shows("failed    test (windows)");
    console.keys("drequest<Enter>acme/storage<Enter>");
    assert_eq!(console.approved(), ["#45 request acme/storage"]);
}
