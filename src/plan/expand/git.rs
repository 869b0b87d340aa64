//! Removing branches and worktrees. Each is judged afresh, so no plan or override can delete
//! unmerged work.

use super::{Builder, Refusable};
use crate::domain::snapshot::{Checkout, Trashed};
use crate::domain::step::Step;
use crate::status::branch::{BranchRules, BranchStatus, Removal};
use crate::text::digest;

const NOT_READ: &str = "the branches of the checkout could not be read";

fn allowed(status: BranchStatus) -> Refusable {
    match status.removal {
        Removal::Forbidden => Err(format!("tidewatch never removes this: {}", status.reason)),
        Removal::Recommended | Removal::Proposed | Removal::Offered => Ok(()),
    }
}

impl Builder<'_> {
    pub fn delete_branch(&mut self, name: &str, rules: Option<&BranchRules>) -> Refusable {
        let (rules, checkout) = rules
            .zip(self.snapshot.checkout.as_deref())
            .ok_or(NOT_READ)?;
        let branch = checkout
            .branches
            .get(name)
            .ok_or("there is no such branch")?;
        allowed(rules.branch(name, branch))?;
        if let Some(worktree) = checkout.worktree_of(name) {
            return Err(format!(
                "it is checked out in {}; approve that worktree's row too",
                worktree.path
            ));
        }
        self.drop_branch(checkout, name, &branch.tip);
        Ok(())
    }

    pub fn destroy(&mut self, key: &str) -> Refusable {
        let checkout = self.snapshot.checkout.as_deref().ok_or(NOT_READ)?;
        let removal = checkout
            .overdue
            .get(key)
            .ok_or("it is no longer in the trash")?;
        self.expansion.irreversible.push(format!(
            "Deleting {} from the trash cannot be undone; it has the only copy of {}.",
            removal.path,
            removal.only_copies.join(", ")
        ));
        self.push(Step::Destroy {
            key: key.to_owned(),
            path: removal.path.clone(),
        });
        Ok(())
    }

    pub fn remove_worktree(&mut self, path: &str, rules: Option<&BranchRules>) -> Refusable {
        let (rules, checkout) = rules
            .zip(self.snapshot.checkout.as_deref())
            .ok_or(NOT_READ)?;
        let worktree = checkout.worktree(path).ok_or("there is no such worktree")?;
        allowed(rules.worktree(worktree))?;
        if let Some(belongings) = worktree.belongings() {
            let days = self.snapshot.settings.trash.keep_days;
            self.expansion.remarks.push(format!(
                "{path} held {belongings}. Undo brings it back from the trash. After {days} days, \
                 a row asks whether to delete it."
            ));
        }
        let trash = Some(self.trash_key(checkout, Trashed::Worktree, path));
        let path = path.to_owned();
        let head = worktree.head.clone();
        if worktree.missing {
            self.push(Step::Prune {
                path,
                head,
                present: false,
                trash,
            });
            return Ok(());
        }
        let ignored = worktree.ignored.clone();
        self.push(Step::Worktree {
            path,
            head,
            branch: worktree.branch.clone(),
            present: false,
            ignored,
            trash,
        });
        if let Some(name) = &worktree.branch {
            self.drop_branch(checkout, name, &worktree.head);
        }
        Ok(())
    }

    fn drop_branch(&mut self, checkout: &Checkout, name: &str, tip: &str) {
        if let Some(entries) = checkout.tracking.get(name) {
            self.push(Step::Tracking {
                branch: name.to_owned(),
                entries: entries.clone(),
                present: false,
            });
        }
        let trash = Some(self.trash_key(checkout, Trashed::Branch, name));
        self.push(Step::Branch {
            name: name.to_owned(),
            tip: tip.to_owned(),
            present: false,
            trash,
        });
    }

    /// A place in the trash that no earlier removal of the same name has.
    fn trash_key(&self, checkout: &Checkout, kind: Trashed, name: &str) -> String {
        let key = |attempt: u32| {
            let hash = digest([name, &self.snapshot.now.to_string(), &attempt.to_string()]);
            format!("{kind}-{}", &hash[..16])
        };
        let mut keys = (0..).map(key);
        keys.find(|key| !checkout.trash_keys.contains(key))
            .expect("the attempts do not end")
    }
}
