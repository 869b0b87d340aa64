use super::*;
use crate::config::Config;
use crate::domain::settings::Settings;
use crate::domain::ticket::Ticket;
use crate::testing::{days_ago, issue};

/// `top` is what precedes the jobs, and each step is given by its inputs.
fn read(top: &str, steps: &[&str]) -> (Settings, Vec<String>) {
    let step = |inputs: &&str| {
        format!(
            "      - uses: actions/stale@v9\n        with:\n{}",
            indented(inputs)
        )
    };
    let text = format!(
        "\u{feff}{top}\njobs:\n  stale:\n    steps:\n{}",
        steps.iter().map(step).collect::<String>()
    );
    let files = [(
        ".github/workflows/stale.yml".to_owned(),
        text.replace('\n', "\r\n"),
    )]
    .into();
    let config = Config::default().with_workflows(&files, "acme/widget");
    (config.settings(), config.warnings())
}

fn indented(inputs: &str) -> String {
    inputs
        .split("; ")
        .map(|input| format!("          {input}\n"))
        .collect()
}

const SCHEDULED: &str = "on: {schedule: []}";

fn labelled(labels: &[&str]) -> Ticket {
    Ticket {
        labels: labels.iter().map(ToString::to_string).collect(),
        ..issue("t", "")
    }
}

#[test]
fn a_stale_workflow_supplies_the_defaults() {
    let inputs = "days-before-stale: '45'; days-before-pr-stale: -1; days-before-issue-close: 5; \
                  stale-issue-message: Still there?; close-issue-message: ${{ vars.BYE }}; \
                  exempt-issue-labels: Do Not Close, security; exempt-all-milestones: true";
    let (found, warnings) = read(SCHEDULED, &[inputs]);
    let issues = &found.issues;
    assert_eq!(
        (
            issues.nudge_days,
            issues.close_days,
            issues.nudge_text.0.as_str()
        ),
        (45, 5, "Still there?")
    );
    assert!(issues.close_text.0.starts_with("Closing this"));
    assert_eq!(
        (found.issue_stale_days(), found.pr_stale_days()),
        (45, 36_500)
    );
    assert_eq!(
        found
            .stale_terms(&labelled(&["do not close"]))
            .exemption
            .unwrap(),
        "label Do Not Close"
    );
    assert!(
        found
            .stale_terms(&Ticket {
                milestone: Some("1.0".to_owned()),
                ..labelled(&[])
            })
            .exemption
            .is_some()
    );
    assert_eq!(
        found.stale_terms(&labelled(&[])).doubt,
        None,
        "a message is no reason to close nothing"
    );
    assert!(
        warnings[0]
            .starts_with(".github/workflows/stale.yml:11: close-issue-message is ${{ vars.BYE }}")
    );
}

#[test]
fn expressions_have_the_value_that_a_scheduled_run_gives_them() {
    let dispatch = "workflow_dispatch: {inputs: {days: {default: 30}, none: {}}}";
    let env = "env: {DAYS: 180, SAME: '${{ inputs.none || 90 }}'}";
    for (triggers, expression, days) in [
        ("schedule: [], ", "inputs.days || env.DAYS", 180),
        ("schedule: [], ", "github.event.inputs.days || '200'", 200),
        ("schedule: [], ", "fromJSON(inputs.none || env.days)", 180),
        ("schedule: [], ", "inputs.days", 30),
        ("schedule: [], ", "env.SAME", 90),
        ("", "inputs.days || env.DAYS", 30),
        ("", "inputs.none || env.DAYS", 180),
    ] {
        let step = format!("days-before-stale: ${{{{ {expression} }}}}");
        let (found, warnings) = read(&format!("on: {{{triggers}{dispatch}}}\n{env}"), &[&step]);
        assert_eq!(
            (found.issue_stale_days(), warnings),
            (days, Vec::new()),
            "{expression}"
        );
    }
}

#[test]
fn what_cannot_be_read_is_named_by_line_and_puts_closing_in_doubt() {
    for (input, named) in [
        (
            "days-before-stale: ${{ vars.DAYS || 30 }}",
            "7: days-before-stale is ${{ vars.DAYS || 30 }}",
        ),
        (
            "days-before-stale: ${{ env.UNSET }}",
            "7: days-before-stale",
        ),
        (
            "days-before-close: ${{ inputs.a && 1 || 2 }}",
            "7: days-before-close",
        ),
        (
            "exempt-issue-labels: a,${{ secrets.MORE }}",
            "7: exempt-issue-labels",
        ),
        ("only-labels: ${{ format('{0}', 'a') }}", "7: only-labels"),
        (
            "days-before-stale: soon",
            "7: days-before-stale is \"soon\", which is not a number",
        ),
        (
            "exempt-issue-label: keep",
            "7: exempt-issue-label is no input",
        ),
        (
            "debug-only: true",
            "5: this step does not run here, or is debug-only",
        ),
        ("days-before-stale: 1: 2", "7: "),
    ] {
        let (found, warnings) = read(SCHEDULED, &[input]);
        assert!(
            warnings[0].starts_with(&format!(".github/workflows/stale.yml:{named}")),
            "{warnings:?}"
        );
        assert!(found.stale_terms(&labelled(&[])).doubt.is_some(), "{input}");
    }
    assert_eq!(
        read(SCHEDULED, &["days-before-stale: ${{ vars.DAYS }}"])
            .0
            .issue_stale_days(),
        180
    );
}

#[test]
fn each_step_keeps_its_own_rule() {
    let general =
        "days-before-stale: 300; days-before-close: 30; exempt-issue-labels: needs-info,security";
    let answers = "only-labels: needs-info; days-before-stale: 7; days-before-close: 3; \
        stale-issue-label: silent";
    let (found, _) = read(SCHEDULED, &[general, answers]);
    let terms = |labels: &[&str]| {
        let terms = found.stale_terms(&labelled(labels));
        let IssueSettings {
            nudge_days,
            close_days,
            stale_label,
            ..
        } = terms.issues.into_owned();
        format!(
            "{nudge_days} {close_days} {} {} {:?}",
            stale_label.unwrap(),
            terms.limit_days,
            terms.exemption
        )
    };
    assert_eq!(terms(&[]), "300 30 Stale 300 None");
    assert_eq!(terms(&["needs-info"]), "7 3 silent 300 None");
    assert!(terms(&["security"]).ends_with("Some(\"label security\")"));
    let (confined, _) = read(SCHEDULED, &["only-labels: wontfix; days-before-stale: 1"]);
    assert_eq!(
        (confined.issues.nudge_days, confined.issue_stale_days()),
        (30, 180)
    );
}

#[test]
fn types_assignees_and_a_start_date_narrow_a_step() {
    let (found, _) = read(
        SCHEDULED,
        &["only-issue-types: Bug; include-only-assigned: true; days-before-stale: 9"],
    );
    let bug = Ticket {
        issue_type: Some("bug".to_owned()),
        assignees: vec!["mira".to_owned()],
        ..labelled(&[])
    };
    assert_eq!(found.stale_terms(&bug).limit_days, 9);
    assert_eq!(
        found
            .stale_terms(&Ticket {
                issue_type: None,
                ..bug.clone()
            })
            .limit_days,
        180
    );
    assert_eq!(
        found
            .stale_terms(&Ticket {
                assignees: Vec::new(),
                ..bug.clone()
            })
            .limit_days,
        180
    );
    for date in [
        "2026-01-01",
        "2026-01-01T00:00:00Z",
        "Thu, 01 Jan 2026 00:00:00 GMT",
    ] {
        let (found, _) = read(SCHEDULED, &[&format!("start-date: {date}")]);
        assert!(found.stale_terms(&bug).exemption.is_none());
        assert!(
            found
                .stale_terms(&Ticket {
                    created_at: days_ago(100),
                    ..bug.clone()
                })
                .exemption
                .is_some()
        );
    }
}

/// The names are those of the action's `action.yml` in June 2026.
#[test]
fn every_input_of_the_action_is_known() {
    let names = "repo-token stale-issue-message stale-pr-message close-issue-message \
        close-pr-message days-before-stale \
        days-before-issue-stale days-before-pr-stale days-before-close days-before-issue-close \
        days-before-pr-close \
        stale-issue-label close-issue-label exempt-issue-labels close-issue-reason stale-pr-label \
        close-pr-label \
        exempt-pr-labels exempt-milestones exempt-issue-milestones exempt-pr-milestones \
        exempt-all-milestones \
        exempt-all-issue-milestones exempt-all-pr-milestones only-labels any-of-labels \
        any-of-issue-labels \
        any-of-pr-labels only-issue-labels only-pr-labels operations-per-run \
        remove-stale-when-updated \
        remove-issue-stale-when-updated remove-pr-stale-when-updated debug-only ascending sort-by \
        delete-branch \
        start-date exempt-assignees exempt-issue-assignees exempt-pr-assignees \
        exempt-all-assignees \
        exempt-all-issue-assignees exempt-all-pr-assignees exempt-draft-pr enable-statistics \
        labels-to-add-when-unstale labels-to-remove-when-stale labels-to-remove-when-unstale \
        ignore-updates \
        ignore-issue-updates ignore-pr-updates include-only-assigned only-issue-types";
    for name in names.split(' ') {
        let (_, warnings) = read(SCHEDULED, &[&format!("{name}: ${{{{ vars.X }}}}")]);
        assert_eq!(
            warnings.len(),
            usize::from(!MECHANICS.contains(&name)),
            "{name}: {warnings:?}"
        );
        assert!(
            warnings
                .iter()
                .all(|warning| warning.contains(name) && !warning.contains("no input")),
            "{warnings:?}"
        );
    }
}

#[test]
fn a_job_that_is_meant_for_another_repository_closes_nothing_here() {
    let in_doubt = |condition: &str| {
        let text = format!(
            "jobs:\n  stale:\n    if: {condition}\n    steps:\n      - uses: actions/stale@v9"
        );
        let files = [(".github/workflows/stale.yml".to_owned(), text)].into();
        StaleWorkflows::read(&files, "acme/widget").rules.for_issues[0]
            .doubt
            .is_some()
    };
    assert!(in_doubt("github.repository == 'upstream/widget'") && in_doubt("false"));
    assert!(
        !in_doubt("github.repository == 'Acme/widget'")
            && !in_doubt("${{ github.repository_owner == 'acme' }}")
    );
}
