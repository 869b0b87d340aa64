//! One pull request as a short list of findings and a verdict.

pub mod annotations;
pub mod checks;
mod drafts;
pub mod files;
pub mod filtered;
pub mod interdiff;
pub mod passes;
pub mod rewording;
pub mod sarif;
#[cfg(test)]
mod tests;
pub mod wording;

use std::collections::{HashMap, HashSet};

use crate::domain::action::Action;
use crate::domain::review::{
    Bucket, Certainty, ChangedFile, DraftMove, PullReview, ReviewComment, ReviewFinding,
    SavedReview, SourceOutcome, Verdict,
};
use crate::domain::status::{ChecksState, PullStatus};
use crate::domain::ticket::Ticket;
use crate::prose::Prose;
use crate::text::{count, digest, fit, redacted, sentences};

/// More Critical findings than this call for a second look.
pub const USUAL_CRITICALS: usize = 3;
pub const OPERATOR: &str = "you";

fn is_same_problem(a: &ReviewFinding, b: &ReviewFinding) -> bool {
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 2)
            .map(str::to_lowercase)
            .collect::<HashSet<_>>()
    };
    let ours = words(&a.problem);
    let theirs = words(&b.problem);
    a.problem == b.problem
        || 2 * ours.intersection(&theirs).count() >= ours.len().min(theirs.len()).max(1)
}

/// Merges the findings that name the same problem at the same place, keeping the gravest bucket and
/// all sources.
pub fn merged(mut findings: Vec<ReviewFinding>) -> Vec<ReviewFinding> {
    findings.sort_by(|a, b| {
        (a.bucket, a.confidence == Certainty::Unsure, &a.path, a.line).cmp(&(
            b.bucket,
            b.confidence == Certainty::Unsure,
            &b.path,
            b.line,
        ))
    });
    let mut kept = Vec::<ReviewFinding>::new();
    let mut by_place = HashMap::<_, Vec<usize>>::new();
    for finding in findings {
        let here = by_place
            .entry((finding.path.clone(), finding.line, finding.side))
            .or_default();
        match here
            .iter()
            .copied()
            .find(|&at| is_same_problem(&kept[at], &finding))
        {
            Some(at) => {
                let new: Vec<String> = finding
                    .sources
                    .into_iter()
                    .filter(|source| !kept[at].sources.contains(source))
                    .collect();
                kept[at].sources.extend(new);
            }
            None => {
                here.push(kept.len());
                kept.push(finding);
            }
        }
    }
    kept
}

/// Sums up a pull request: the first sentence of its description or else its title, then its checks
/// and conflicts.
pub fn about(ticket: &Ticket, status: Option<&PullStatus>) -> String {
    let description = Prose::of(&ticket.body);
    let lines = description
        .text()
        .lines()
        .filter(|line| !line.trim_start().starts_with(['#', '-', '*', '<', '|']));
    let first = lines
        .flat_map(sentences)
        .find(|it| it.split_whitespace().count() >= 4);
    let words = redacted(first.unwrap_or(&ticket.title));
    let mut text = format!(
        "Its author says: \"{}\".",
        fit(words.trim().trim_end_matches('.'), 200)
    );
    if let Some(status) = status {
        text += match status.checks {
            ChecksState::Passing => " Its checks pass",
            ChecksState::Failing => " Its checks fail",
            ChecksState::Pending => " Its checks have not ended",
            ChecksState::Held => " Its runs await approval",
            ChecksState::None => " It has no checks",
            ChecksState::Unknown => " Its checks could not be read",
        };
        text += match status.conflicts {
            Some(true) => ", and it conflicts.",
            Some(false) => ", and it has no conflict.",
            None => "; whether it conflicts is not known.",
        };
    }
    text
}

/// The earlier head that the operator last reviewed. `None` if they never did, or have seen this
/// one.
///
/// A reply in a thread also makes an empty review, which does not count as reviewing the change.
pub fn last_reviewed(ticket: &Ticket) -> Option<String> {
    let pull = ticket.pull.as_deref()?;
    let named = |body: &str| Prose::of(body).vote()?.sha;
    let reviews = pull
        .reviews
        .iter()
        .filter(|it| it.author.is_viewer && it.says_something());
    let in_reviews =
        reviews.filter_map(|it| Some((it.submitted_at?, named(&it.body).or(it.commit.clone())?)));
    let comments = ticket.comments.iter().filter(|it| it.author.is_viewer);
    let in_comments = comments.filter_map(|it| Some((it.created_at, named(&it.body)?)));
    let threads = pull
        .threads
        .iter()
        .filter(|it| it.opening().author.is_viewer);
    let in_threads =
        threads.filter_map(|it| Some((it.opening().created_at, it.original_commit.clone()?)));
    let (_, sha) = in_threads
        .chain(in_reviews)
        .chain(in_comments)
        .max_by_key(|(at, _)| *at)?;
    (!pull.has_head(&sha)).then_some(sha)
}

/// Redacts the secrets in each patch, so that none is ever shown.
pub fn masked(mut files: Vec<ChangedFile>) -> Vec<ChangedFile> {
    for patch in files.iter_mut().filter_map(|file| file.patch.as_mut()) {
        *patch = redacted(patch).into_owned();
    }
    files
}

impl PullReview {
    pub fn note_source(&mut self, name: &str, failure: Option<&anyhow::Error>) {
        let note = failure
            .map(|error| format!("{error:#}"))
            .unwrap_or_default();
        self.sources.push(SourceOutcome {
            name: name.to_owned(),
            ran: failure.is_none(),
            failed: failure.is_some(),
            note,
        });
    }

    pub fn note_absent(&mut self, name: &str, why: &str) {
        self.sources.push(SourceOutcome {
            name: name.to_owned(),
            ran: false,
            failed: false,
            note: why.to_owned(),
        });
    }

    /// Finishes the review once every source has reported. It keeps the operator's saved choices if
    /// they are for this head, and what the operator wrote on any head.
    pub fn conclude(&mut self, files: Vec<ChangedFile>, saved: Option<SavedReview>) {
        self.files = masked(files);
        self.findings = merged(std::mem::take(&mut self.findings));
        let mut seen = HashMap::<String, usize>::new();
        for finding in &mut self.findings {
            let line = self
                .files
                .iter()
                .find(|file| file.path == finding.path)
                .and_then(|file| file.line_at(finding.line, finding.side));
            let key = digest([
                &finding.path,
                &line.map_or(finding.line.to_string(), |line| line.text.trim().to_owned()),
                &finding.problem,
            ]);
            let repeats = seen
                .entry(key.clone())
                .and_modify(|repeats| *repeats += 1)
                .or_default();
            finding.key = format!("{}-{repeats}", &key[..16]);
        }
        if let Some(saved) = &saved {
            self.body.clone_from(&saved.body);
            self.viewed.clone_from(&saved.viewed);
        }
        match saved {
            Some(saved) if saved.head == self.head => {
                self.findings
                    .retain(|finding| saved.findings.iter().all(|other| other.key != finding.key));
                self.findings.extend(saved.findings);
                self.chosen = saved.verdict;
            }
            Some(saved) => {
                self.carry_over(saved.findings);
                let lapsed = saved.verdict.map(|verdict| {
                    format!("Your verdict \"{verdict}\" was for the head before; choose again.")
                });
                self.notes.extend(lapsed);
            }
            None => {}
        }
        self.findings.sort_by_key(|finding| finding.bucket);
        if !self.was_read_by_model
            && self
                .kept()
                .filter(|finding| finding.bucket == Bucket::Critical)
                .count()
                > USUAL_CRITICALS
        {
            self.notes.push(
                "More than three findings are Critical; check each of them again.".to_owned(),
            );
        }
    }

    pub fn saved(&self) -> SavedReview {
        SavedReview {
            head: self.head.clone(),
            findings: self.findings.clone(),
            verdict: self.chosen,
            body: self.body.clone(),
            viewed: self.viewed.clone(),
        }
    }

    /// The review as the console posts it: without the findings that the operator has not taken up.
    pub fn as_chosen(&self) -> Self {
        let (own, others): (Vec<_>, Vec<_>) =
            self.kept().cloned().partition(ReviewFinding::is_operators);
        let has_open_doubt = others.iter().any(|it| it.bucket != Bucket::Optional);
        let mut review = Self {
            number: self.number,
            head: self.head.clone(),
            findings: own,
            chosen: self.chosen,
            body: self.body.clone(),
            sources: self.sources.clone(),
            unread: self.unread.clone(),
            was_read_by_model: self.was_read_by_model && !has_open_doubt,
            ..Self::default()
        };
        let is_commented = |file: &&ChangedFile| {
            review
                .findings
                .iter()
                .any(|it| self.file(&it.path).is_some_and(|own| own.path == file.path))
        };
        review.files = self.files.iter().filter(is_commented).cloned().collect();
        review
    }

    pub fn kept(&self) -> impl Iterator<Item = &ReviewFinding> {
        self.findings.iter().filter(|finding| !finding.dropped)
    }

    /// Returns the verdict and the reason for it.
    pub fn verdict(&self) -> (Verdict, String) {
        let among = |test: &dyn Fn(&ReviewFinding) -> bool| {
            Some(self.kept().filter(|finding| test(finding)).count()).filter(|&found| found > 0)
        };
        let has_own_comment = self.kept().any(|it| it.sources == [OPERATOR]);
        let is_whole = self.was_read_by_model
            && self.unread.is_empty()
            && self.sources.iter().all(|source| !source.failed);
        match (
            self.chosen,
            among(&|it| it.bucket == Bucket::Critical && it.confidence == Certainty::Sure),
            among(&|it| it.bucket != Bucket::Optional),
        ) {
            (Some(chosen), ..) => (chosen, "The reviewer's own choice.".to_owned()),
            (_, Some(found), _) => (
                Verdict::RequestChanges,
                format!(
                    "{} must be fixed before merge.",
                    count(found, "Critical finding")
                ),
            ),
            (_, _, Some(found)) => (
                Verdict::NeedsDiscussion,
                format!("{} should be looked at first.", count(found, "finding")),
            ),
            _ if has_own_comment => (
                Verdict::NeedsDiscussion,
                "You have comments, and have chosen no verdict.".to_owned(),
            ),
            _ if is_whole => (
                Verdict::Approve,
                "The whole diff was read, and nothing stands in its way.".to_owned(),
            ),
            _ => (
                Verdict::NeedsDiscussion,
                "Nothing grave was found, but the review was partial.".to_owned(),
            ),
        }
    }

    /// Whether the finding's comment can be attached to the diff. If not, it goes into the review's
    /// body, with its place.
    pub fn is_in_diff(&self, finding: &ReviewFinding) -> bool {
        let file = self
            .file(&finding.path)
            .filter(|_| finding.moved != Some(DraftMove::LinesGone));
        file.is_some_and(|file| {
            finding.line == 0
                || file.has_in_one_hunk(finding.start_line, finding.line, finding.side)
        })
    }

    pub fn says_something(&self) -> bool {
        !self.body.trim().is_empty()
            || self.kept().next().is_some()
            || self.verdict().0 == Verdict::Approve
    }

    pub fn action(&self) -> Action {
        let verdict = self.verdict().0;
        let comment = |finding: &ReviewFinding| ReviewComment {
            key: finding.key.clone(),
            path: finding.path.clone(),
            line: finding.line,
            side: finding.side,
            start_line: finding.start_line,
            in_diff: self.is_in_diff(finding),
            body: finding.draft(),
        };
        Action::Review {
            head: self.head.clone(),
            verdict,
            body: self.body.clone(),
            comments: self.kept().map(comment).collect(),
        }
    }
}
