//! Work records: what has gone stale, what overlaps, what is due to wake, and what needs shaping.

mod built;
mod flags;
mod overlap;
mod parked;
mod stale;
mod waiting;

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

pub use flags::sizing;
pub use overlap::{OverlapQuestion, overlap_questions};
pub use parked::parked_at;

use crate::conventions::records::{Record, Stage, body, file};
use crate::domain::action::{AbsorbEdit, Action};
use crate::domain::item::{Case, Finding, Item, ItemFields, Kind, Target, Urgency};
use crate::domain::settings::Backend;
use crate::domain::snapshot::{Content, LoggedCommit, Opinion, Snapshot, is_tidy_commit};
use crate::status::Statuses;
use crate::text::digest;

/// What the rules need to know of the other records, gathered once.
pub struct Backlog<'a> {
    snapshot: &'a Snapshot,
    statuses: &'a Statuses<'a>,
    open: HashSet<u64>,
    /// Maps each id to an open record that waits for it.
    dependants: HashMap<u64, u64>,
    /// Maps each fingerprint to the oldest open record that has it.
    by_fingerprint: HashMap<String, u64>,
    /// Maps each id to an open pull request that names it.
    pulls: HashMap<u64, u64>,
    /// Maps each id to the commits that name it.
    mentions: HashMap<u64, Vec<&'a LoggedCommit>>,
    /// When each issue last absorbed another.
    absorbed_at: HashMap<u64, jiff::Timestamp>,
    neighbours: HashMap<u64, Vec<overlap::Neighbour>>,
    /// The index of file and commit names, which is built when the first stale record needs it.
    names: std::sync::OnceLock<built::Names>,
}

impl<'a> Backlog<'a> {
    pub fn of(statuses: &'a Statuses<'a>) -> Self {
        Self::new(&Record::all_open(statuses.snapshot), statuses)
    }

    fn new(records: &[Record], statuses: &'a Statuses<'a>) -> Self {
        let snapshot = statuses.snapshot;
        let cited = |text: &str| super::cited_records(text, snapshot);
        let fingerprint = |record: &Record| {
            let is_from_bot = record.issue.is_some_and(|issue| issue.author.is_app);
            if record.is_trusted(snapshot) || is_from_bot {
                body::fingerprint(&record.body)
            } else {
                None
            }
        };
        let mut oldest_last: Vec<_> = records
            .iter()
            .filter_map(|record| Some((fingerprint(record)?, record.id)))
            .collect();
        oldest_last.sort_by_key(|(_, id)| std::cmp::Reverse(*id));
        let mut mentions = HashMap::<u64, Vec<_>>::new();
        for commit in snapshot
            .tree
            .log
            .iter()
            .filter(|commit| !is_tidy_commit(commit.headline()))
        {
            for id in cited(&commit.message).into_iter() {
                mentions.entry(id).or_default().push(commit);
            }
        }
        Self {
            snapshot,
            statuses,
            open: records.iter().map(|record| record.id).collect(),
            dependants: records
                .iter()
                .flat_map(|record| {
                    record
                        .blockers()
                        .into_iter()
                        .map(|blocker| (blocker, record.id))
                })
                .collect(),
            by_fingerprint: oldest_last.into_iter().collect(),
            pulls: super::pulls_by_record(snapshot),
            mentions,
            absorbed_at: overlap::absorbed_at(snapshot),
            neighbours: overlap::neighbours(records, snapshot),
            names: Default::default(),
        }
    }

    fn finding(&self, kind: Kind, record: &Record, reason: impl Into<String>) -> Finding {
        finding(kind, record, reason, self.snapshot)
    }
}

fn finding(kind: Kind, record: &Record, reason: impl Into<String>, snapshot: &Snapshot) -> Finding {
    match record.issue {
        Some(issue) => Finding::on_ticket(kind, issue, reason),
        None => Finding::on_file(kind, record.target.clone(), &record.title, reason, snapshot),
    }
}

pub fn scan(statuses: &Statuses) -> Vec<Item> {
    let snapshot = statuses.snapshot;
    let taxonomy = snapshot.settings.uses_taxonomy();
    // Without the taxonomy, an issue that is not parked is left to its status item, which says what
    // becomes of it when idle.
    let has_own_records = taxonomy
        || snapshot.backend() == Backend::LocalFiles
        || snapshot
            .open_issues()
            .any(|issue| issue.has_label("parked"));
    if !has_own_records {
        return Vec::new();
    }
    let mut records = Record::all_open(snapshot);
    let backlog = Backlog::new(&records, statuses);
    records.retain(|it| taxonomy || it.issue.is_none() || it.facets.stage() == Stage::Parked);
    let absorbers = backlog.absorbers(&records);
    let files = if taxonomy || snapshot.backend() == Backend::LocalFiles {
        Record::files(snapshot)
    } else {
        Vec::new()
    };
    let mut holders = HashMap::<u64, Vec<&str>>::new();
    for record in files.iter() {
        holders.entry(record.id).or_default().extend(record.path());
    }
    let is_sound = |record: &&Record| {
        record.path().is_none_or(|path| {
            holders[&record.id].len() == 1 && problems(path, snapshot).is_empty()
        })
    };

    let is_wanted = |record: &&Record| record.issue.is_none_or(|it| statuses.wanted.includes(it));
    let items_of = |record: &Record| {
        let by_stage = match record.facets.stage() {
            // An issue that only needs a judgment gets no row here, as its status says that it is
            // stale.
            Stage::Backlog => backlog
                .staleness(record, Kind::Backlog)
                .filter(|it| record.issue.is_none() || !it.asks_for_judgment()),
            Stage::Parked => Some(backlog.parked(record)),
            Stage::Ready => None,
        };
        let by_stage = by_stage.map(|it| backlog.unless_contradicted(it, record, &absorbers));
        let flags = taxonomy.then(|| flags::of(record, snapshot));
        let all = by_stage.into_iter().chain(flags.into_iter().flatten());
        Vec::from_iter(all.map(|it| statuses.finish(it)))
    };
    let judged = records.par_iter().filter(is_wanted).filter(is_sound);
    let mut items: Vec<Item> = judged.flat_map_iter(items_of).collect();

    let mut findings = Vec::new();
    if snapshot.backend() == Backend::GithubIssues {
        let unsynced = files
            .iter()
            .filter(is_sound)
            .filter(|record| record.facets.is("unsynced") && !record.facets.is_closed());
        findings.extend(unsynced.map(|record| {
            let own = body::fingerprint(&record.body);
            match own.and_then(|own| {
                crate::conventions::records::filed::filed_with(&own, record, snapshot).err()
            }) {
                Some(why) => backlog
                    .finding(Kind::Unsynced, record, format!("{why}."))
                    .flag("text differs", Urgency::Medium),
                None => backlog
                    .finding(
                        Kind::Unsynced,
                        record,
                        "It was saved locally and is not yet an issue.",
                    )
                    .recommend(Action::Sync, Urgency::Medium),
            }
        }));
    }
    for record in files.iter().filter(|record| holders[&record.id].len() > 1) {
        let reason = format!(
            "The id {} is held by {}; renumber all but one.",
            record.id,
            holders[&record.id].join(" and ")
        );
        findings.push(
            backlog
                .finding(Kind::Backlog, record, reason)
                .case(Case::SharedId)
                .flag("shared id", Urgency::Medium),
        );
    }
    if taxonomy || snapshot.backend() == Backend::LocalFiles {
        let paths = snapshot
            .files_in(file::FOLDER)
            .map(|(path, _)| path)
            .chain(snapshot.tree.unreadable.keys())
            .filter(|path| file::id_and_slug(path).is_some());
        findings.extend(paths.filter_map(|path| {
            Finding::malformed(
                Kind::Backlog,
                Target::Record { path: path.clone() },
                path,
                &problems(path, snapshot),
            )
        }));
    }
    items.extend(findings.into_iter().map(|finding| finding.finish(snapshot)));
    items
}

/// Returns the key of a model's draft for an absorb, the source's text and the target's text.
pub fn absorb_inputs(
    subject: &Target,
    into: u64,
    snapshot: &Snapshot,
) -> Option<(String, String, String)> {
    let source = Record::of(subject, snapshot).filter(|source| source.is_trusted(snapshot))?;
    let text = format!("{}\n\n{}", source.title, source.body);
    let before = crate::conventions::records::absorb::absorption(&source, into, snapshot)
        .ok()?
        .1;
    Some((digest(["absorb", &text, &before]), text, before))
}

pub fn model_draft(subject: &Target, into: u64, snapshot: &Snapshot) -> Option<AbsorbEdit> {
    let (key, _, before) = absorb_inputs(
        subject,
        into,
        Some(snapshot).filter(|it| !it.opinions.by_key.is_empty())?,
    )?;
    let Opinion::Absorb(text) = snapshot.opinions.by_key.get(&key)? else {
        return None;
    };
    Some(AbsorbEdit {
        text: text.clone(),
        based_on: digest([before]),
    })
}

pub fn take_draft(item: &mut ItemFields, snapshot: &Snapshot) {
    if let Action::Absorb { into, edit } = &mut item.action {
        *edit = model_draft(&item.subject.target, *into, snapshot);
        item.model |= edit.is_some();
    }
}

/// What is wrong with a record's file, by line.
fn problems(path: &str, snapshot: &Snapshot) -> Vec<(usize, String)> {
    match snapshot.file(path) {
        None => Vec::from_iter(
            snapshot
                .tree
                .unreadable
                .get(path)
                .map(|why| (1, why.clone())),
        ),
        // A link has no problems, because only a regular file is a record.
        Some(Content::Symlink { .. }) => Vec::new(),
        Some(content) => content.text().map_or_else(
            || {
                vec![(
                    content.first_undecodable_line(),
                    "it is not UTF-8; save it as UTF-8".to_owned(),
                )]
            },
            |text| file::parse(text).problems,
        ),
    }
}
