//! Where work that is merged into a branch ends up.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::branch::DEEPEST_STACK;
use crate::domain::snapshot::Snapshot;
use crate::domain::status::BaseFate;
use crate::domain::ticket::{EndedPull, Pull};

/// Returns the ended pull requests that were made from the branch, newest first, or `None` if the
/// branch has not been looked up.
fn pulls_from<'a>(branch: &str, snapshot: &'a Snapshot) -> Option<Vec<&'a EndedPull>> {
    let all = snapshot.ended_pulls.get(branch)?.iter();
    Some(
        all.filter(|it| snapshot.is_own_repo(it.head_repo.as_deref()))
            .collect(),
    )
}

fn is_default(branch: &str, snapshot: &Snapshot) -> bool {
    snapshot.default_branch().is_none_or(|it| it == branch)
}

/// Whether what was merged into the branch at that time has reached the default branch.
pub fn has_landed(branch: &str, merged_at: Timestamp, snapshot: &Snapshot) -> bool {
    let (mut branch, mut merged_at) = (branch, merged_at);
    for _ in 0..=DEEPEST_STACK {
        // A pull request that was merged before the default branch was renamed keeps the old name.
        if is_default(branch, snapshot) || (branch == "master" && is_default("main", snapshot)) {
            return true;
        }
        let pulls = pulls_from(branch, snapshot).unwrap_or_default().into_iter();
        let mut merges = pulls.filter_map(|it| Some((it.base.as_str(), it.merged_at?)));
        match merges.find(|(_, at)| *at >= merged_at) {
            Some(onwards) => (branch, merged_at) = onwards,
            None => return false,
        }
    }
    false
}

/// Returns the base branches of the merged pull requests that fix or mention an open issue.
pub fn branches_with_fixes(snapshot: &Snapshot) -> BTreeSet<String> {
    let is_open = |number: &u64| snapshot.ticket(*number).is_some_and(|it| it.is_open());
    let merges = &snapshot.merges;
    let fixing = merges.fixes.iter().filter(|(issue, _)| is_open(issue));
    let naming = merges
        .pulls
        .values()
        .filter(|it| it.mentions.iter().any(is_open));
    let bases = fixing
        .map(|(_, fix)| &fix.base)
        .chain(naming.map(|it| &it.base));
    bases.cloned().collect()
}

/// What became of a pull request's base, if no open pull request is made from it.
pub(super) fn fate_of_base(pull: &Pull, snapshot: &Snapshot) -> BaseFate {
    let mut fate = fate_of(&pull.base, pull.base_sha.as_deref(), snapshot);
    // The parent may itself have gone into a branch that has been merged since.
    for _ in 0..DEEPEST_STACK {
        let BaseFate::Merged { into, .. } = &mut fate else {
            break;
        };
        match fate_of(into, None, snapshot) {
            BaseFate::Merged { into: onwards, .. } => *into = onwards,
            _ => break,
        }
    }
    fate
}

fn fate_of(branch: &str, tip: Option<&str>, snapshot: &Snapshot) -> BaseFate {
    if is_default(branch, snapshot) || snapshot.settings.tidy.protected_branches.matches(branch) {
        return BaseFate::Alive;
    }
    let Some(pulls) = pulls_from(branch, snapshot) else {
        return BaseFate::Unknown;
    };
    let Some(last) = pulls.first() else {
        return BaseFate::Alive;
    };
    let is_merged_regularly = pulls.iter().filter(|it| it.merged).count() > 1;
    let has_moved_on = tip.is_some_and(|tip| last.shas[0] != tip);
    if is_merged_regularly && has_moved_on {
        BaseFate::Alive
    } else if last.merged {
        BaseFate::Merged {
            parent: last.number,
            into: last.base.clone(),
        }
    } else {
        BaseFate::Closed {
            parent: last.number,
        }
    }
}
