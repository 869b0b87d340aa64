use super::*;
use crate::domain::step::NewReview;
use crate::domain::ticket::Label;
use Probe::{Done, Pending};

type Script = Vec<(Observation, Move)>;

fn label() -> Step {
    Step::Label {
        number: 1,
        name: "bug".to_owned(),
        present: true,
    }
}

fn review() -> Step {
    let review = NewReview {
        number: 1,
        head: "abc".to_owned(),
        event: crate::domain::step::ReviewEvent::Comment,
        body: String::new(),
        marker: String::new(),
        comments: Vec::new(),
    };
    Step::Review { review }
}

fn cleanup() -> Step {
    Step::LabelDefinition {
        label: Label::new("bug", ""),
        present: false,
    }
}

fn read(probe: Probe) -> Observation {
    Observation::Read {
        probe,
        set_by_other: None,
    }
}

fn diverged() -> Observation {
    read(Probe::Diverged("edited".to_owned()))
}

fn recall(is_paced: bool) -> (Observation, Move) {
    (Observation::Recalled(Pending), Move::Read { is_paced })
}

fn check(is_unsent: bool) -> (Observation, Move) {
    (read(Pending), Move::Check { is_unsent })
}

fn checked(next: Move) -> (Observation, Move) {
    (Observation::Checked(None), next)
}

fn found_done(progress: Progress) -> (Observation, Move) {
    (read(Done), Move::Settle(progress))
}

fn left(why: &str) -> Move {
    Move::Settle(Progress::Left(why.to_owned()))
}

/// A whole round of a step that goes forward.
fn round(is_unsent: bool, result: SendResult, next: Move) -> Script {
    vec![
        recall(true),
        check(is_unsent),
        checked(Move::Send),
        (Observation::Sent(result), next),
    ]
}

fn unclear_round(is_unsent: bool, timed_out: bool, pauses: u32) -> Script {
    let why = "502".to_owned();
    round(
        is_unsent,
        SendResult::Unclear { why, timed_out },
        Move::BackOff { pauses },
    )
}

/// The last round of a step that is not to be sent again.
fn giving_up(is_unsent: bool, why: &str) -> Script {
    vec![
        recall(false),
        check(is_unsent),
        checked(Move::Refused(why.to_owned())),
    ]
}

fn assert_moves(way: Direction, table: Vec<(&str, Step, Progress, Script)>) {
    for (case, step, journalled, script) in table {
        let mut landing = StepLanding::new(&step, way, journalled);
        for (turn, (observation, expected)) in script.into_iter().enumerate() {
            assert_eq!(landing.next(observation), expected, "{case}, turn {turn}");
        }
    }
}

#[test]
fn a_step_is_sent_only_after_a_fresh_read_and_a_check() {
    let obstacle = |status| Observation::Checked(Some((status, "why".to_owned())));
    let table = vec![
        (
            "a clear yes",
            label(),
            Progress::Todo,
            round(true, SendResult::Accepted, Move::Trust),
        ),
        (
            "it holds already",
            label(),
            Progress::Todo,
            vec![recall(true), found_done(Progress::AlreadySo)],
        ),
        (
            "sent before a crash, and landed",
            label(),
            Progress::Sent,
            vec![recall(true), found_done(Progress::Landed)],
        ),
        (
            "sent before a crash, and lost",
            label(),
            Progress::Sent,
            round(false, SendResult::Accepted, Move::Trust),
        ),
        (
            "it only looked done",
            label(),
            Progress::Expected,
            vec![
                (Observation::Recalled(Done), Move::Read { is_paced: false }),
                check(true),
                checked(Move::Recall),
                recall(true),
            ],
        ),
        (
            "read in part",
            label(),
            Progress::Todo,
            vec![
                recall(true),
                (
                    Observation::ReadInPart("no comments".to_owned()),
                    Move::Refused("no comments".to_owned()),
                ),
            ],
        ),
        (
            "the subject changed",
            label(),
            Progress::Todo,
            vec![
                recall(true),
                check(true),
                (obstacle(Status::Changed), Move::Changed("why".to_owned())),
            ],
        ),
        (
            "the check failed",
            label(),
            Progress::Todo,
            vec![
                recall(true),
                check(true),
                (obstacle(Status::Failed), Move::Refused("why".to_owned())),
            ],
        ),
        (
            "the slot changed",
            label(),
            Progress::Todo,
            vec![
                recall(true),
                (diverged(), Move::Check { is_unsent: true }),
                checked(Move::Changed("edited".to_owned())),
            ],
        ),
        (
            "a clean-up gives way to an edit",
            cleanup(),
            Progress::Todo,
            vec![recall(true), (diverged(), left("edited"))],
        ),
        (
            "a clean-up gives way to a use",
            cleanup(),
            Progress::Todo,
            round(true, SendResult::InUse("used".to_owned()), left("used")),
        ),
    ];
    assert_moves(Direction::Forward, table);
}

#[test]
fn whatever_is_not_a_clear_yes_is_settled_by_a_read() {
    let limited = |next| round(true, SendResult::RateLimited { wait: None }, next);
    let five_limits: Script = (1..=5)
        .flat_map(|times| limited(Move::SitOut { wait: None, times }))
        .collect();
    let refusal = round(true, SendResult::Refused("403".to_owned()), Move::Recall);
    let review_failed = format!("{} failed: 502", review().describe());
    let table = vec![
        (
            "unclear, and landed",
            label(),
            Progress::Todo,
            [
                unclear_round(true, false, 2),
                vec![recall(true), found_done(Progress::Landed)],
            ]
            .concat(),
        ),
        (
            "unclear three times",
            label(),
            Progress::Todo,
            [
                unclear_round(true, true, 2),
                unclear_round(false, true, 4),
                unclear_round(false, true, 8),
                giving_up(false, "add label bug failed: 502"),
            ]
            .concat(),
        ),
        (
            "no reverse, and a 502",
            review(),
            Progress::Todo,
            [
                unclear_round(true, false, 2),
                round(false, SendResult::Accepted, Move::Trust),
            ]
            .concat(),
        ),
        (
            "no reverse, and a time-out",
            review(),
            Progress::Todo,
            [
                unclear_round(true, true, 2),
                giving_up(true, &review_failed),
            ]
            .concat(),
        ),
        (
            "refused",
            label(),
            Progress::Todo,
            [
                refusal.clone(),
                giving_up(true, "add label bug refused: 403"),
            ]
            .concat(),
        ),
        (
            "refused, yet landed",
            label(),
            Progress::Todo,
            [refusal, vec![recall(false), found_done(Progress::Landed)]].concat(),
        ),
        (
            "a rate limit that lasts",
            label(),
            Progress::Todo,
            [five_limits, limited(Move::Halt { wait: None })].concat(),
        ),
    ];
    assert_moves(Direction::Forward, table);
}

#[test]
fn a_roll_back_is_read_back_and_leaves_what_others_have_set() {
    let sent = vec![
        recall(true),
        (read(Pending), Move::Send),
        (Observation::Sent(SendResult::Accepted), Move::AwaitEffect),
        recall(false),
    ];
    let no_effect =
        Move::Refused("add label bug refused: it was accepted, yet had no effect".to_owned());
    let set_by_other = Observation::Read {
        probe: Pending,
        set_by_other: Some("mira".to_owned()),
    };
    let table = vec![
        (
            "taken back",
            label(),
            Progress::Landed,
            [sent.clone(), vec![found_done(Progress::Reverted)]].concat(),
        ),
        (
            "ignored",
            label(),
            Progress::Landed,
            [sent, vec![(read(Pending), no_effect)]].concat(),
        ),
        (
            "it never arrived",
            label(),
            Progress::Sent,
            vec![recall(true), found_done(Progress::Todo)],
        ),
        (
            "taken back before a crash",
            label(),
            Progress::Reverting,
            vec![recall(true), found_done(Progress::Reverted)],
        ),
        (
            "edited since",
            label(),
            Progress::Landed,
            vec![recall(true), (diverged(), left("edited"))],
        ),
        (
            "set again since",
            label(),
            Progress::Landed,
            vec![recall(true), (set_by_other, left("mira has set it since"))],
        ),
    ];
    assert_moves(Direction::Back, table);
}
