//! Checking a pull request out.

use anyhow::{Context, Result};

use crate::engine::Engine;
use crate::git::PullBranch;

impl Engine {
    /// Says what was done.
    pub async fn check_out(&self, number: u64) -> Result<String> {
        let clone = self
            .workspace
            .git
            .as_ref()
            .zip(self.workspace.remote.as_deref());
        let (git, remote) = clone.with_context(|| {
            format!(
                "there is no clone of {} here; start tidewatch in one",
                self.name()
            )
        })?;
        let (snapshot, ticket) = self.read_pull(Some(number)).await?;
        let pull = ticket.pull.as_deref().expect("it was read as one");
        let is_own = pull
            .head_repo
            .as_ref()
            .is_some_and(|it| it.eq_ignore_ascii_case(&snapshot.repo));
        let (branch, place) = git.check_out(&PullBranch {
            number,
            head_sha: &pull.head_sha,
            own_branch: is_own.then_some(&pull.head),
            remote,
        })?;
        Ok(if place == git.root {
            format!("#{number} is checked out, on {branch}.")
        } else {
            format!(
                "#{number} is checked out, on {branch}, in the worktree {}",
                place.display()
            )
        })
    }
}
