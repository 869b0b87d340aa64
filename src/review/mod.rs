//! One pull request as a short list of findings and a verdict.

pub mod annotations;
pub mod checks;
pub mod files;
pub mod filtered;
pub mod passes;
pub mod prose;
pub mod sarif;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use crate::model::{
    Action, Bucket, Certainty, ChangedFile, PullReview, ReviewComment, ReviewFinding, SavedReview,
    SourceOutcome, Verdict,
};
use crate::text::{count, digest, redacted};

/// More than this calls for a second look.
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

/// One finding for each problem at each place, with the gravest bucket and all sources.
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

    /// Once every source has spoken. What the operator made of this head before is kept, and what they wrote on any.
    pub fn conclude(&mut self, files: Vec<ChangedFile>, saved: Option<SavedReview>) {
        let masked = |file: ChangedFile| ChangedFile {
            patch: file
                .patch
                .as_deref()
                .map(|patch| redacted(patch).into_owned()),
            ..file
        };
        self.files = files.into_iter().map(masked).collect();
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
        match saved {
            Some(saved) if saved.head == self.head => {
                self.findings
                    .retain(|finding| saved.findings.iter().all(|other| other.key != finding.key));
                self.findings.extend(saved.findings);
                self.chosen = saved.verdict;
            }
            Some(saved) => self.carry_over(saved.findings),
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

    /// From an earlier head. What is not found again may be on the wrong line by now, so it starts as dropped.
    fn carry_over(&mut self, earlier: Vec<ReviewFinding>) {
        let before = self.findings.len();
        for old in earlier.into_iter().filter(|old| old.text.is_some()) {
            match self
                .findings
                .iter_mut()
                .find(|finding| finding.key == old.key)
            {
                Some(same) => {
                    same.text = old.text;
                    same.bucket = old.bucket;
                    same.dropped = old.dropped;
                }
                None => self.findings.push(ReviewFinding {
                    dropped: true,
                    ..old
                }),
            }
        }
        if self.findings.len() > before {
            self.notes.push(format!(
                "You wrote {} before the last push; each is dropped until you check its line and keep it.",
                count(self.findings.len() - before, "comment")
            ));
        }
    }

    pub fn saved(&self) -> SavedReview {
        SavedReview {
            head: self.head.clone(),
            findings: self.findings.clone(),
            verdict: self.chosen,
        }
    }

    pub fn kept(&self) -> impl Iterator<Item = &ReviewFinding> {
        self.findings.iter().filter(|finding| !finding.dropped)
    }

    /// With its reason.
    pub fn verdict(&self) -> (Verdict, String) {
        let among = |test: &dyn Fn(&ReviewFinding) -> bool| {
            Some(self.kept().filter(|finding| test(finding)).count()).filter(|&found| found > 0)
        };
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

    pub fn action(&self) -> Action {
        let verdict = self.verdict().0;
        let has_findings = self.kept().next().is_some();
        let body = match (verdict, has_findings) {
            (Verdict::Approve, false) => "This looks good to me.",
            (Verdict::Approve, true)
                if self
                    .kept()
                    .any(|finding| finding.bucket != Bucket::Optional) =>
            {
                "I approve, but please look at my notes before this is merged."
            }
            (Verdict::Approve, true) => {
                "This looks good to me. I left some notes, none of which holds it up."
            }
            (Verdict::RequestChanges, _) => "This needs some changes before it can be merged.",
            (Verdict::NeedsDiscussion, true) => {
                "There are some points here that I would like to talk through before this is merged."
            }
            (Verdict::NeedsDiscussion, false) => {
                "I found nothing to flag, though this was not a full review."
            }
        };
        let comment = |finding: &ReviewFinding| ReviewComment {
            key: finding.key.clone(),
            path: finding.path.clone(),
            line: finding.line,
            side: finding.side,
            in_diff: self.files.iter().any(|file| {
                file.path == finding.path && file.line_at(finding.line, finding.side).is_some()
            }),
            body: finding.draft(),
        };
        Action::Review {
            head: self.head.clone(),
            verdict,
            body: body.to_owned(),
            comments: self.kept().map(comment).collect(),
        }
    }
}
