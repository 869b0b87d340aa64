//! The rolling digest. Its text is its only state: each run reads it back, brings it up to date,
//! and keeps what people added.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use jiff::Timestamp;
use memchr::memmem::Finder;

use super::{digest_text, rows};
use crate::conventions::records::{Record, Stage};
use crate::domain::action::Action;
use crate::domain::item::{Item, Kind, Scope, Subject, Target};
use crate::domain::markers;
use crate::domain::run::Run;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Comment, Ticket};
use crate::text::{count, fit, inert, regex, without_quotes};

pub const TITLE: &str = "Tidy GitHub-Triage Digest";
pub(super) const APPLIED: &str = "## Auto-applied";
pub(super) const MUTATED: &str = "## Auto-mutated with evidence";
pub(super) const REVIEW: &str = "## Still needs your review";
pub const FUNNEL: &str = "## Pipeline Funnel";
/// A part may be this long: GitHub's limit of 65,536, less room for a continuation's marker.
const PART_LENGTH: usize = 65_480;

/// Returns the marker and title with which every digest begins.
pub fn opening() -> String {
    format!("{}\n# {TITLE}\n", markers::DIGEST)
}

/// Whether the body has the digest's marker on a line of its own, outside quotations and code
/// blocks.
pub fn has_marker(body: &str) -> bool {
    // The searcher is built once, because every issue is searched at every load.
    static MARKER: LazyLock<Finder> = LazyLock::new(|| Finder::new(markers::DIGEST));
    MARKER.find(body.as_bytes()).is_some()
        && without_quotes(body)
            .lines()
            .any(|line| line.trim_end() == markers::DIGEST)
}

/// Returns the comments that continue the digest, by position from 1. If two claim one position,
/// the earlier counts.
pub fn continuations<'a>(issue: &'a Ticket, snapshot: &Snapshot) -> BTreeMap<usize, &'a Comment> {
    let is_believed = |comment: &&Comment| {
        snapshot.is_own_or_trusted(&comment.author) || comment.author == issue.author
    };
    let numbered = issue
        .comments
        .iter()
        .rev()
        .filter(is_believed)
        .filter_map(|comment| Some((markers::read_digest_continuation(&comment.body)?, comment)));
    numbered.collect()
}

/// The body and its continuations as one text.
pub fn whole_text(issue: &Ticket, snapshot: &Snapshot) -> String {
    let more = continuations(issue, snapshot).into_values();
    more.fold(issue.body.trim_end().to_owned(), |text, comment| {
        format!("{text}\n{}", comment.body.trim_end())
    })
}

/// Splits the text into parts that GitHub accepts. It cuts between lines, unless one line is longer
/// than a part.
pub fn split(text: &str) -> Vec<String> {
    let mut parts = vec![String::new()];
    let mut length = 0;
    for mut line in text.split_inclusive('\n') {
        while !line.is_empty() {
            let (piece, rest) = line.split_at(line.floor_char_boundary(PART_LENGTH));
            let units = piece.encode_utf16().count();
            if length + units > PART_LENGTH {
                parts.push(format!("{}\n", markers::digest_continuation(parts.len())));
                length = 0;
            }
            parts.last_mut().expect("there is one").push_str(piece);
            length += units;
            line = rest;
        }
    }
    parts
}

/// What one run has to report in the digest.
pub struct News<'a> {
    pub snapshot: &'a Snapshot,
    /// Unattended runs that may not be in the digest yet.
    pub runs: &'a [Run],
    pub waiting: Vec<&'a Item>,
    pub complete: &'a rows::Coverage,
    pub unread: &'a BTreeMap<Scope, String>,
}

impl News<'_> {
    fn private_noun(&self, target: &Target) -> Option<&'static str> {
        // A digest that is a file stays on this machine.
        if self.snapshot.has_github {
            rows::private_noun(target)
        } else {
            None
        }
    }
}

/// A parsed digest, as the lines of each section. Lines that every run rebuilds are left out.
#[derive(Debug, Default, PartialEq)]
pub struct Digest {
    pub(super) preamble: Vec<String>,
    pub(super) applied: Vec<String>,
    pub(super) mutated: Vec<String>,
    pub(super) review: Vec<String>,
    pub(super) funnel_notes: Vec<String>,
    /// The lines under headings that someone added.
    pub(super) appendix: Vec<String>,
}

pub(super) fn key_of(line: &str) -> Option<&str> {
    markers::read_row_key(line).map(|[_, key, _]| key)
}

/// Adds a key to an old-format row that has none. The key is made of the row's number and type.
pub(super) fn keyed(line: &str) -> String {
    match key_of_old_row(line) {
        Some(key) => format!("{line} {}", markers::row_key(&key)),
        None => line.to_owned(),
    }
}

fn key_of_old_row(line: &str) -> Option<String> {
    if key_of(line).is_some() || !line.contains("(still open as of") {
        return None;
    }
    let number = regex!(r"^- .*?#(\d+)\b").captures(line)?;
    let words = format!(
        "-{}-",
        regex!(r"[^a-z]+").replace_all(&line.to_lowercase(), "-")
    );
    // A one-word type may also be a word of the title, so types of several words are preferred.
    let ranked = |kind: &&'static str| {
        let position = words.find(&format!("-{kind}-"))?;
        Some((!kind.contains('-'), position, *kind))
    };
    let (_, _, kind) = rows::TYPES
        .iter()
        .flat_map(|(names, _)| *names)
        .filter_map(ranked)
        .min()?;
    Some(format!("{}:{kind}", &number[1]))
}

fn finding(subject: &Subject) -> String {
    let name = if let Target::Thread { number, .. } = subject.target {
        format!("#{number}")
    } else {
        subject.target.name()
    };
    inert(&format!("{name}: {}", fit(&subject.title, 256)))
}

impl Digest {
    pub fn parse(text: &str) -> Self {
        digest_text::parse(text, "")
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.review.iter().filter_map(|line| key_of(line))
    }

    pub fn has_mutated(&self, target: &Target, evidence: &str) -> bool {
        let start = format!("- #{}: ", target.number().unwrap_or_default());
        let cited = format!("evidence: {} —", inert(evidence));
        self.mutated
            .iter()
            .any(|line| line.starts_with(&start) && line.contains(&cited))
    }

    /// Merges a run's news into the digest, and returns one item for each new row.
    pub fn merge<'a>(&mut self, news: &News<'a>) -> Vec<&'a Item> {
        for run in news.runs.iter() {
            self.add_run(run, news);
        }
        let mut order = Vec::new();
        let mut found = HashMap::<String, Vec<&Item>>::new();
        for item in news
            .waiting
            .iter()
            .filter(|item| news.private_noun(&item.subject.target).is_none())
        {
            let key = item.review_key();
            if !found.contains_key(&key) {
                order.push(key.clone());
            }
            found.entry(key).or_default().push(item);
        }
        let as_of = format!("(still open as of {})", news.snapshot.now);
        self.review.retain_mut(|line| {
            let Some([row, key, after_key]) = markers::read_row_key(line) else {
                return true;
            };
            if found.remove(key).is_some() {
                let row =
                    regex!(r"\(still open as of [^)]*\)(\s*)$").replace(row, format!("{as_of}$1"));
                *line = format!("{row}{}{after_key}", markers::row_key(key));
                return true;
            }
            if !news.complete.covers(key) {
                return true;
            }
            // What someone wrote after the row's key outlives the row.
            let note = after_key.trim();
            if note.is_empty() {
                return false;
            }
            *line = format!("{} {note}", line.split(" — ").next().unwrap_or("-"));
            true
        });
        let mut new = Vec::new();
        for (key, items) in order.iter().filter_map(|key| found.get_key_value(key)) {
            let item = *items
                .iter()
                .max_by_key(|item| item.urgency)
                .expect("one made the key");
            let advice = if item.kind == Kind::Thread {
                "go through its review threads".to_owned()
            } else {
                item.summary()
            };
            self.review.push(format!(
                "- {} — {} — {as_of} {}",
                finding(&item.subject),
                inert(&advice),
                markers::row_key(key)
            ));
            new.push(item);
        }
        new
    }

    fn add_run(&mut self, run: &Run, news: &News) {
        let at = run.scanned_at.unwrap_or(run.started_at);
        let mut private = BTreeMap::<&str, usize>::new();
        let add = |lines: &mut Vec<String>, line: String| {
            lines.extend((!lines.contains(&line)).then_some(line))
        };
        for task in run.verified_tasks() {
            let done = format!(
                "- {} — {}",
                finding(&task.order.subject),
                inert(&task.summary())
            );
            match (
                run.evidence_for(task),
                news.private_noun(&task.order.subject.target),
            ) {
                (Some(evidence), _) => add(
                    &mut self.mutated,
                    format!("{done} — evidence: {} — {at}", inert(evidence)),
                ),
                (None, Some(noun)) => *private.entry(noun).or_default() += 1,
                // A suggestion changes nothing, so a machine that starts empty repeats it at every
                // run. It is listed only once.
                (None, None)
                    if task.order.action == Action::Promote
                        && self.applied.iter().any(|line| line.starts_with(&done)) => {}
                (None, None) => add(&mut self.applied, format!("{done} — {at}")),
            }
        }
        for (noun, n) in private {
            add(
                &mut self.applied,
                format!("- {} — delete — {at}", count(n, noun)),
            );
        }
    }

    /// Writes the digest's text. `queues` and `funnel` are the parts that every run rebuilds.
    pub fn render(
        &self,
        now: Timestamp,
        unread: &[String],
        queues: &str,
        funnel: Option<&str>,
    ) -> String {
        let block = |lines: &[String]| {
            lines
                .iter()
                .map(|line| format!("{line}\n"))
                .collect::<String>()
        };
        let apart = |lines: &[String]| {
            if lines.is_empty() {
                String::new()
            } else {
                format!("\n{}", block(lines))
            }
        };
        let unread: String = unread
            .iter()
            .map(|scope| format!("\n**Not read:** {scope}\n"))
            .collect();
        let has_funnel = funnel.is_some() || !self.funnel_notes.is_empty();
        [
            format!(
                "{}Last updated: {now}\n{unread}{}",
                opening(),
                apart(&self.preamble)
            ),
            format!(
                "\n{APPLIED}\n{}\n{MUTATED}\n{}",
                block(&self.applied),
                block(&self.mutated)
            ),
            format!(
                "\n{REVIEW}\n{}{}{queues}",
                block(&self.review),
                digest_text::receipts(queues)
            ),
            if has_funnel {
                format!(
                    "\n{FUNNEL}\n{}{}",
                    funnel.unwrap_or_default(),
                    apart(&self.funnel_notes)
                )
            } else {
                String::new()
            },
            apart(&self.appendix),
        ]
        .concat()
    }
}

/// Returns the digest's text after this run, and the items of its new rows.
pub fn updated<'a>(before: &str, news: &News<'a>) -> (String, Vec<&'a Item>) {
    let snapshot = news.snapshot;
    let queues = queues(snapshot);
    let mut digest = digest_text::parse(before, &queues);
    let new = digest.merge(news);
    let unread = news.unread.iter().map(|(scope, why)| {
        // The reason is not posted to GitHub, because it may name what is only on this machine.
        let why = if snapshot.has_github { "" } else { why };
        format!(
            "the {scope} scope, whose rows are kept. {}",
            inert(&fit(why, 300))
        )
        .trim_end()
        .to_owned()
    });
    let funnel = super::funnel::markdown(snapshot);
    (
        digest.render(
            snapshot.now,
            &Vec::from_iter(unread),
            &queues,
            funnel.as_deref(),
        ),
        new,
    )
}

fn queues(snapshot: &Snapshot) -> String {
    if !snapshot.settings.uses_taxonomy() {
        return String::new();
    }
    let records = Record::all_open(snapshot);
    let has_label = |record: &Record, start: &str| {
        record
            .issue
            .iter()
            .flat_map(|issue| &issue.labels)
            .any(|label| label.to_lowercase().starts_with(start))
    };
    let is_granted = |record: &Record| {
        has_label(record, "auto:")
            || record
                .facets
                .get("grants")
                .is_some_and(|grants| grants.contains(char::is_alphabetic))
    };
    let list = |name: &str, meaning: &str, is_in: &dyn Fn(&Record) -> bool| {
        let rows = records.iter().filter(|record| is_in(record));
        let rows: Vec<String> = rows
            .map(|record| format!("- #{}: {}\n", record.id, inert(&record.title)))
            .collect();
        if rows.is_empty() {
            String::new()
        } else {
            format!(
                "\n**{name}:** {} records {meaning}\n{}",
                rows.len(),
                rows.concat()
            )
        }
    };
    let awaits_grant = |record: &Record| {
        record.facets.stage() == Stage::Ready && !is_granted(record) && !has_label(record, "bot:")
    };
    [
        list("Pending authorization", "awaiting a grant", &awaits_grant),
        list("Blocked", "hit their retry ceiling", &|record| {
            record.has_label("bot:blocked")
        }),
        list("Backlog", "with no stage label", &|record| {
            record.facets.stage() == Stage::Backlog
        }),
    ]
    .concat()
}

pub fn notification(new: &[&Item]) -> Option<String> {
    let gravest = new.iter().rev().max_by_key(|item| item.urgency)?;
    Some(format!(
        "{} new items need your review — {}. See the {TITLE}.",
        new.len(),
        fit(&gravest.subject.title, 200)
    ))
}
