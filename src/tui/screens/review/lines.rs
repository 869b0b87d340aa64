//! A diff laid out as one list, with findings and threads below their lines.

use std::collections::HashMap;

use crate::domain::review::{
    Change, ChangedFile, DraftAnchor, DraftMove, PullDiff, PullReview, Side,
};
use crate::domain::ticket::Thread;
use crate::review::files::is_machine_made;
use crate::tui::widgets::syntax::LineColours;

/// Only this many bytes of a line are shown.
const LONGEST_LINE: usize = 2000;

pub struct ShownLine {
    pub change: Change,
    pub old: u32,
    pub new: u32,
    pub text: String,
    /// The position of the line that this one replaces or is replaced by.
    pub partner: Option<usize>,
}

impl ShownLine {
    pub fn place(&self) -> (u32, Side) {
        match self.change {
            Change::Removed => (self.old, Side::Left),
            _ => (self.new, Side::Right),
        }
    }
}

pub struct ShownFile {
    pub lines: Vec<ShownLine>,
    /// The syntax colours of the lines that have been coloured so far, from the first line on.
    pub colours: Vec<LineColours>,
    pub added: usize,
    pub removed: usize,
    pub is_generated: bool,
    pub is_viewed: bool,
    pub is_folded: bool,
}

fn cut(text: &str) -> String {
    let (shown, rest) = text.split_at(text.floor_char_boundary(LONGEST_LINE));
    match rest.len() {
        0 => shown.to_owned(),
        more => format!("{shown}... ({more} more bytes)"),
    }
}

impl ShownFile {
    pub fn new(file: &ChangedFile, is_viewed: bool) -> Self {
        let lines = file.lines().map(|line| ShownLine {
            change: line.change,
            old: line.old,
            new: line.new,
            text: cut(line.text),
            partner: None,
        });
        let mut lines: Vec<ShownLine> = lines.collect();
        let mut unpaired = 0..0;
        for at in 0..lines.len() {
            match lines[at].change {
                Change::Removed if unpaired.end == at => unpaired.end += 1,
                Change::Removed => unpaired = at..at + 1,
                Change::Added => {
                    if let Some(removed) = unpaired.next() {
                        (lines[removed].partner, lines[at].partner) = (Some(at), Some(removed));
                    }
                }
                _ => unpaired = 0..0,
            }
        }
        let count = |change| lines.iter().filter(|line| line.change == change).count();
        let is_generated = is_machine_made(file);
        Self {
            added: count(Change::Added),
            removed: count(Change::Removed),
            lines,
            colours: Vec::new(),
            is_generated,
            is_viewed,
            is_folded: is_viewed || is_generated,
        }
    }
}

/// One entry of the review's list. Each number is a position: of a file in the diff, a line in its
/// file, a finding in the review, or a thread in the pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ReviewLine {
    Summary,
    File(usize),
    Code { file: usize, at: usize },
    Finding(usize),
    Thread(usize),
}

/// A finding or a thread, and its line in the whole change if it has one.
type PlacedRemark = (ReviewLine, Option<(u32, Side)>);

/// Everything that the review's list of lines is built from.
pub struct ReviewLayout<'a> {
    pub review: &'a PullReview,
    pub diff: &'a PullDiff,
    pub files: &'a [ShownFile],
    pub threads: &'a [Thread],
    /// Each thread's line in the whole change: its current line if that is known, or else its
    /// original one.
    pub thread_lines: Vec<Option<u32>>,
    pub is_side_by_side: bool,
}

impl ReviewLayout<'_> {
    /// Returns the number that this diff gives to a line of the whole change, or `None` if the line
    /// cannot be found here.
    fn shown_line(&self, file: &ChangedFile, line: u32, side: Side) -> Option<u32> {
        if self.diff.is_numbered_like_whole(&self.review.head, side) {
            return Some(line);
        }
        let anchor = DraftAnchor::at(self.review.file(&file.path)?, None, line, side)?;
        Some(
            anchor
                .follow(file, side)
                .filter(|found| found.are_same)?
                .line,
        )
    }

    /// Returns the list, with each finding and thread inside its file. If that file is not in this
    /// diff, a finding goes at the top and an open thread at the end.
    pub fn lines(&self) -> Vec<ReviewLine> {
        let mut remarks = HashMap::<&str, Vec<PlacedRemark>>::new();
        for (at, thread) in self.threads.iter().enumerate() {
            let side = if thread.on_deleted_side {
                Side::Left
            } else {
                Side::Right
            };
            let place = self.thread_lines[at].map(|line| (line, side));
            remarks
                .entry(&thread.path)
                .or_default()
                .push((ReviewLine::Thread(at), place));
        }
        for (at, finding) in self.review.findings.iter().enumerate() {
            let place = (finding.moved != Some(DraftMove::LinesGone))
                .then_some((finding.line, finding.side));
            remarks
                .entry(&finding.path)
                .or_default()
                .push((ReviewLine::Finding(at), place));
        }
        let mut lines = Vec::new();
        for (at, file) in self.diff.files.iter().enumerate() {
            let own = remarks.remove(file.path.as_str()).unwrap_or_default();
            lines.push(ReviewLine::File(at));
            if !self.files[at].is_folded {
                lines.extend(self.lines_of(at, own));
            }
        }
        let is_wanted = |line: &ReviewLine| match line {
            ReviewLine::Thread(at) => !self.threads[*at].resolved,
            _ => true,
        };
        let elsewhere = remarks.into_values().flatten().map(|(line, _)| line);
        let mut elsewhere = Vec::from_iter(elsewhere.filter(is_wanted));
        elsewhere.sort();
        let (findings, threads): (Vec<_>, Vec<_>) = elsewhere
            .into_iter()
            .partition(|it| matches!(it, ReviewLine::Finding(_)));
        [vec![ReviewLine::Summary], findings, lines, threads].concat()
    }

    /// Returns a file's lines with its remarks among them. A thread whose line is not shown goes
    /// below the nearest line that is. Other remarks with no line here come first.
    fn lines_of(&self, file: usize, remarks: Vec<PlacedRemark>) -> Vec<ReviewLine> {
        let code = &self.files[file].lines;
        let nearest = |(line, side): (u32, Side)| {
            let places = code
                .iter()
                .filter(|it| it.change != Change::Header)
                .map(ShownLine::place);
            places.min_by_key(|(own, own_side)| (*own_side != side, own.abs_diff(line)))
        };
        let mut by_place = HashMap::<_, Vec<ReviewLine>>::new();
        for (remark, place) in &remarks {
            let shown = place.and_then(|(line, side)| {
                Some((self.shown_line(&self.diff.files[file], line, side)?, side))
            });
            let shown = match remark {
                ReviewLine::Thread(_) => shown.or(*place).and_then(nearest),
                _ => shown,
            };
            by_place.entry(shown).or_default().push(*remark);
        }
        let mut lines = Vec::new();
        for (at, line) in code.iter().enumerate() {
            let partner = line
                .partner
                .filter(|_| self.is_side_by_side)
                .map(|at| &code[at]);
            if partner.is_some() && line.change == Change::Removed {
                continue;
            }
            lines.push(ReviewLine::Code { file, at });
            if line.change != Change::Header && !by_place.is_empty() {
                let places = partner.into_iter().chain([line]).map(ShownLine::place);
                lines.extend(
                    places
                        .filter_map(|place| by_place.remove(&Some(place)))
                        .flatten(),
                );
            }
        }
        let unplaced: Vec<ReviewLine> = by_place.into_values().flatten().collect();
        let unplaced = remarks
            .into_iter()
            .map(|(remark, _)| remark)
            .filter(|it| unplaced.contains(it));
        unplaced.chain(lines).collect()
    }
}
