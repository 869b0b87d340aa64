//! How work has moved through the repository lately.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::conventions::records::Facets;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{CloseReason, Event, EventKind, State, Ticket, same_name};
use crate::text::regex;

pub const WINDOW: SignedDuration = SignedDuration::from_hours(90 * 24);
const WEEKS: i64 = 12;
const BAR_CELLS: usize = 24;

fn percent(part: usize, whole: usize) -> usize {
    (200 * part + whole) / (2 * whole)
}

fn first_labelled(issue: &Ticket, names: &[&str]) -> Option<Timestamp> {
    let is_it = |event: &&Event| {
        matches!(&event.kind,
        EventKind::Labeled(label) if names.iter().any(|name| same_name(name, label)))
    };
    issue
        .events
        .iter()
        .filter(is_it)
        .map(|event| event.at)
        .min()
}

fn duration(seconds: f64) -> String {
    let (size, unit) = [(86_400.0, "day"), (3600.0, "hour")]
        .into_iter()
        .find(|(size, _)| seconds >= *size)
        .unwrap_or((60.0, "minute"));
    let amount = (seconds / size * 10.0).round() / 10.0;
    format!("{amount} {unit}{}", if amount == 1.0 { "" } else { "s" })
}

/// Returns the funnel's figures as Markdown, or `None` if no issue was closed in the window.
pub fn markdown(snapshot: &Snapshot) -> Option<String> {
    let is_recent = |issue: &&Ticket| {
        issue
            .closed_at()
            .is_some_and(|at| snapshot.now - WINDOW <= at && at <= snapshot.now)
    };
    let closed: Vec<&Ticket> =
        Some(Vec::from_iter(snapshot.issues().filter(is_recent))).filter(|all| !all.is_empty())?;
    let moments = |issue: &Ticket| {
        [
            Some(issue.created_at),
            first_labelled(issue, &["ready"]),
            first_labelled(issue, &["auto:build", "auto:merge"]),
            issue.closed_at(),
        ]
    };
    let transitions = [
        "Shaping latency (filed → ready)",
        "Grant latency (ready → authorized)",
        "Build latency (authorized → closed)",
    ];
    let latency = |(from, name): (usize, &str)| {
        let spans = closed
            .iter()
            .map(|issue| moments(issue))
            .filter_map(|at| Some(at[from + 1]?.as_second() - at[from]?.as_second()));
        let mut spans: Vec<i64> = spans.filter(|span| *span >= 0).collect();
        spans.sort_unstable();
        let median = (spans.get(spans.len() / 2)? + spans[(spans.len() - 1) / 2]) as f64 / 2.0;
        Some(format!(
            "| {name} | {} | {} |\n",
            duration(median),
            spans.len()
        ))
    };
    let latencies: String = transitions
        .into_iter()
        .enumerate()
        .filter_map(latency)
        .collect();
    let heading = if latencies.is_empty() {
        ""
    } else {
        "\n| Transition | Median | Sample size |\n|---|---|---|\n"
    };

    let comments = closed.iter().flat_map(|issue| &issue.comments);
    let failed = comments
        .filter(|it| regex!(r"^Attempt \d+ failed: ").is_match(&it.body))
        .count();
    let sampled = closed.len();
    let mut origins = BTreeMap::<String, (usize, usize)>::new();
    for issue in &closed {
        let (dropped, total) = origins
            .entry(
                Facets::of_issue(issue)
                    .get("origin")
                    .unwrap_or("human")
                    .to_owned(),
            )
            .or_default();
        *dropped += usize::from(issue.state == State::Closed(Some(CloseReason::NotPlanned)));
        *total += 1;
    }
    let origin = |(name, (dropped, total))| {
        format!(
            "| {name} | {}% ({dropped}/{total}) |\n",
            percent(dropped, total)
        )
    };
    Some(format!(
        "{heading}{latencies}\nRetry rate: {}% ({failed}/{sampled} across sampled records)\n\n\
         Wontfix rate by origin:\n\n| Origin | Rate |\n|---|---|\n{}",
        percent(failed, sampled),
        origins.into_iter().map(origin).collect::<String>()
    ))
}

fn bar(amount: usize, most: usize) -> String {
    format!(
        "{amount:>5} {:BAR_CELLS$}",
        "█".repeat((amount * BAR_CELLS).div_ceil(most.max(1)))
    )
}

fn backlog_age(snapshot: &Snapshot) -> String {
    let ages = [
        (7, "under a week"),
        (30, "under a month"),
        (90, "under 3 months"),
        (365, "under a year"),
        (730, "under 2 years"),
        (i64::MAX, "older"),
    ];
    let mut counts = ages.map(|_| 0);
    for issue in snapshot.open_issues() {
        counts[ages.partition_point(|(days, _)| *days <= snapshot.days_since(issue.created_at))] +=
            1;
    }
    let most = counts.into_iter().max().unwrap_or_default();
    ages.iter()
        .zip(counts)
        .map(|((_, name), amount)| format!("{name:14}{}\n", bar(amount, most).trim_end()))
        .collect()
}

fn weekly_flow(snapshot: &Snapshot) -> String {
    let mut weeks = [[0; 2]; WEEKS as usize];
    for (side, at) in snapshot.issues().flat_map(|issue| {
        [Some(issue.created_at), issue.closed_at()]
            .into_iter()
            .enumerate()
    }) {
        let week = at
            .filter(|at| *at <= snapshot.now)
            .and_then(|at| weeks.get_mut(snapshot.days_since(at) as usize / 7));
        if let Some(week) = week {
            week[side] += 1;
        }
    }
    let most = weeks.into_iter().flatten().max().unwrap_or_default();
    let row = |(ago, [opened, closed]): (i64, [usize; 2])| {
        let end = (snapshot.now - SignedDuration::from_hours(7 * 24 * ago)).strftime("%F");
        format!(
            "{end}{}{}\n",
            bar(opened, most),
            bar(closed, most).trim_end()
        )
    };
    let rows: Vec<String> = (0..).zip(weeks).map(row).collect();
    format!(
        "Week to    {:30}closed\n{}",
        "opened",
        rows.into_iter().rev().collect::<String>()
    )
}

/// Returns the console's page: charts of issue age and weekly flow, and then the funnel.
pub fn with_charts(snapshot: &Snapshot) -> String {
    format!(
        "# {}\n\n## Open issues by age\n```\n{}```\n## Opened against closed\n```\n{}```\n\
         ## Funnel, of the last 90 days\n{}",
        crate::text::inert(&snapshot.repo),
        backlog_age(snapshot),
        weekly_flow(snapshot),
        markdown(snapshot).unwrap_or_else(|| "No issue was closed in that time.".to_owned())
    )
}
