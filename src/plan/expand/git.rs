//! Removing branches and worktrees. Each is judged afresh, so no plan or override can delete unmerged work.

use super::{Builder, Refusable};
use crate::model::*;
use crate::scan::git::{Judge, Removal, Verdict, ignored_files};

fn allowed(verdict: Verdict) -> Refusable {
    match verdict.removal {
        Removal::Forbidden => Err(format!("tidewatch never removes this: {}", verdict.reason)),
        Removal::Recommended | Removal::Offered => Ok(()),
    }
}

impl Builder<'_> {
    pub fn delete_branch(&mut self, name: &str, judge: &Judge) -> Refusable {
        let branch = self.snapshot.checkout.branches.get(name).ok_or("there is no such branch")?;
        allowed(judge.branch(name, branch))?;
        if let Some(worktree) = self.snapshot.checkout.worktree_of(name) {
            return Err(format!("it is checked out in {}; approve that worktree's row too", worktree.path));
        }
        self.drop_branch(name, &branch.tip);
        Ok(())
    }

    pub fn remove_worktree(&mut self, path: &str, judge: &Judge) -> Refusable {
        let worktree = self.snapshot.checkout.worktree(path).ok_or("there is no such worktree")?;
        allowed(judge.worktree(worktree))?;
        let (path, head) = (path.to_owned(), worktree.head.clone());
        if worktree.missing {
            self.expansion.irreversible.push(format!("The pruned entry of {path} cannot be restored."));
            self.push(Step::Prune { path, head });
            return Ok(());
        }
        self.expansion
            .irreversible
            .extend(ignored_files(worktree).map(|files| format!("Removing {path} loses {files}.")));
        self.push(Step::Worktree { path, head, branch: worktree.branch.clone(), present: false });
        if let Some(name) = &worktree.branch {
            self.drop_branch(name, &worktree.head);
        }
        Ok(())
    }

    fn drop_branch(&mut self, name: &str, tip: &str) {
        if let Some(entries) = self.snapshot.tracking.get(name) {
            self.push(Step::Tracking { branch: name.to_owned(), entries: entries.clone(), present: false });
        }
        self.push(Step::Branch { name: name.to_owned(), tip: tip.to_owned(), present: false });
    }
}
