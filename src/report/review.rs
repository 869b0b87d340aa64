//! A review under its five headings.

use std::fmt::Write;

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::domain::review::{
    Bucket, Change, ChangedFile, PullReview, ReviewFinding, SourceOutcome,
};
use crate::review::wording::plain;
use crate::text::{code, count, defused, one_line, short_sha};

pub fn summary(review: &PullReview) -> String {
    let lines = |change| {
        review
            .files
            .iter()
            .flat_map(ChangedFile::lines)
            .filter(|line| line.change == change)
            .count()
    };
    let files = count(review.files.len(), "file");
    let verdict = review.verdict().0;
    let extent = if review.files.is_empty() && !review.unread.is_empty() {
        "has files that could not be read".to_owned()
    } else {
        format!(
            "changes {files} (+{} -{})",
            lines(Change::Added),
            lines(Change::Removed)
        )
    };
    let mut text = format!(
        "#{} at {} {extent}. {} Verdict: {verdict}.",
        review.number,
        short_sha(&review.head),
        review.about
    );
    let sources = |test: fn(&SourceOutcome) -> bool| {
        let named = review.sources.iter().filter(|source| test(source));
        named
            .map(|source| {
                if source.note.is_empty() {
                    source.name.clone()
                } else {
                    format!("{} ({})", source.name, source.note)
                }
            })
            .collect::<Vec<_>>()
    };
    let unread = review
        .unread
        .iter()
        .map(|file| format!("{} ({})", code(&file.path), file.why))
        .collect();
    for (name, listed) in [
        ("Ran", sources(|it| it.ran && !it.failed)),
        ("Failed", sources(|it| it.failed)),
        ("Did not run", sources(|it| !it.ran && !it.failed)),
        ("Unread", unread),
    ] {
        if !listed.is_empty() {
            text.push_str(&format!(" {name}: {}.", listed.join(", ")));
        }
    }
    if review.discarded > 0 {
        text.push_str(&format!(
            " Dropped {} with no valid place or no real cost.",
            count(review.discarded, "candidate")
        ));
    }
    one_line(
        &review
            .notes
            .iter()
            .fold(text, |text, note| format!("{text} {note}")),
    )
}

pub fn as_markdown(review: &PullReview) -> String {
    let mut text = format!("## Summary\n{}\n", defused(&summary(review)));
    for bucket in Bucket::iter() {
        let line = |finding: &ReviewFinding| {
            let parts = finding.text.as_deref().map_or_else(
                || {
                    vec![
                        finding.statement(),
                        plain(&finding.cost),
                        plain(&finding.fix),
                    ]
                },
                |text| vec![one_line(text)],
            );
            let sources = if finding.sources.len() > 1 {
                format!(" ({})", finding.sources.join(", "))
            } else {
                String::new()
            };
            format!(
                "- {} — {}{sources}\n",
                code(&finding.place()),
                defused(&parts.join(" — "))
            )
        };
        let lines: String = review
            .kept()
            .filter(|finding| finding.bucket == bucket)
            .map(line)
            .collect();
        _ = write!(
            text,
            "\n## {bucket}\n{}",
            if lines.is_empty() {
                "_None._\n"
            } else {
                &lines
            }
        );
    }
    let (verdict, why) = review.verdict();
    format!("{text}\n## Verdict\n{verdict} — {why}\n")
}

pub fn as_json(review: &PullReview) -> Value {
    let finding = |finding: &ReviewFinding| {
        json!({
            "bucket": finding.bucket, "confidence": finding.confidence, "path": finding.path,
            "line": finding.line, "side": finding.side,
            "problem": finding.statement(), "cost": plain(&finding.cost),
            "fix": plain(&finding.fix), "sources": finding.sources,
        })
    };
    json!({
        "number": review.number, "head": review.head, "summary": summary(review),
        "verdict": review.verdict().0,
        "findings": review.kept().map(finding).collect::<Value>(), "sources": review.sources,
        "unread": review.unread, "dropped": review.discarded,
    })
}
