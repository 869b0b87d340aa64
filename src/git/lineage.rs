//! How branches stand to the default branch, found with a few processes however many branches there
//! are.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;

use super::Git;
use super::layout::unix_time;
use crate::domain::snapshot::{Checkout, Integration, Lineage};
use crate::text::regex;

/// git compares every reflog with every other for each entry, so they are read in groups.
const REFLOGS_AT_ONCE: usize = 250;

fn how_to_get_default(name: Option<&str>, remote: Option<&str>) -> String {
    match (name, remote) {
        (Some(name), remote) => {
            let remote = remote.unwrap_or("origin");
            format!(
                "this clone lacks {name}; run `git fetch {remote} \
                 {name}:refs/remotes/{remote}/{name}`"
            )
        }
        (None, Some(remote)) => format!(
            "the default branch is not known; run `git fetch {remote} \
             '+refs/heads/*:refs/remotes/{remote}/*'`, \
             then `git remote set-head {remote} --auto`"
        ),
        (None, None) => {
            "the default branch is not known; name it with `git config init.defaultBranch NAME`"
                .to_owned()
        }
    }
}

impl Git {
    /// Works out which branches and worktrees the default branch already contains. `merges` are
    /// further commits to check in the same way, which the clone may lack.
    pub fn lineage(
        &self,
        checkout: &Checkout,
        merges: &[String],
        default_branch: Option<&str>,
        remote: Option<&str>,
    ) -> Result<Lineage> {
        let mut lineage = Lineage {
            default_branch: default_branch.unwrap_or_default().to_owned(),
            ..Lineage::default()
        };
        let tips = default_branch
            .map(|branch| self.tips(branch, remote))
            .unwrap_or_default();
        let Some(primary) = tips.first() else {
            let has_work = !checkout.branches.is_empty() || checkout.worktrees.len() > 1;
            lineage.unknown = has_work.then(|| how_to_get_default(default_branch, remote));
            return Ok(lineage);
        };
        let heads = checkout
            .worktrees
            .iter()
            .map(|worktree| &worktree.head)
            .filter(|head| head.contains(|c| c != '0'));
        let mut commits: BTreeSet<&String> = checkout
            .branches
            .values()
            .map(|branch| &branch.tip)
            .chain(heads)
            .collect();
        let merges = if merges.is_empty() {
            Vec::new()
        } else {
            self.object_ids(merges)?
        };
        commits.extend(merges.iter().flatten());
        let excluded = tips.iter().map(|tip| format!("^{tip}"));
        let asked = commits.iter().map(|sha| sha.to_string()).chain(excluded);
        let listed = self
            .run(&["rev-list", "--stdin"])
            .input_lines(asked)
            .text()?;
        let outside: BTreeSet<&str> = listed.lines().collect();
        let (unmerged, merged): (Vec<&String>, Vec<&String>) = commits
            .into_iter()
            .partition(|sha| outside.contains(sha.as_str()));

        lineage.standing.extend(
            merged
                .into_iter()
                .map(|sha| (sha.clone(), Integration::Merged)),
        );
        lineage.standing.extend(
            self.already_applied(primary, &self.worth_a_trial(primary, unmerged)?)
                .into_iter()
                .map(|sha| (sha, Integration::AlreadyApplied)),
        );
        lineage.unmerged_on_remotes = self.unmerged_branches("refs/remotes", &tips)?;
        lineage.unstarted = self.unstarted(checkout, &lineage, &tips)?;
        Ok(lineage)
    }

    /// The names of the branches with a commit that none of the tips has.
    pub fn unmerged_branches(&self, under: &str, tips: &[String]) -> Result<Vec<String>> {
        let filters: Vec<String> = tips
            .iter()
            .map(|tip| format!("--no-merged={tip}"))
            .collect();
        let args: Vec<&str> = ["for-each-ref", "--format=%(refname:lstrip=2)"]
            .into_iter()
            .chain(filters.iter().map(String::as_str))
            .chain([under])
            .collect();
        self.run(&args).lines()
    }

    /// Keeps the commits that may already be applied to `onto`, since a trial merge is slow. A
    /// commit is ruled out if it changed a file that `onto` still has in its earlier form.
    fn worth_a_trial<'a>(
        &self,
        onto: &str,
        mut commits: Vec<&'a String>,
    ) -> Result<Vec<&'a String>> {
        if commits.is_empty() {
            return Ok(commits);
        }
        let listed = self
            .run(&[
                "ls-tree",
                "-r",
                "-z",
                "--format=%(objectname) %(path)",
                onto,
            ])
            .text()?;
        let blobs: HashMap<&str, &str> = listed
            .split('\0')
            .filter_map(|entry| entry.split_once(' '))
            .map(|(blob, path)| (path, blob))
            .collect();
        let changes = self
            .run(&["diff-tree", "--stdin", "-r", "-z", "--no-renames"])
            .input_lines(&commits)
            .text()?;
        let mut fields = changes.split('\0');
        let mut commit = "";
        let mut ruled_out = HashSet::new();
        while let Some(field) = fields.next() {
            let [_, _, before, after, _] = field.split(' ').collect::<Vec<_>>()[..] else {
                commit = field;
                continue;
            };
            let on_default = fields.next().and_then(|path| blobs.get(path));
            if before != after
                && on_default.map_or(before.bytes().all(|digit| digit == b'0'), |blob| {
                    *blob == before
                })
            {
                ruled_out.insert(commit);
            }
        }
        commits.retain(|sha| !ruled_out.contains(sha.as_str()));
        Ok(commits)
    }

    /// The commits whose merge into `onto` would change nothing. Empty with a git older than 2.40.
    fn already_applied(&self, onto: &str, commits: &[&String]) -> Vec<String> {
        if commits.is_empty() {
            return Vec::new();
        }
        let Some(tree) = self.run(&["rev-parse", &format!("{onto}^{{tree}}")]).line() else {
            return Vec::new();
        };
        let pairs = Vec::from_iter(commits.iter().map(|sha| (onto, sha.as_str())));
        let results = self.trial_merges(&pairs, &["--allow-unrelated-histories"]);
        let paired = commits.iter().zip(results.into_iter().flatten());
        paired
            .filter(|(_, result)| result.is_clean && result.tree == tree)
            .map(|(sha, _)| (*sha).clone())
            .collect()
    }

    /// Branches that sit on the default branch's own line and never had a commit made on them.
    fn unstarted(
        &self,
        checkout: &Checkout,
        lineage: &Lineage,
        tips: &[String],
    ) -> Result<BTreeMap<String, Timestamp>> {
        let merged: Vec<_> = checkout
            .branches
            .iter()
            .filter(|(_, branch)| lineage.standing.get(&branch.tip) == Some(&Integration::Merged))
            .collect();
        let mainline = self
            .run(&["rev-list", "--first-parent", "--stdin"])
            .input_lines(tips)
            .text()?;
        let mainline: HashSet<&str> = mainline.lines().collect();
        let names: Vec<_> = merged
            .iter()
            .filter(|(_, branch)| mainline.contains(branch.tip.as_str()))
            .map(|(name, _)| format!("refs/heads/{name}"))
            .collect();

        let mut created = BTreeMap::new();
        let mut worked_on = BTreeSet::new();
        for group in names.chunks(REFLOGS_AT_ONCE) {
            let log = [
                "log",
                "--walk-reflogs",
                "--date=unix",
                "--format=%gD %gs",
                "--stdin",
            ];
            let entries = self.run(&log).input_lines(group).text()?;
            for entry in regex!(r"(?m)^refs/heads/(\S+)@\{(\d+)\} (commit|cherry-pick|am|revert)?")
                .captures_iter(&entries)
            {
                // The reflog is newest first, so the last time inserted is when the branch was
                // created.
                created.insert(entry[1].to_owned(), unix_time(&entry[2]));
                worked_on.extend(entry.get(3).map(|_| entry[1].to_owned()));
            }
        }
        created.retain(|name, _| !worked_on.contains(name));
        Ok(created)
    }
}
