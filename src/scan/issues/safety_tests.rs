//! What keeps a close, a label or a request from being pre-filled on an issue.

use std::sync::Arc;

use serde_json::json;

use super::tests::{around, labelled, reported};
use crate::domain::action::Action;
use crate::domain::item::Scope;
use crate::domain::snapshot::{IssueTemplate, MergeSummary};
use crate::domain::ticket::Ticket;

fn actions(issue: Ticket) -> Vec<Action> {
    let mut snapshot = around(
        issue,
        json!({ "tidy": { "exempt_labels": ["on\u{a0}hold"] } }),
    );
    Arc::make_mut(&mut snapshot.merges)
        .pulls
        .insert(9, MergeSummary::default());
    snapshot.templates = Arc::new(vec![IssueTemplate {
        path: "bug.yml".to_owned(),
        body: "### Steps\n\n### Version\n".to_owned(),
        required: vec!["Steps".to_owned()],
        ..IssueTemplate::default()
    }]);
    let items = crate::scan::scan(&snapshot, &[Scope::Issues]).into_iter();
    let own = items.filter(|it| it.subject.target.number() == Some(5) && !it.action.is_keep());
    own.map(|it| it.action.clone()).collect()
}

fn closes(said: &[(&str, &str, i64)]) -> bool {
    actions(reported(said)).iter().any(Action::ends_subject)
}

#[test]
fn a_fix_closes_only_if_nothing_but_agreement_goes_with_it() {
    let fixed = ("mira", "Fixed by #9. Thanks for the report!", 5);
    assert!(closes(&[fixed, ("dana", "Thanks again!", 4)]));
    assert!(!closes(&[(
        "mira",
        "For one of the cases, this is implemented in #9",
        5
    )]));
    assert!(!closes(&[(
        "mira",
        "Implemented in #9. Export comes next.",
        5
    )]));
    assert!(!closes(&[
        fixed,
        ("mira", "The second half needs a new design.", 4)
    ]));
}

#[test]
fn a_curly_apostrophe_reads_as_a_straight_one() {
    let question = |answer| Ticket {
        created_at: crate::testing::days_ago(900),
        ..labelled(reported(&[("mira", answer, 400)]), "question", 400)
    };
    assert!(
        actions(question("Use the flag."))
            .iter()
            .any(Action::ends_subject)
    );
    assert_eq!(actions(question("I’ll check")), []);
}

#[test]
fn a_heading_of_the_reporters_own_is_part_of_their_answer() {
    let asks = |steps: &str| {
        let body = format!("### Steps\n\n{steps}\n\n### Version\n\n1.0");
        actions(Ticket {
            body,
            ..reported(&[])
        })
        .iter()
        .any(Action::posts)
    };
    assert!(asks("_No response_") && !asks("### On Linux\n\nRun it twice."));
}

#[test]
fn a_stale_label_comes_off_an_issue_that_has_become_exempt() {
    let stale = labelled(reported(&[("mira", "Noted.", 50)]), "stale", 5);
    assert!(!actions(stale.clone()).contains(&Action::remove_label("stale")));
    assert_eq!(
        actions(labelled(stale, "On hold", 2)),
        [Action::remove_label("stale")]
    );
}
