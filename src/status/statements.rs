//! Who has said that an issue is a duplicate, or is fixed.

use std::collections::HashSet;

use crate::domain::snapshot::Snapshot;
use crate::domain::status::{FixPlace, Remark, Statement};
use crate::domain::ticket::Ticket;
use crate::prose::{Assertion, Prose};
use crate::status::Maintainers;
use crate::status::issue::remark;

/// The issues that a pull request's text says it fixes, each with its sentence.
pub fn fixed_issues(text: &str, repo: &str) -> Vec<(u64, String)> {
    let mut seen = HashSet::new();
    let fixed = |claim: Assertion| {
        let number = claim.number(repo).filter(|it| seen.insert(*it))?;
        Some((number, claim.sentence.to_string()))
    };
    Prose::of(text)
        .claims_to_fix()
        .into_iter()
        .filter_map(fixed)
        .collect()
}

/// Returns the issues that a pull request's title or description says it fixes.
pub(super) fn issues_fixed_by(pull: &Ticket, snapshot: &Snapshot) -> Vec<u64> {
    let fixed = fixed_issues(&format!("{}\n\n{}", pull.title, pull.body), &snapshot.repo);
    fixed.into_iter().map(|(issue, _)| issue).collect()
}

/// The latest claim of a maintainer about this issue, unless the issue was reopened after it.
fn latest<T>(
    issue: &Ticket,
    maintainers: &Maintainers,
    claims_in: impl Fn(&Prose) -> Vec<Assertion>,
    object: impl Fn(&Assertion) -> Option<T>,
) -> Option<(T, Remark)> {
    let comments = issue.comments.iter().rev();
    let mut theirs = comments.filter(|it| !it.is_hidden && maintainers.include(&it.author));
    let found = theirs.find_map(|comment| {
        let mut claims = claims_in(&Prose::of(&comment.body)).into_iter();
        claims.find_map(|it| Some((object(&it)?, remark(issue, comment, &it.sentence))))
    });
    found.filter(|(_, said)| !issue.was_reopened_after(said.at))
}

pub fn original(issue: &Ticket, maintainers: &Maintainers) -> Option<Statement> {
    let other = |claim: &Assertion| {
        claim
            .number(maintainers.repo())
            .filter(|it| *it != issue.number)
    };
    let (number, remark) = latest(
        issue,
        maintainers,
        |it| it.claims_of_being_a_duplicate(),
        other,
    )?;
    Some(Statement { number, remark })
}

pub fn fixer(issue: &Ticket, maintainers: &Maintainers) -> Option<(FixPlace, Remark)> {
    let place = |claim: &Assertion| match claim.number(maintainers.repo()) {
        Some(number) => (number != issue.number).then_some(FixPlace::Pull(number)),
        None => Some(FixPlace::Named(claim.revision()?.to_owned())),
    };
    latest(issue, maintainers, |it| it.claims_of_being_fixed(), place)
}
