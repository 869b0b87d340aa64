//! `similar` and `backtest`.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::output::{StatusLine, print, warn, warn_of_failure};
use super::{Ending, Start};
use crate::domain::item::Scope;
use crate::domain::snapshot::{Snapshot, Tally};
use crate::domain::ticket::Ticket;
use crate::domain::usage;
use crate::engine::Engine;
use crate::learn::backtest::replay;
use crate::learn::pull_backtest::{PullBacktest, ReviewerScore};
use crate::report::model_trial;
use crate::report::{Format, listing, share};
use crate::scan::backtest::{Backtest, Score};
use crate::text::{count, fit};

async fn synced(engine: &Engine, scopes: &[Scope]) -> Result<Snapshot> {
    if !engine.has_github() {
        engine.require_github()?;
    }
    let progress = StatusLine::new();
    engine.sync(scopes, &|report| progress.show(report)).await?;
    let snapshot = engine.snapshot(scopes)?;
    match snapshot.unread.first_key_value() {
        Some((scope, why)) => anyhow::bail!("the {scope} are incomplete: {why}"),
        None => Ok(snapshot),
    }
}

/// Returns a snapshot whose insights hold the similar issues of each of `numbers`, or of every open
/// issue if `numbers` is empty.
async fn with_similar_issues(engine: &Engine, numbers: &[u64]) -> Result<Snapshot> {
    let snapshot = synced(engine, &[Scope::Issues]).await?;
    if let Some(unknown) = numbers.iter().find(|&&number| {
        snapshot
            .ticket(number)
            .is_none_or(|ticket| ticket.pull.is_some())
    }) {
        let limit = snapshot.settings.issues.history;
        return Err(usage!(
            "#{unknown} is not among the open issues of {} or its last {limit} closed ones \
             (issues.history)",
            engine.name()
        ));
    }
    let wanted: BTreeSet<u64> = if numbers.is_empty() {
        snapshot.open_issues().map(|issue| issue.number).collect()
    } else {
        numbers.iter().copied().collect()
    };
    Ok(Snapshot {
        insights: Some(engine.likenesses(&wanted)?.into()),
        ..snapshot
    })
}

pub async fn similar(start: &Start, numbers: &[u64], format: Format) -> Result<Ending> {
    let fleet = start.open()?;
    let mut snapshots = Vec::new();
    for engine in &fleet.0 {
        match with_similar_issues(engine, numbers).await {
            Ok(snapshot) => snapshots.push(snapshot),
            Err(error) if fleet.is_many() => warn_of_failure(engine, &error),
            Err(error) => return Err(error),
        }
    }
    let issues = || {
        let all = snapshots.iter().flat_map(|snapshot| {
            snapshot
                .insights
                .iter()
                .flat_map(|insights| insights.keys())
                .map(move |&number| (snapshot, number))
        });
        all.map(|(snapshot, number)| {
            (
                if fleet.is_many() {
                    format!("{}#{number}", snapshot.repo)
                } else {
                    number.to_string()
                },
                snapshot.similar(number),
            )
        })
    };
    let rows = issues().flat_map(|(name, similar)| {
        let name = if fleet.is_many() {
            name
        } else {
            format!("#{name}")
        };
        similar.map(move |(other, score)| {
            [
                name.clone(),
                format!("#{}", other.number),
                format!("{score:.2}"),
                other.state.to_string(),
                fit(&other.title, 80),
            ]
        })
    });
    let entry = |(other, score): (&Ticket, f32)| {
        json!({ "number": other.number,
        "score": (f64::from(score) * 1000.0).round() / 1000.0 })
    };
    let as_json = || {
        issues()
            .map(|(name, similar)| (name, similar.map(entry).collect::<Value>()))
            .collect()
    };
    print(&listing(
        format,
        ["Issue", "Similar", "Score", "State", "Title"],
        rows,
        as_json,
    ))?;
    Ok(Ending::done_if(snapshots.len() == fleet.0.len()))
}

fn reviewers_json(score: &ReviewerScore) -> Value {
    json!({ "cases": score.suggested.of, "hit_at_3": score.suggested.share(),
        "baseline": score.most_active.share() })
}

fn pulls_summary(pulls: &PullBacktest) -> String {
    let mut text = format!("Replayed {}.", count(pulls.replayed, "pull request"));
    for (what, own, baseline, plain) in [
        (
            "A real reviewer among the three suggested",
            pulls.reviewers.suggested,
            "the most active lately",
            pulls.reviewers.most_active,
        ),
        (
            "Counting all who commented",
            pulls.participants.suggested,
            "the most active lately",
            pulls.participants.most_active,
        ),
        (
            "The best guess among the real labels",
            pulls.top_label,
            "the commonest label",
            pulls.commonest_label,
        ),
    ] {
        if own.of > 0 {
            text += &format!("\n{what}: {}; {baseline}: {}.", share(own), share(plain));
        }
    }
    text + "\n"
}

/// `sample` is the most cases of each task that the model is tried on. With `None`, the model is
/// not tried.
pub async fn backtest(
    engine: &Engine,
    sample: Option<usize>,
    sweep_day: Option<jiff::Timestamp>,
    format: Format,
) -> Result<Ending> {
    let mut scopes = vec![Scope::Issues, Scope::Pulls];
    if sample.is_some() {
        // A missing model is reported before the sync. Whether an agent may be asked depends on
        // whether the repository is private, which is known only after it.
        if !engine.judge_settings().is_on() {
            engine.required_llm()?;
        }
        scopes.push(Scope::Threads);
    }
    let snapshot = synced(engine, &scopes).await?;
    let replayed = replay(&snapshot);
    let backtest = Backtest::of(&snapshot, &replayed, engine.decisions()?.values());
    let trial = match sample {
        Some(most) => {
            let progress = StatusLine::new();
            let report = |update| progress.show(update);
            Some(
                engine
                    .try_model(&snapshot, &replayed, most, sweep_day, &report)
                    .await?,
            )
        }
        None => None,
    };
    let pulls = &backtest.pulls;
    let scores = || {
        backtest.scores.iter().map(|((kind, confidence), score)| {
            let coverage = Tally {
                hits: score.precision.of,
                of: backtest.cases.get(kind).copied().unwrap_or(0),
            };
            (kind, confidence.0, score, coverage)
        })
    };
    let rows = scores().map(|(kind, confidence, score, coverage)| {
        [
            kind.clone(),
            confidence.to_string(),
            share(score.precision),
            share(coverage),
            share(score.accepted),
        ]
    });
    let entry = |(
        kind,
        confidence,
        Score {
            precision,
            accepted,
        },
        coverage,
    ): (_, _, &Score, Tally)| {
        json!({
            "kind": kind, "confidence": confidence, "made": precision.of, "right": precision.hits,
            "cases": coverage.of,
            "precision": precision.share(), "coverage": coverage.share(), "decided": accepted.of,
            "accepted": accepted.share(),
        })
    };
    let as_json = || {
        let similar = json!({ "cases": backtest.originals_shown.of,
            "recall_at_5": backtest.originals_shown.share() });
        let fixes = json!({ "cases": backtest.fixes_shown.of,
            "recall_at_5": backtest.fixes_shown.share() });
        json!({
            "model": trial.as_ref().map(model_trial::json),
            "version": 1, "repo": engine.name(), "replayed": backtest.replayed,
            "results": scores().map(entry).collect::<Value>(), "similar": similar, "fixes": fixes,
            "reviewers": reviewers_json(&pulls.reviewers),
            "participants": reviewers_json(&pulls.participants),
            "pull_labels": { "cases": pulls.top_label.of, "top_right": pulls.top_label.share(),
                "baseline": pulls.commonest_label.share() },
        })
    };
    let heading = [
        "Kind",
        "Confidence",
        "Precision",
        "Coverage",
        "You accepted",
    ];
    print(&listing(format, heading, rows, as_json))?;
    if format != Format::Json {
        let originals = (backtest.originals_shown.of > 0).then(|| {
            format!(
                " Originals among the five similar issues: {}.",
                share(backtest.originals_shown)
            )
        });
        let fixes = (backtest.fixes_shown.of > 0).then(|| {
            format!(
                " Fixes among the five likeliest pull requests: {}.",
                share(backtest.fixes_shown)
            )
        });
        print(&format!(
            "\nReplayed {} of {} in time order.{}{}\n",
            count(backtest.replayed, "issue"),
            engine.name(),
            originals.unwrap_or_default(),
            fixes.unwrap_or_default()
        ))?;
        print(&pulls_summary(pulls))?;
        if let Some(trial) = &trial {
            print(&model_trial::text(trial, format))?;
        }
    }
    if let Some(why) = trial.as_ref().and_then(|it| it.first_failure.as_ref()) {
        warn(&format!(
            "warning: Some of the model's calls failed; the first: {why}."
        ));
    }
    if pulls.reviewers.suggested.of == 0
        && backtest
            .scores
            .values()
            .all(|score| score.precision.of == 0)
    {
        warn("There is too little labelled history to have recommended anything from.");
    }
    Ok(Ending::Done)
}
