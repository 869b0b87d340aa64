//! Design docs, briefs and plans whose work is done or was never begun.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::conventions::records::documents::{self, Document};
use crate::conventions::records::{Record, citations};
use crate::domain::action::Action;
use crate::domain::item::{Evidence, Facts, Finding, Item, Kind, Target, Urgency};
use crate::domain::snapshot::{Branch, Content, Snapshot};
use crate::status::idleness::Idleness;
use crate::text::{count, regex};

struct Library<'a> {
    snapshot: &'a Snapshot,
    records: Vec<Record<'a>>,
    /// Positions of records, by id, by slug, and by the names of the files that they cite.
    by_key: HashMap<String, Vec<usize>>,
    /// Ids and topics with a claim, an open pull request or an unmerged branch.
    in_progress: HashSet<String>,
}

enum Kept {
    Quietly,
    /// The document is kept with a note of a word or two on what a person should do.
    Flagged(&'static str),
}

/// One document and what bears on it.
struct DocumentInContext<'a> {
    path: &'a str,
    text: String,
    related: Vec<&'a Record<'a>>,
    /// A record matches the document's topic or cites its name, so they are not related only by a
    /// number in its text.
    is_named_by_record: bool,
    idle: Idleness,
    /// The document was written or edited after the last of its records was closed, so it is about
    /// something more.
    has_outlived_records: bool,
    /// The document cites a record that was not read.
    cites_unknown: bool,
}

impl DocumentInContext<'_> {
    fn has_only_closed_records(&self) -> bool {
        !self.related.is_empty() && self.related.iter().all(|record| record.facets.is_closed())
    }

    fn is_complete(&self) -> bool {
        self.has_only_closed_records() && !self.has_outlived_records && !self.cites_unknown
    }
}

impl<'a> Library<'a> {
    fn new(snapshot: &'a Snapshot) -> Self {
        let records = Record::all(snapshot);
        let mut by_key = HashMap::<String, Vec<usize>>::new();
        for (at, record) in records.iter().enumerate() {
            let mut keys = vec![format!("#{}", record.id)];
            // Only trusted records are indexed by name. An outsider could otherwise have a document
            // deleted by opening and closing an issue that names it.
            if record.is_trusted(snapshot) {
                let files = regex!(r"[\w.-]+\.md\b").find_iter(&record.body);
                keys.extend(files.map(|name| name.as_str().to_lowercase()));
                keys.push(record.slug());
            }
            for key in keys {
                by_key.entry(key).or_default().push(at);
            }
        }
        let claimed = super::claims::live_issues(snapshot)
            .chain(super::pulls_by_record(snapshot).into_keys());
        let mut in_progress: HashSet<String> = claimed.map(|id| format!("#{id}")).collect();
        let mut unmerged: Vec<&String> = Vec::new();
        if let Some((checkout, lineage)) = snapshot.branches() {
            let is_unmerged =
                |(_, branch): &(&String, &Branch)| !lineage.standing.contains_key(&branch.tip);
            unmerged.extend(
                checkout
                    .branches
                    .iter()
                    .filter(is_unmerged)
                    .map(|(name, _)| name),
            );
            unmerged.extend(&lineage.unmerged_on_remotes);
        }
        unmerged.extend(
            snapshot
                .open_pulls()
                .flat_map(|ticket| &ticket.pull)
                .map(|pull| &pull.head),
        );
        for branch in unmerged {
            let name = branch.rsplit('/').next().unwrap_or(branch).to_lowercase();
            let numbered = regex!(r"^(?:issue-|spec-)?0*(\d+)(?:-(.*))?$").captures(&name);
            in_progress.extend(numbered.iter().flat_map(|found| {
                [
                    format!("#{}", &found[1]),
                    found.get(2).map_or("", |rest| rest.as_str()).to_owned(),
                ]
            }));
            in_progress.insert(name);
        }
        Self {
            snapshot,
            records,
            by_key,
            in_progress,
        }
    }

    fn in_context(&'a self, path: &'a str, text: String) -> DocumentInContext<'a> {
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        let is_named_by_record =
            self.by_key.contains_key(&name) || self.by_key.contains_key(&documents::topic(path));
        let cited = citations::cited_ids(&text);
        let is_ended_pull = |id: u64| {
            self.snapshot
                .ticket(id)
                .is_some_and(|ticket| !ticket.is_open())
        };
        let cites_unknown = cited
            .iter()
            .any(|&id| !self.by_key.contains_key(&format!("#{id}")) && !is_ended_pull(id));
        let keys = cited
            .into_iter()
            .map(|id| format!("#{id}"))
            .chain([documents::topic(path), name]);
        let related: BTreeSet<usize> = keys
            .filter_map(|key| self.by_key.get(&key))
            .flatten()
            .copied()
            .collect();
        let related: Vec<&Record> = related.into_iter().map(|at| &self.records[at]).collect();
        let last_closed = related
            .iter()
            .filter_map(|record| record.closed_at(self.snapshot))
            .max();
        let changed_at = self
            .snapshot
            .tree
            .changed_at
            .get(path)
            .copied()
            .unwrap_or(self.snapshot.now);
        DocumentInContext {
            path,
            text,
            related,
            is_named_by_record,
            idle: Idleness::of_file(path, self.snapshot.settings.doc_stale_days(), self.snapshot),
            has_outlived_records: last_closed.is_none_or(|closed_at| changed_at > closed_at),
            cites_unknown,
        }
    }

    fn is_in_progress(&self, doc: &DocumentInContext) -> bool {
        let is_taken = |record: &&Record| {
            self.in_progress.contains(&format!("#{}", record.id))
                || record.facets.get("status") == Some("in-progress")
        };
        citations::cited_ids(&doc.text)
            .into_iter()
            .any(|id| self.snapshot.is_open_pull(id))
            || self.in_progress.contains(&documents::topic(doc.path))
            || doc.related.iter().any(is_taken)
    }

    fn has_design(&self, topic: &str) -> bool {
        self.snapshot
            .files_in(documents::FOLDERS[0])
            .any(|(path, _)| {
                Document::at(path) == Some(Document::Design) && documents::topic(path) == topic
            })
    }

    /// Returns the action for a document, or else how it is kept, with the reason. `None` means
    /// that it gets no finding.
    fn verdict(
        &self,
        document: Document,
        doc: &DocumentInContext,
    ) -> Option<(Result<Action, Kept>, String)> {
        use Document::{Brief, Design, HomePlan, Ledger, Plan, ReviewSummary, Scrap};
        let delete = Ok(Action::delete());
        let keep = |reason: &str| (Err(Kept::Quietly), reason.to_owned());
        let stale = format!("Stale: untouched for {} days", doc.idle.days);
        let open_rows = || {
            documents::table_rows(&doc.text)
                .iter()
                .filter(|(_, cells)| {
                    cells
                        .get("status")
                        .is_some_and(|status| status.eq_ignore_ascii_case("open"))
                })
                .count()
        };
        let (outcome, reason) = match document {
            Scrap if doc.idle.is_stale => (delete, format!("{stale}, and a leftover by its name")),
            Scrap | ReviewSummary => return None,
            Ledger => {
                return Some(open_rows())
                    .filter(|&open| open > 0 && doc.has_only_closed_records())
                    .map(|open| {
                        (
                            Err(Kept::Flagged("open rows")),
                            format!(
                                "Its records are closed, yet it has {}.",
                                count(open, "open row")
                            ),
                        )
                    });
            }
            _ if !self.snapshot.has_all_records => keep("Its records could not be read"),
            Design if documents::is_specified(&doc.text) && doc.is_complete() => (
                delete,
                "It is specified, and all its records are closed".to_owned(),
            ),
            Design | Brief | Plan | HomePlan
                if doc.has_only_closed_records()
                    && doc.has_outlived_records
                    && !doc.idle.is_stale =>
            {
                keep("It has changed since its records were closed")
            }
            Design if documents::is_specified(&doc.text) => {
                keep("It is specified, and its work is not complete")
            }
            Design if !doc.related.is_empty() => (
                Ok(Action::MarkSpecified),
                "Records were made from it, but it is not marked".to_owned(),
            ),
            Design if doc.idle.is_stale => {
                (delete, format!("{stale}, and no record was made from it"))
            }
            Design => (
                Err(Kept::Flagged("specify it")),
                "No record has been made from it yet".to_owned(),
            ),
            Brief if self.has_design(&documents::topic(doc.path)) => keep("Its design doc exists"),
            Brief if !doc.related.is_empty() => (delete, "Records were made from it".to_owned()),
            Brief if doc.idle.is_stale => (delete, stale),
            Plan | HomePlan if doc.is_complete() => match documents::unticked_boxes(&doc.text) {
                0 => (delete, "All its records are closed".to_owned()),
                left => (
                    delete,
                    format!(
                        "All its records are closed, though it has {} unticked",
                        count(left, "task")
                    ),
                ),
            },
            Plan | HomePlan if self.is_in_progress(doc) => keep("Its work is in progress"),
            Plan | HomePlan if self.snapshot.branches().is_none() => {
                keep("The branches could not be read, and one of them may hold its work")
            }
            Plan | HomePlan if doc.idle.is_stale => (
                delete,
                format!(
                    "{stale}, and {}",
                    if doc.related.is_empty() {
                        "it belongs to no record"
                    } else if doc.has_only_closed_records() {
                        "its records are closed"
                    } else {
                        "its work has not begun"
                    }
                ),
            ),
            Brief | Plan | HomePlan => keep("It is recent"),
        };
        Some((outcome, format!("{reason}.")))
    }

    fn finding(&self, kind: Kind, path: &str, content: &Content) -> Option<Finding> {
        let target = Target::File {
            path: path.to_owned(),
        };
        let document = Document::at(path);
        if kind == Kind::Plan && self.snapshot.tree.broken_links.contains(path) {
            return Some(
                Finding::new(kind, target, "Broken link", "It is a link to nothing.")
                    .facts(Facts::Document { spent: true })
                    .recommend(Action::delete(), Urgency::Low),
            );
        }
        let document = document.filter(|document| {
            matches!(document, Document::Design | Document::Brief) == (kind == Kind::Doc)
        })?;
        let text = match (content, content.readable()) {
            (Content::Symlink { .. }, _) => return None,
            (_, Err(why)) if document != Document::Scrap => {
                return Finding::malformed(
                    kind,
                    target,
                    path,
                    &[(content.first_undecodable_line(), why)],
                );
            }
            (_, text) => text.unwrap_or_default(),
        };
        let doc = self.in_context(path, text);
        let (outcome, reason) = self.verdict(document, &doc)?;
        let related = doc.related.iter().take(5).map(|record| {
            Evidence::new(format!(
                "{} \"{}\" is {}",
                record.reference(),
                record.title,
                if record.facets.is_closed() {
                    "closed"
                } else {
                    "open"
                }
            ))
        });
        let title = documents::title(&doc.text).unwrap_or_else(|| documents::topic(path));
        let finding = Finding::on_file(kind, target, &title, reason, self.snapshot)
            .evidence(related.chain([doc.idle.evidence.clone()]));
        let kept = |finding: Finding| {
            let has_open_record = doc.related.iter().any(|record| !record.facets.is_closed());
            finding.facts(Facts::KeptDocument {
                needed: has_open_record || self.is_in_progress(&doc),
            })
        };
        Some(match outcome {
            Ok(action) => {
                let urgency =
                    if doc.idle.is_stale && !doc.is_complete() && document != Document::Scrap {
                        Urgency::High
                    } else {
                        Urgency::Low
                    };
                // A number in a draft may mean anything, so approve-all takes a draft only if a
                // record names it.
                let is_draft = self.snapshot.tree.uncommitted.contains(path) && !doc.idle.is_stale;
                let is_spent = document == Document::Scrap
                    || (doc.is_complete()
                        && document != Document::Brief
                        && action == Action::delete()
                        && documents::unticked_boxes(&doc.text) == 0);
                finding
                    .facts(Facts::Document { spent: is_spent })
                    .propose(action, urgency)
                    .batch(!is_draft || doc.is_named_by_record)
            }
            Err(Kept::Quietly) => kept(finding).flag("keep", Urgency::None),
            Err(Kept::Flagged(note)) => kept(finding).flag(note, Urgency::Info),
        })
    }
}

fn scan(kind: Kind, snapshot: &Snapshot) -> Vec<Item> {
    let in_folders = |path: &str| {
        documents::FOLDERS
            .iter()
            .chain([&documents::HOME_PLANS])
            .any(|folder| path.starts_with(folder))
    };
    let files: Vec<_> = snapshot
        .files
        .iter()
        .filter(|(path, _)| in_folders(path))
        .collect();
    let unreadable =
        snapshot.tree.unreadable.iter().filter(|(path, _)| {
            kind == Kind::Plan && in_folders(path) && Document::at(path).is_some()
        });
    let mut findings: Vec<_> = unreadable
        .filter_map(|(path, why)| {
            Finding::malformed(
                kind,
                Target::File { path: path.clone() },
                path,
                &[(1, why.clone())],
            )
        })
        .collect();
    if !files.is_empty() {
        let library = Library::new(snapshot);
        findings.extend(
            files
                .into_iter()
                .filter_map(|(path, content)| library.finding(kind, path, content)),
        );
    }
    findings
        .into_iter()
        .map(|finding| finding.finish(snapshot))
        .collect()
}

pub fn docs(snapshot: &Snapshot) -> Vec<Item> {
    scan(Kind::Doc, snapshot)
}

pub fn plans(snapshot: &Snapshot) -> Vec<Item> {
    scan(Kind::Plan, snapshot)
}

/// The design docs of which no record has been made.
pub fn unspecified_designs(snapshot: &Snapshot) -> Vec<&str> {
    let library = std::cell::LazyCell::new(|| Library::new(snapshot));
    let is_unspecified = |(path, content): &(&String, &std::sync::Arc<Content>)| {
        Document::at(path) == Some(Document::Design)
            && content.readable().is_ok_and(|text| {
                !documents::is_specified(&text) && library.in_context(path, text).related.is_empty()
            })
    };
    let designs = snapshot.files_in(documents::FOLDERS[0]);
    designs
        .filter(is_unspecified)
        .map(|(path, _)| path.as_str())
        .collect()
}
