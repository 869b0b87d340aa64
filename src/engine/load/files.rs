//! The checkout's records and documents, and as much of their history as the rules will ask about.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::Loader;
use crate::conventions::records::documents::{self, Document, HOME_PLANS, RULES_FILE};
use crate::conventions::records::{Record, Stage, file, registry};
use crate::conventions::{backlog, claims, health};
use crate::domain::item::Scope;
use crate::domain::snapshot::{Content, LoggedCommit, PathPattern, Snapshot, Tree, is_tidy_commit};
use crate::domain::ticket::Ticket;
use crate::git::Git;

const PATTERN_WINDOW: SignedDuration = SignedDuration::from_hours(8 * 7 * 24);

impl Loader<'_> {
    /// Reads every file that a rule or an action may need. In an ordinary repository there are
    /// hardly any.
    pub(super) fn load_files(&self, git: &Git, snapshot: &mut Snapshot) -> Tree {
        let disk = self.workspace.disk(git);
        let mut tree = Tree::default();
        if git.is_bare {
            snapshot.warnings.push(
                "The default branch has no worktree here, so no files are looked at.".to_owned(),
            );
            return tree;
        }
        let mut paths = vec![registry::PATH.to_owned(), RULES_FILE.to_owned()];
        for folder in [file::FOLDER, HOME_PLANS, claims::PIPELINES]
            .iter()
            .chain(&documents::FOLDERS)
        {
            match disk.list(folder, *folder == claims::PIPELINES) {
                Ok(listed) => paths.extend(listed),
                Err(error) => {
                    tree.unreadable
                        .insert((*folder).to_owned(), format!("{error:#}"));
                }
            }
        }
        let mention = LazyCell::new(|| self.mention_pattern(git));
        let is_mentioned_in = |content: &Content| {
            content.readable().is_ok_and(|text| {
                mention
                    .as_ref()
                    .is_some_and(|pattern| pattern.is_match(&text))
            })
        };
        for path in paths {
            let is_broken = path.starts_with("docs/") && disk.is_broken_link(&path);
            let is_wanted = is_broken
                || file::taken_id(&path).is_some()
                || Document::at(&path).is_some()
                || claims::is_run_file(&path)
                || [registry::PATH, RULES_FILE].contains(&path.as_str());
            if !is_wanted {
                continue;
            }
            match disk.read(&path).transpose() {
                Some(Ok(content)) if !path.starts_with(HOME_PLANS) || is_mentioned_in(&content) => {
                    tree.changed_at
                        .extend(disk.modified(&path).map(|at| (path.clone(), at)));
                    if is_broken {
                        tree.broken_links.insert(path.clone());
                    }
                    snapshot.files.insert(path, Arc::new(content));
                }
                Some(Err(error))
                    if !git.root.join(&path).is_dir() && !path.starts_with(HOME_PLANS) =>
                {
                    tree.unreadable.insert(path, format!("{error:#}"));
                }
                _ => {}
            }
        }
        tree
    }

    /// A pattern for the checkout's path or the repository's name. It matches whole names, so
    /// `acme/widget-two` is not taken for `acme/widget`.
    fn mention_pattern(&self, git: &Git) -> Option<regex::Regex> {
        let names = [git.root.display().to_string()]
            .into_iter()
            .chain(self.workspace.has_github().then(|| self.workspace.name()));
        let pattern = format!(
            r"(?i)(^|[^\w-])({})($|[^\w-])",
            names
                .map(|name| regex::escape(&name))
                .collect::<Vec<_>>()
                .join("|")
        );
        regex::Regex::new(&pattern).ok()
    }

    pub(super) fn load_history(
        &self,
        git: &Git,
        snapshot: &mut Snapshot,
        mut tree: Tree,
        scopes: &[Scope],
    ) -> Result<Tree> {
        let has_registry =
            scopes.contains(&Scope::Registry) && snapshot.files.contains_key(registry::PATH);
        if has_registry || snapshot.settings.closes_stale() {
            tree.paths = git.paths()?;
        }
        if has_registry {
            let disk = self.workspace.disk(git);
            let docs = tree.paths.iter().filter(|path| {
                *path == "README.md" || (path.starts_with("docs/") && path.ends_with(".md"))
            });
            snapshot.files.extend(
                docs.filter_map(|path| Some((path.clone(), Arc::new(disk.read(path).ok()??)))),
            );
        }
        let Some(head) = git.head() else {
            tree.uncommitted = snapshot.files.keys().cloned().collect();
            return Ok(tree);
        };
        ages(git, &head, snapshot, &mut tree)?;
        let default = self
            .workspace
            .default_branch(snapshot.repository.as_deref());
        // The local default branch is preferred if it contains the remote's, since it may hold
        // unpushed commits.
        let tips = default
            .map(|name| git.tips(&name, self.workspace.remote.as_deref()))
            .unwrap_or_default();
        // In an unattended run, unpushed commits are not evidence for a write that others see.
        let counts_unpushed = !(self.options.is_unattended && self.workspace.has_github());
        let tip = tips
            .last()
            .filter(|local| counts_unpushed && git.is_ancestor(&tips[0], local))
            .or(tips.first())
            .unwrap_or(&head);
        let flagged = if scopes.contains(&Scope::Github) {
            health::flagged(snapshot).collect()
        } else {
            Vec::new()
        };
        recent_changes(git, tip, snapshot, &flagged, scopes, &mut tree)?;

        let at_tip = Vec::from_iter(
            flagged
                .iter()
                .map(|(_, anchor)| format!("{tip}:{}", anchor.path)),
        );
        let mut is_missing = !at_tip.is_empty() && git.object_ids(&at_tip)?.contains(&None);
        if has_registry
            && let Some(content) = snapshot.file(registry::PATH)
            && let Ok(text) = content.readable()
        {
            let named = registry::parse(&text)
                .rows
                .into_iter()
                .flat_map(|row| [row.docs, row.patterns].concat());
            for literal in named
                .filter_map(|entry| PathPattern::new(&entry))
                .map(|pattern| pattern.literal)
                .filter(|literal| !literal.is_empty())
            {
                // A path that git ignores, such as a generated doc, still exists.
                if !tree.has(&literal) && !git.root.join(&literal).exists() {
                    is_missing = true;
                } else if !tree.has(&literal) {
                    tree.paths.insert(literal);
                }
            }
            tree.contributors = git.contributors(&head)?;
        }
        if is_missing {
            tree.renames = git.renames(&head)?;
            tree.renames.extend(if *tip == head {
                BTreeMap::new()
            } else {
                git.renames(tip)?
            });
        }
        flagged_versions(git, tip, &flagged, &mut tree)?;
        let rests_on_history =
            !tree.changes.is_empty() || snapshot.files.keys().any(|path| path != RULES_FILE);
        if rests_on_history && git.common_dir.join("shallow").exists() {
            snapshot.warnings.push(
                "This clone is shallow, so files may look younger than they are \
                and watched paths unchanged; run `git fetch --unshallow`."
                    .to_owned(),
            );
        }
        Ok(tree)
    }
}

fn ages(git: &Git, head: &str, snapshot: &Snapshot, tree: &mut Tree) -> Result<()> {
    let folders: Vec<&str> = [file::FOLDER]
        .into_iter()
        .chain(documents::FOLDERS)
        .filter(|folder| snapshot.files_in(folder).next().is_some())
        .collect();
    if folders.is_empty() {
        return Ok(());
    }
    tree.uncommitted = git.uncommitted(&folders)?;
    let history = git.commits(head)?;
    let history: Vec<&str> = history.iter().map(String::as_str).collect();
    let log = git.touches(&history, &[], &folders)?;
    let mut by_path = BTreeMap::<&String, Vec<&LoggedCommit>>::new();
    for touch in &log {
        for path in &touch.paths {
            by_path.entry(path).or_default().push(&touch.commit);
        }
    }
    for (&path, commits) in &by_path {
        let first = commits[commits.len() - 1];
        tree.added_by.insert(path.clone(), first.sha.clone());
        // A commit by tidewatch dates a file only if it is the file's first, or may have absorbed
        // another record into it.
        let latest = commits
            .iter()
            .find(|it| !is_tidy_commit(it.headline()) || it.headline().contains(" absorbed"))
            .unwrap_or(&first);
        if !tree.uncommitted.contains(path) {
            tree.changed_at.insert(path.clone(), latest.at);
        }
    }

    // Only a record with several commits needs their diffs read to find the one that parked it.
    let mut to_search = BTreeSet::new();
    for (path, commits) in by_path {
        match commits[..] {
            _ if Record::of_file(path, snapshot)
                .is_none_or(|record| record.facets.stage() != Stage::Parked) => {}
            [only] if !tree.uncommitted.contains(path) => {
                tree.parked_at.insert(path.clone(), only.at);
            }
            _ => to_search.extend(commits.iter().map(|commit| commit.sha.as_str())),
        }
    }
    let oldest_first: Vec<&str> = history
        .into_iter()
        .rev()
        .filter(|sha| to_search.contains(sha))
        .collect();
    for touch in git.touches(
        &oldest_first,
        &["--regexp-ignore-case", "-G^ *stage *:.*parked"],
        &[file::FOLDER],
    )? {
        tree.parked_at
            .extend(touch.paths.into_iter().map(|path| (path, touch.commit.at)));
    }
    Ok(())
}

fn recent_changes(
    git: &Git,
    tip: &str,
    snapshot: &Snapshot,
    flagged: &[(&Ticket, health::Anchor)],
    scopes: &[Scope],
    tree: &mut Tree,
) -> Result<()> {
    let mut watched: Vec<(Timestamp, String)> = flagged
        .iter()
        .map(|(issue, anchor)| (issue.created_at, anchor.path.clone()))
        .collect();
    let mut since = snapshot.now - PATTERN_WINDOW;
    for record in Record::all(snapshot).iter().filter(|record| {
        !record.facets.is_closed() && scopes.iter().any(|scope| scope.has_records())
    }) {
        let paths = (record.facets.stage() == Stage::Parked)
            .then(|| record.trigger(snapshot))
            .flatten()
            .map(|trigger| trigger.paths);
        watched.extend(paths.into_iter().flatten().filter_map(|path| {
            Some((
                backlog::parked_at(record, tree)?,
                PathPattern::new(&path)?.literal,
            ))
        }));
        if snapshot.settings.closes_stale() {
            since = since.min(
                record
                    .issue
                    .map_or(Timestamp::UNIX_EPOCH, |issue| issue.created_at),
            );
        }
    }
    let earliest = watched.iter().map(|(at, _)| *at).min();
    tree.log = git.log(tip, earliest.map_or(since, |at| at.min(since)))?;
    let Some(earliest) = earliest else {
        return Ok(());
    };
    // Paths are reduced to their top folder, since git tries every path against every pattern.
    let folders: BTreeSet<&str> = watched
        .iter()
        .map(|(_, path)| {
            path.split('/')
                .next()
                .filter(|top| !top.is_empty())
                .unwrap_or(".")
        })
        .collect();
    let places: BTreeMap<&str, usize> = tree
        .log
        .iter()
        .enumerate()
        .map(|(at, commit)| (commit.sha.as_str(), at))
        .collect();
    let recent: Vec<&str> = tree
        .log
        .iter()
        .filter(|commit| commit.at >= earliest)
        .map(|commit| commit.sha.as_str())
        .collect();
    for touch in git.touches(&recent, &[], &Vec::from_iter(folders))? {
        for path in touch.paths {
            tree.changes
                .entry(path)
                .or_default()
                .extend(places.get(touch.commit.sha.as_str()));
        }
    }
    Ok(())
}

fn flagged_versions(
    git: &Git,
    tip: &str,
    flagged: &[(&Ticket, health::Anchor)],
    tree: &mut Tree,
) -> Result<()> {
    if flagged.is_empty() {
        return Ok(());
    }
    let mainline = git.mainline(tip)?;
    let at_filing = |issue: &Ticket| {
        mainline
            .iter()
            .find(|(at, _)| *at <= issue.created_at)
            .map_or("none", |(_, sha)| sha)
    };
    let versions = |(issue, anchor): &(&Ticket, health::Anchor)| {
        let renamed = tree.renames.get(&anchor.path).unwrap_or(&anchor.path);
        [
            format!("{}:{}", at_filing(issue), anchor.path),
            format!("{tip}:{}", anchor.path),
            format!("{tip}:{renamed}"),
        ]
    };
    let texts = git.texts(&flagged.iter().flat_map(versions).collect::<Vec<_>>())?;
    for ((issue, anchor), [then, now, renamed]) in flagged.iter().zip(texts.as_chunks::<3>().0) {
        tree.flagged.extend(then.clone().map(|then| {
            (
                (issue.number, anchor.path.clone()),
                (then, now.clone().or(renamed.clone())),
            )
        }));
    }
    Ok(())
}
