//! Renders the items that a scan found.

use std::collections::BTreeMap;
use std::fmt::Write;

use rayon::prelude::*;
use strum::IntoEnumIterator;

use super::{Format, markdown_table, table, with_heading};
use crate::domain::action::Action;
use crate::domain::item::{Age, Case, Decision, Facts, Item, Kind, Pane, Scope, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::text::{count, fit, span};

/// Unless `all` is set, rows with nothing to do are folded into counts.
pub fn render(
    format: Format,
    items: &[Item],
    snapshot: &Snapshot,
    scopes: &[Scope],
    all: bool,
) -> String {
    let is_shown = |item: &&Item| {
        all || item.urgency > Urgency::None
            || item.unseen.is_some()
            || item.batch
            || item.decision == Decision::Approved
    };
    let shown: Vec<&Item> = items.iter().filter(is_shown).collect();
    match format {
        Format::Json | Format::Table => as_table(items, &shown, snapshot, scopes),
        Format::Markdown => as_markdown(items, &shown, snapshot),
    }
}

pub fn age(item: &Item, snapshot: &Snapshot) -> String {
    item.active_at
        .map(|at| span(snapshot.now.as_second() - at.as_second()))
        .unwrap_or_default()
}

fn next_actions(items: &[Item], snapshot: &Snapshot) -> Vec<String> {
    let actions = items.iter().map(|it| (&it.subject.target, &it.action));
    crate::conventions::next_actions::after(actions, snapshot)
}

fn as_table(items: &[Item], shown: &[&Item], snapshot: &Snapshot, scopes: &[Scope]) -> String {
    let mut text = String::new();
    let is_scanned = |pane: &Pane| {
        scopes.iter().any(|scope| {
            scope.pane() == *pane
                && (snapshot.repository.is_some() || !scope.needs_github(snapshot.backend()))
        })
    };
    for pane in
        Pane::iter().filter(|pane| is_scanned(pane) || items.iter().any(|item| item.pane == *pane))
    {
        let row = |item: &&Item| {
            let mark = match item.decision {
                Decision::Approved => "+",
                Decision::Skipped => "-",
                Decision::Pending if item.batch => "*",
                Decision::Pending => "",
            };
            let name = fit(&item.subject.target.name(), 40);
            let title = fit(&item.subject.title, 50);
            [
                mark.to_owned(),
                name,
                title,
                age(item, snapshot),
                item.summary(),
                item.confidence.to_string(),
                fit(&item.reason, 110),
            ]
        };
        let rows: Vec<_> = shown
            .par_iter()
            .filter(|item| item.pane == pane)
            .map(row)
            .collect();
        let folded = items.iter().filter(|item| item.pane == pane).count() - rows.len();
        let folded = if folded == 0 {
            String::new()
        } else {
            format!(", {folded} more with nothing to do (--all lists them)")
        };
        _ = writeln!(text, "{pane}: {} to look at{folded}", rows.len());
        if !rows.is_empty() {
            let heading = ["", "Item", "Title", "Age", "Recommendation", "Conf", "Why"];
            text += &table(&with_heading(heading, rows.into_iter()));
        }
        text.push('\n');
    }
    if scopes.iter().any(|scope| scope.pane() == Pane::Tidy) {
        let next = next_actions(items, snapshot);
        for line in &next {
            _ = writeln!(text, "Next: {}", crate::text::one_line(line));
        }
        text += if next.is_empty() { "" } else { "\n" };
    }
    match items
        .iter()
        .filter(|item| item.batch && item.decision == Decision::Pending)
        .count()
    {
        0 => text.trim_end().to_owned() + "\n",
        batch => {
            text + &format!(
                "`tidewatch apply --approve all` applies the {} marked *; add --dry-run to see the \
                 writes first.\n",
                count(batch, "item")
            )
        }
    }
}

fn as_markdown(items: &[Item], shown: &[&Item], snapshot: &Snapshot) -> String {
    let (patterns, actions): (Vec<&Item>, Vec<&Item>) = shown
        .iter()
        .filter(|item| item.kind != Kind::Health)
        .partition(|item| item.kind == Kind::Pattern);
    let numbered =
        |heading: [&str; 4], items: &[&Item], first: usize, cells: fn(&Item) -> [String; 3]| {
            let rows = items.iter().zip(first..).map(|(item, number)| {
                let [what, about, advice] = cells(item);
                [number.to_string(), what, about, advice]
            });
            markdown_table(&with_heading(heading, rows))
        };
    let mut text = format!(
        "## Tidy Report — {}\n\n### Actions\n\n",
        snapshot.now.strftime("%F")
    );
    text += &if actions.is_empty() {
        "_None._\n".to_owned()
    } else {
        numbered(
            ["#", "Type", "Item", "Recommendation"],
            &actions,
            1,
            |item| {
                [
                    item.kind.to_string(),
                    format!("{}: {}", item.subject.target.name(), item.subject.title),
                    format!("{} — {}", item.summary(), item.reason),
                ]
            },
        )
    };
    if !patterns.is_empty() {
        text += "\n### Cross-Spec Patterns\n\n";
        text += &numbered(
            ["#", "Pattern", "Seen In", "Recommended"],
            &patterns,
            actions.len() + 1,
            |item| {
                [
                    item.subject.title.to_string(),
                    item.evidence
                        .iter()
                        .map(|source| source.text.as_str())
                        .collect::<Vec<_>>()
                        .join(", "),
                    item.summary(),
                ]
            },
        );
    }
    let mut by_kind = BTreeMap::<Kind, (usize, usize)>::new();
    for item in items {
        let (all, acted_on) = by_kind.entry(item.kind).or_default();
        *all += 1;
        *acted_on += usize::from(!item.action.is_keep());
    }
    text += "\n### Summary\n\n";
    for (kind, (all, acted_on)) in by_kind {
        let health = items
            .iter()
            .find(|item| kind == Kind::Health && item.kind == kind)
            .map(|item| item.reason.clone());
        _ = writeln!(
            text,
            "- {kind}: {}",
            health.unwrap_or_else(|| format!("{all} ({acted_on} with an action)"))
        );
    }
    text += &tallies(items);
    let apply = items.iter().any(|item| item.batch).then_some(
        "Apply the batch with `tidewatch apply --approve all`, or override rows first \
            in the console.",
    );
    let commands = next_actions(items, snapshot).into_iter();
    let commands = commands
        .map(|line| format!("- {line}"))
        .collect::<Vec<_>>()
        .join("\n");
    let next: Vec<&str> = apply
        .into_iter()
        .chain((!commands.is_empty()).then_some(commands.as_str()))
        .collect();
    if next.is_empty() {
        text
    } else {
        format!("{text}\n### Next Actions\n\n{}\n", next.join("\n\n"))
    }
}

/// Returns a summary line for each count that cuts across the kinds of item, unless it is zero.
fn tallies(items: &[Item]) -> String {
    let is_stale = |it: &Item| {
        it.details.case == Some(Case::StaleIssue)
            || matches!(
                it.details.facts,
                Facts::Backlog {
                    age: Age::Stale,
                    ..
                }
            )
    };
    let among = |is_it: &dyn Fn(&Item) -> bool| items.iter().filter(|it| is_it(it)).count();
    let all = [
        ("stale records", among(&is_stale)),
        (
            "promotable records",
            among(&|it| it.action == Action::Promote),
        ),
        (
            "worktrees",
            among(&|it| matches!(it.details.facts, Facts::Worktree(_))),
        ),
        (
            "branches",
            among(&|it| matches!(it.details.facts, Facts::Branch(_))),
        ),
    ];
    let found = all.into_iter().filter(|(_, number)| *number > 0);
    found
        .map(|(what, number)| format!("- {what}: {number}\n"))
        .collect()
}
