//! Amendments as commits, made before the preview so that it can show them and a reply can name
//! them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::Runner;
use crate::conventions::planning;
use crate::domain::action::Action;
use crate::domain::item::Order;
use crate::domain::snapshot::{DraftCommit, Replacement, Snapshot};
use crate::domain::ticket::is_planning_file;
use crate::text::{diff, short_sha};

impl Runner<'_> {
    /// Drafts a commit for each amendment, by item id. Each commit is the parent of the next.
    pub(super) fn draft_commits(
        &self,
        orders: &[Order],
        snapshot: &Snapshot,
    ) -> BTreeMap<String, Result<DraftCommit, String>> {
        let mut drafts = BTreeMap::new();
        let mut tip = None;
        for order in orders.iter().filter(|order| order.still_holds(snapshot)) {
            if let Action::Amend {
                comment,
                file,
                edit,
            } = &order.action
            {
                let draft = self.draft_commit(
                    order,
                    comment,
                    file,
                    edit.as_ref(),
                    tip.as_deref(),
                    snapshot,
                );
                tip = draft.as_ref().map(|draft| draft.sha.clone()).ok().or(tip);
                drafts.insert(
                    order.id.clone(),
                    draft.map_err(|error| format!("{error:#}")),
                );
            }
        }
        drafts
    }

    fn draft_commit(
        &self,
        order: &Order,
        comment: &str,
        path: &str,
        edit: Option<&Replacement>,
        tip: Option<&str>,
        snapshot: &Snapshot,
    ) -> Result<DraftCommit> {
        let ticket = snapshot
            .ticket_of(&order.subject.target)
            .context("it was deleted")?;
        let pull = ticket.pull.as_deref().context("it is not a pull request")?;
        let number = ticket.number;
        let (_, thread) = planning::find(ticket, comment).context("the comment was deleted")?;
        ensure!(
            !planning::is_answered(ticket, comment, snapshot),
            "it has been answered already"
        );
        ensure!(
            is_planning_file(path)
                && planning::folders(pull)
                    .iter()
                    .any(|folder| path.rsplit_once('/').is_some_and(|(own, _)| own == *folder)),
            "{path} is not a planning file of #{number}"
        );
        let git = if snapshot.current_pull == Some(number) {
            self.workspace.git.as_ref()
        } else {
            None
        };
        let (git, branch) = git
            .and_then(|git| Some((git, git.current_branch()?)))
            .with_context(|| {
                format!(
                    "the branch of #{number} is not checked out here; run `gh pr checkout {number}`"
                )
            })?;
        ensure!(
            git.head().as_ref() == Some(&pull.head_sha),
            "{branch} is not at {}, the head that was classified; pull or push it first",
            short_sha(&pull.head_sha)
        );
        ensure!(
            self.workspace
                .disk(git)
                .read(path)?
                .is_some_and(|content| content.text().is_some()),
            "{path} is not a regular UTF-8 file"
        );
        ensure!(
            !git.uncommitted(&[])?.contains(path),
            "{path} has uncommitted changes; commit or stash them"
        );

        let parent = tip.unwrap_or(&pull.head_sha);
        let before = git
            .texts(&[format!("{parent}:{path}")])?
            .pop()
            .flatten()
            .context("it is not in the commit")?;
        let after = match edit {
            Some(edit) => planning::replaced(&before, edit),
            None => crate::plan::suggested(
                thread
                    .filter(|thread| thread.path == path)
                    .context("it has no edit, and no suggestion on that file")?,
                &before,
            ),
        };
        let after = after.map_err(anyhow::Error::msg)?;
        ensure!(after != before, "the edit changes nothing");
        let configured = ["pushRemote", "remote"].iter().find_map(|key| {
            git.run(&["config", &format!("branch.{branch}.{key}")])
                .line()
        });
        let remote = configured
            .filter(|remote| remote != ".")
            .or(self.workspace.remote.clone())
            .context("the branch has no remote to push to")?;
        let sha = git.draft_commit(
            parent,
            path,
            &after,
            &format!("Amend {path} after review\n"),
        )?;
        Ok(DraftCommit {
            branch,
            parent: parent.to_owned(),
            sha,
            path: path.to_owned(),
            diff: diff(&before, &after),
            remote: (remote, pull.head.clone()),
        })
    }
}
