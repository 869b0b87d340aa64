//! The operator's own comments: where they stand, and how they follow their lines through a push.

use crate::domain::markers;
use crate::domain::review::{
    Change, ChangedFile, DiffLine, DraftAnchor, DraftMove, PullReview, ReviewFinding, SavedReview,
    Side, Verdict,
};
use crate::domain::ticket::Ticket;
use crate::text::alignment::{Passage, Standing};
use crate::text::{count, digest};
use strum::IntoEnumIterator;

/// This many lines above a draft's own are kept, to find its place again after a push.
const ANCHORING: usize = 6;

/// The lines that a diff shows of one side of a file, with their numbers there.
fn side_of(file: &ChangedFile, side: Side) -> (Vec<u32>, Vec<&str>) {
    let numbered = |line: DiffLine<'_>| match (side, line.change) {
        (Side::Right, Change::Added | Change::Context) => Some(line.new),
        (Side::Left, Change::Removed | Change::Context) => Some(line.old),
        _ => None,
    };
    file.lines()
        .filter_map(|line| Some((numbered(line)?, line.text)))
        .unzip()
}

/// Where an anchor's lines stand in a diff.
pub struct FollowedLines {
    pub start_line: Option<u32>,
    pub line: u32,
    pub are_same: bool,
}

impl DraftAnchor {
    /// Builds an anchor for a range of lines. Returns `None` unless the diff shows both its ends.
    pub fn at(file: &ChangedFile, start_line: Option<u32>, line: u32, side: Side) -> Option<Self> {
        let (numbers, texts) = side_of(file, side);
        let position = |line| numbers.iter().position(|number| *number == line);
        let (start, end) = (position(start_line.unwrap_or(line))?, position(line)?);
        let owned = |lines: &[&str]| lines.iter().map(ToString::to_string).collect();
        Some(Self {
            above: owned(&texts[start.saturating_sub(ANCHORING)..start]),
            lines: owned(texts.get(start..=end)?),
        })
    }

    pub fn follow(&self, file: &ChangedFile, side: Side) -> Option<FollowedLines> {
        let (numbers, texts) = side_of(file, side);
        let passage = Passage {
            above: self.above.iter().map(String::as_str).collect(),
            lines: self.lines.iter().map(String::as_str).collect(),
            below: Vec::new(),
        };
        let standing = passage.place_in(&texts)?.standing;
        let place = &numbers[standing.range()];
        let (first, line) = (*place.first()?, *place.last()?);
        Some(FollowedLines {
            start_line: (first < line).then_some(first),
            line,
            are_same: matches!(standing, Standing::Same(_)),
        })
    }
}

impl ChangedFile {
    /// Returns a digest of only the added and removed lines, so that it stays the same after a
    /// rebase.
    pub fn change_digest(&self) -> String {
        let changes = self
            .lines()
            .filter(|line| matches!(line.change, Change::Added | Change::Removed));
        digest(changes.flat_map(|line| [line.sign(), line.text]))[..16].to_owned()
    }

    /// Whether GitHub takes a comment there: it refuses a whole review for a line outside the diff,
    /// or a range across hunks.
    pub fn has_in_one_hunk(&self, start_line: Option<u32>, line: u32, side: Side) -> bool {
        let start = start_line.unwrap_or(line);
        let shown = side_of(self, side)
            .0
            .into_iter()
            .filter(|number| (start..=line).contains(number));
        self.line_at(line, side).is_some()
            && start <= line
            && shown.count() == (line - start) as usize + 1
    }
}

impl SavedReview {
    /// Applies this console's changes since `before` on top of `stored`, which another console may
    /// have changed.
    pub fn merged_into(&self, stored: Self, before: &Self) -> Self {
        let mut merged = self.clone();
        merged.body = crate::text::merged_edits(&before.body, &self.body, &stored.body);
        let is_same_head = stored.head == self.head;
        if is_same_head && self.verdict == before.verdict {
            merged.verdict = stored.verdict;
        }
        for theirs in stored.findings {
            let known = before.findings.iter().find(|it| it.key == theirs.key);
            match merged.findings.iter_mut().find(|it| it.key == theirs.key) {
                Some(own) if is_same_head && known == Some(own) => *own = theirs,
                Some(own) if is_same_head => {
                    let text = |it: &ReviewFinding| it.text.clone().unwrap_or_default();
                    let was = known.map(text).unwrap_or_default();
                    let both = crate::text::merged_edits(&was, &text(own), &text(&theirs));
                    own.text = Some(both).filter(|it| !it.is_empty());
                }
                Some(_) => {}
                None if is_same_head => merged.findings.push(theirs),
                // This draft's line numbers belong to another head, so it is dropped until the
                // operator has read it again.
                None if theirs.text.is_some() => merged.findings.push(ReviewFinding {
                    dropped: true,
                    moved: Some(DraftMove::LinesChanged),
                    ..theirs
                }),
                None => {}
            }
        }
        merged
    }

    /// Forgets the drafted comments, body and verdict that have since been posted to GitHub.
    pub fn forget_posted(&mut self, ticket: &Ticket) {
        let is_posted = |marker: &str| ticket.viewer_has_written(marker);
        self.findings
            .retain(|it| it.text.is_none() || !is_posted(&markers::review_finding(&it.key)));
        let gist = |verdict: Verdict| markers::review(&self.head, &verdict.to_string(), &self.body);
        if Verdict::iter().any(|verdict| is_posted(&gist(verdict))) {
            self.body.clear();
            self.verdict = None;
        }
    }
}

impl PullReview {
    /// Finds a changed file by its path, or by its path before a rename.
    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        let renamed = || {
            self.files
                .iter()
                .find(|file| file.previous_path.as_deref() == Some(path))
        };
        self.files
            .iter()
            .find(|file| file.path == path)
            .or_else(renamed)
    }

    /// Moves a draft to where its lines are in this head. If they have changed the draft may no
    /// longer be meant, so it is dropped until the operator keeps it.
    fn followed(&self, mut draft: ReviewFinding) -> ReviewFinding {
        let file = self.file(&draft.path);
        if let Some(file) = file {
            draft.path.clone_from(&file.path);
        }
        let found = file
            .zip(draft.anchor.as_ref())
            .and_then(|(file, anchor)| anchor.follow(file, draft.side));
        draft.moved = match &found {
            _ if draft.line == 0 && file.is_some() => return draft,
            Some(found) if found.are_same && draft.dropped => draft.moved,
            Some(found) if found.are_same => Some(DraftMove::Followed(draft.line)),
            Some(_) => Some(DraftMove::LinesChanged),
            None => Some(DraftMove::LinesGone),
        };
        draft.dropped |= !found.as_ref().is_some_and(|it| it.are_same);
        if let Some((file, found)) = file.zip(found) {
            (draft.start_line, draft.line) = (found.start_line, found.line);
            draft.anchor = DraftAnchor::at(file, draft.start_line, draft.line, draft.side);
        }
        draft
    }

    /// Carries the comments that the operator wrote on an earlier head over to this one.
    pub(super) fn carry_over(&mut self, earlier: Vec<ReviewFinding>) {
        let (mut followed, mut lost) = (0, 0);
        for old in earlier.into_iter().filter(|old| old.text.is_some()) {
            if let Some(same) = self
                .findings
                .iter_mut()
                .find(|finding| finding.key == old.key)
            {
                (same.text, same.bucket, same.dropped) = (old.text, old.bucket, old.dropped);
                continue;
            }
            let was_kept = !old.dropped;
            let draft = self.followed(old);
            followed += usize::from(!draft.dropped);
            lost += usize::from(was_kept && draft.dropped);
            self.findings.push(draft);
        }
        if followed > 0 {
            self.notes.push(format!(
                "{} of yours followed the last push.",
                count(followed, "comment")
            ));
        }
        if lost > 0 {
            self.notes.push(format!(
                "You wrote {} before the last push, on lines that may have changed; each is \
                 dropped until you keep it.",
                count(lost, "comment")
            ));
        }
    }

    /// Returns the digest of a file's changes, or an empty string if the pull request does not
    /// change the file.
    fn change_digest(&self, path: &str) -> String {
        self.file(path)
            .map(ChangedFile::change_digest)
            .unwrap_or_default()
    }

    pub fn is_viewed(&self, path: &str) -> bool {
        let marked = self.viewed.get(path);
        marked.is_some_and(|marked| *marked == self.change_digest(path))
    }

    pub fn toggle_viewed(&mut self, path: &str) {
        if self.is_viewed(path) {
            self.viewed.remove(path);
        } else {
            let digest = self.change_digest(path);
            self.viewed.insert(path.to_owned(), digest);
        }
    }
}
