//! What the reader takes from the default branch: guides, releases, the log and the code. Each is
//! read once.

use std::cell::OnceCell;

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::domain::snapshot::{LoggedCommit, Snapshot};
use crate::engine::Engine;
use crate::git::Git;
use crate::reader::look_up::{CodeAndLog, LookUp};
use crate::reader::ticket::TicketCase;
use crate::reader::{Dossier, GUIDE_FILES, ProjectRules};
use crate::review::filtered::FilteredTree;

const LATEST_RELEASES: usize = 5;

pub struct DefaultBranch<'a> {
    engine: &'a Engine,
    now: Timestamp,
    /// The clone, and the branch's tip there at the snapshot's time.
    clone: Option<(&'a Git, String)>,
    pub rules: ProjectRules,
    log: OnceCell<Vec<LoggedCommit>>,
    tree: tokio::sync::OnceCell<FilteredTree>,
}

impl<'a> DefaultBranch<'a> {
    /// A part that cannot be read is left out, and the model is not told of it.
    pub async fn of(engine: &'a Engine, snapshot: &Snapshot) -> Self {
        let workspace = &engine.workspace;
        let repository = snapshot.repository.as_deref();
        let clone = workspace.git.as_ref().and_then(|git| {
            let name = workspace.default_branch(repository)?;
            let tip = git
                .tips(&name, workspace.remote.as_deref())
                .into_iter()
                .next()?;
            Some((git, git.tip_at(&tip, snapshot.now)?))
        });
        let mut rules = ProjectRules::default();
        let on_github = repository
            .and_then(|it| it.default_branch.as_ref())
            .map(|it| &it.sha);
        if let Some(tip) = clone.as_ref().map(|(_, tip)| tip).or(on_github) {
            let texts = engine.files_at(tip, &GUIDE_FILES).await.unwrap_or_default();
            let guides = GUIDE_FILES.iter().zip(texts);
            rules.guides = guides
                .filter_map(|(path, text)| Some(((*path).to_owned(), text?)))
                .collect();
        }
        if let Some((git, _)) = &clone {
            let latest = git
                .releases(None, snapshot.now)
                .into_iter()
                .rev()
                .take(LATEST_RELEASES);
            rules.releases = latest
                .map(|(at, name)| format!("{name} ({})", at.strftime("%F")))
                .collect();
        }
        Self {
            engine,
            now: snapshot.now,
            clone,
            rules,
            log: OnceCell::new(),
            tree: Default::default(),
        }
    }

    /// A partial clone would have to download the code.
    pub fn is_in_clone(&self) -> bool {
        self.clone
            .as_ref()
            .is_some_and(|(git, _)| !git.is_partial())
    }

    /// Newest first.
    pub fn log_since(&self, time: Timestamp) -> Vec<LoggedCommit> {
        let read = || {
            self.clone
                .as_ref()
                .and_then(|(git, tip)| git.log(tip, Timestamp::UNIX_EPOCH).ok())
        };
        let all = self.log.get_or_init(|| read().unwrap_or_default());
        all.iter().filter(|it| it.at > time).cloned().collect()
    }

    pub fn first_release_with(&self, commit: &str) -> Option<String> {
        let (git, _) = self.clone.as_ref()?;
        Some(git.releases(Some(commit), self.now).into_iter().next()?.1)
    }

    pub async fn look_up(
        &self,
        wanted: &LookUp,
        case: TicketCase<'_>,
        dossier: &mut Dossier,
    ) -> Result<()> {
        let (git, tip) = self.clone.as_ref().context("there is no clone")?;
        let read = || self.engine.filtered_tree(tip, |_| false, true);
        let files = &self.tree.get_or_try_init(read).await?.files;
        let log = self.log_since(case.ticket.created_at);
        let paths = wanted.files(files);
        let mut touching = Vec::new();
        if !paths.is_empty() {
            let shas = Vec::from_iter(log.iter().map(|it| it.sha.as_str()));
            touching.extend(
                git.touches(&shas, &[], &paths)?
                    .into_iter()
                    .map(|it| it.commit),
            );
        }
        wanted.write(
            dossier,
            case,
            &CodeAndLog {
                files,
                log: &log,
                touching: &touching,
            },
        );
        Ok(())
    }
}
