//! Finds a passage again in another version of its file.
//!
//! The passage and its neighbours are aligned with the file as a whole. That way the same text
//! elsewhere is not mistaken for it, and a line that says little is recognised by the lines around
//! it.

use std::ops::Range;

/// Neighbours further away than this no longer tell one place from another.
pub const NEIGHBOURS: usize = 24;
/// Each neighbour's weight is this fraction of the weight of the line that is one nearer to the
/// passage.
const FADING: f32 = 0.88;
/// Within this many lines of the passage, a line that was edited still counts as a match.
const NEAR: usize = 6;
/// The share of their words that two lines must have in common to count as versions of the same
/// line.
const ALIKE: f32 = 0.5;
/// The cost of a line that only one version has.
const GAP: f32 = 0.04;
/// The least score at which a place is sure. One distinctive line that is nearly unchanged reaches
/// it.
const SURE: f32 = 0.5;
/// If a second place scores this share of the best score, neither place is sure.
const RIVAL: f32 = 0.75;
/// The largest alignment table, whose size is the product of both lengths. Beyond it, only an exact
/// match is looked for.
const MOST_CELLS: usize = 20_000_000;

/// Some lines, and what stood around them. Either side may be unknown.
#[derive(Clone, Debug, Default)]
pub struct Passage<'a> {
    pub above: Vec<&'a str>,
    pub lines: Vec<&'a str>,
    pub below: Vec<&'a str>,
}

/// What stands in a passage's place. Lines count from 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// The passage is unchanged, apart from white space.
    Same(Range<usize>),
    /// The passage has been edited.
    Altered(Range<usize>),
    /// Nothing like the passage is there; it would begin at this line.
    Gone(usize),
}

impl Standing {
    pub fn range(&self) -> Range<usize> {
        match self {
            Self::Same(range) | Self::Altered(range) => range.clone(),
            Self::Gone(at) => *at..*at,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub standing: Standing,
    /// How well the place matches, which serves to choose among several files.
    pub score: f32,
}

pub fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

/// Whether the line has too few letters and digits to mark a place, like a brace, a blank or a
/// rule.
pub fn says_little(line: &str) -> bool {
    line.chars()
        .filter(|c| c.is_alphanumeric())
        .nth(3)
        .is_none()
}

/// Finds every place where the lines stand in the file as whole lines, however they are indented or
/// wrapped.
pub fn occurrences(lines: &[&str], file: &[&str]) -> Vec<Range<usize>> {
    let run: String = lines.iter().map(|line| squeezed(line)).collect();
    let file: Vec<String> = file.iter().map(|line| squeezed(line)).collect();
    let from = |start: usize| {
        let mut rest = run.as_str();
        for (at, line) in file.iter().enumerate().skip(start) {
            rest = rest.strip_prefix(line.as_str())?;
            if rest.is_empty() {
                return Some(start..at + 1);
            }
        }
        None
    };
    let starts = (0..file.len()).filter(|&start| !file[start].is_empty());
    starts.filter_map(from).collect()
}

/// A line as it is compared.
struct ComparedLine<'a> {
    squeezed: String,
    /// The line's words, sorted.
    words: Vec<&'a str>,
}

impl<'a> ComparedLine<'a> {
    fn of(line: &'a str) -> Self {
        let words = line.split(|c: char| !c.is_alphanumeric());
        let mut words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        words.sort_unstable();
        Self {
            squeezed: squeezed(line),
            words,
        }
    }

    /// Returns how alike two lines are, from 0 to 1. Only lines that are equal apart from white
    /// space reach 1.
    fn likeness(&self, other: &Self) -> f32 {
        if self.squeezed == other.squeezed {
            return 1.0;
        }
        let (mut ours, mut theirs, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.words.get(ours), other.words.get(theirs)) {
            let order = a.cmp(b);
            shared += usize::from(order.is_eq());
            ours += usize::from(order.is_le());
            theirs += usize::from(order.is_ge());
        }
        let all = (self.words.len() + other.words.len()).max(1);
        (2.0 * shared as f32 / all as f32).min(0.95)
    }
}

/// A line of the passage or beside it, and the line of the file that it was aligned with.
#[derive(Clone, Copy)]
struct AlignedPair {
    row: usize,
    at: usize,
}

struct Aligner<'a> {
    rows: Vec<&'a str>,
    /// The range of `rows` that holds the passage itself.
    focus: Range<usize>,
    /// For each row, what aligning it with each line of the file is worth.
    gains: Vec<Vec<f32>>,
}

impl<'a> Aligner<'a> {
    fn new(passage: &Passage<'a>, file: &[&str]) -> Self {
        let above = &passage.above[passage.above.len().saturating_sub(NEIGHBOURS)..];
        let below = &passage.below[..passage.below.len().min(NEIGHBOURS)];
        let rows = [above, &passage.lines, below].concat();
        let focus = above.len()..above.len() + passage.lines.len();
        let file: Vec<ComparedLine> = file.iter().map(|line| ComparedLine::of(line)).collect();
        let gains_of = |(row, text): (usize, &&str)| {
            let distance = focus
                .start
                .saturating_sub(row)
                .max((row + 1).saturating_sub(focus.end));
            let is_telling = !says_little(text);
            let weight = FADING.powi(distance as i32) * if is_telling { 1.0 } else { 0.2 };
            let line = ComparedLine::of(text);
            let gain = |other: &ComparedLine| {
                let likeness = if is_telling && distance <= NEAR {
                    line.likeness(other)
                } else {
                    f32::from(line.squeezed == other.squeezed)
                };
                if likeness >= ALIKE {
                    weight * likeness * likeness
                } else {
                    0.0
                }
            };
            let gains: Vec<f32> = file.iter().map(gain).collect();
            // A line that stands all over the file says less of where the passage is.
            let twins = file
                .iter()
                .filter(|other| other.squeezed == line.squeezed)
                .count();
            let rarity = if is_telling {
                (twins.max(1) as f32).powf(-0.25)
            } else {
                1.0
            };
            gains.into_iter().map(|gain| gain * rarity).collect()
        };
        let gains = rows.iter().enumerate().map(gains_of).collect();
        Self { rows, focus, gains }
    }

    /// The best local alignment (Smith and Waterman's) that uses none of the `barred` lines.
    fn best(&self, barred: &Range<usize>) -> (f32, Vec<AlignedPair>) {
        let length = self.gains.first().map_or(0, Vec::len);
        let gain = |row: usize, at: usize| match barred.contains(&at) {
            true => 0.0,
            false => self.gains[row][at],
        };
        let mut scores = vec![vec![0f32; length + 1]; self.rows.len() + 1];
        let (mut top, mut row, mut at) = (0.0, 0, 0);
        for i in 1..=self.rows.len() {
            for j in 1..=length {
                let skipping = scores[i - 1][j].max(scores[i][j - 1]) - GAP;
                let pairing = match gain(i - 1, j - 1) {
                    0.0 => scores[i - 1][j - 1] - GAP,
                    gain => scores[i - 1][j - 1] + gain,
                };
                scores[i][j] = skipping.max(pairing).max(0.0);
                if scores[i][j] > top {
                    (top, row, at) = (scores[i][j], i, j);
                }
            }
        }
        let mut pairs = Vec::new();
        while scores[row][at] > 0.0 {
            let (score, gain) = (scores[row][at], gain(row - 1, at - 1));
            if gain > 0.0 && score == scores[row - 1][at - 1] + gain {
                (row, at) = (row - 1, at - 1);
                pairs.push(AlignedPair { row, at });
            } else if score == scores[row - 1][at] - GAP {
                row -= 1;
            } else if score == scores[row][at - 1] - GAP {
                at -= 1;
            } else {
                (row, at) = (row - 1, at - 1);
            }
        }
        pairs.reverse();
        (top, pairs)
    }

    /// Adds up the gains of the pairs at and near the passage, since far neighbours alone do not
    /// show where it is.
    fn support(&self, pairs: &[AlignedPair]) -> f32 {
        let near = self.focus.start.saturating_sub(NEAR)..self.focus.end + NEAR;
        let pairs = pairs.iter().filter(|pair| near.contains(&pair.row));
        pairs.map(|pair| self.gains[pair.row][pair.at]).sum()
    }

    fn standing(&self, pairs: &[AlignedPair], file: &[&str]) -> Option<Standing> {
        let focus = &self.focus;
        let lines = &self.rows[focus.clone()];
        let before = pairs.iter().rfind(|pair| pair.row < focus.start);
        let after = pairs.iter().find(|pair| pair.row >= focus.end);
        let start = before
            .filter(|pair| pair.row + 1 == focus.start)
            .map(|pair| pair.at + 1);
        let end = after
            .filter(|pair| pair.row == focus.end)
            .map(|pair| pair.at);
        let own: Vec<&AlignedPair> = pairs
            .iter()
            .filter(|pair| focus.contains(&pair.row))
            .collect();
        // Rewrapped lines align badly, and may begin a little way off.
        let around = match (own.first(), own.last(), before) {
            (Some(first), Some(last), _) => first.at..last.at + 1,
            (_, _, Some(before)) => before.at + 1..before.at + 2,
            _ => after?.at.saturating_sub(1)..after?.at,
        };
        let is_here = |run: &Range<usize>| run.start < around.end && around.start < run.end;
        if let Some(run) = occurrences(lines, file).into_iter().find(is_here) {
            return Some(Standing::Same(run));
        }
        let telling_pairs = own
            .iter()
            .filter(|pair| !says_little(self.rows[pair.row]))
            .count();
        let telling_lines = lines.iter().filter(|line| !says_little(line)).count();
        // A few lines of a long passage can match by chance, so they count only if the line above
        // the passage matches close by too.
        let adjoins = start.is_some_and(|start| around.start <= start + NEAR);
        let is_recognised = telling_pairs > 0 && (3 * telling_pairs >= telling_lines || adjoins);
        let is_same =
            |pair: &&AlignedPair| squeezed(self.rows[pair.row]) == squeezed(file[pair.at]);
        Some(match (start, end) {
            _ if own.len() == lines.len()
                && around.len() == lines.len()
                && own.iter().all(is_same) =>
            {
                Standing::Same(around)
            }
            (Some(start), Some(end)) if start == end => Standing::Gone(start),
            (Some(start), Some(end)) if end - start <= lines.len() + NEAR => {
                Standing::Altered(start..end)
            }
            _ if is_recognised => Standing::Altered(around),
            (None, None) => return None,
            _ => Standing::Gone(before.map_or(around.end, |pair| pair.at + 1)),
        })
    }
}

impl Passage<'_> {
    /// Finds the passage in `file`. Returns `None` if no place is sure.
    pub fn place_in(&self, file: &[&str]) -> Option<Placement> {
        if let Some(same) = self.stands_once_in(file) {
            return Some(same);
        }
        if (self.lines.len() + 2 * NEIGHBOURS) * file.len() > MOST_CELLS {
            return None;
        }
        let aligner = Aligner::new(self, file);
        let (score, pairs) = aligner.best(&(0..0));
        let taken = pairs.first()?.at..pairs.last()?.at + 1;
        if aligner.support(&pairs) < SURE || aligner.best(&taken).0 >= RIVAL * score {
            return None;
        }
        let standing = aligner.standing(&pairs, file)?;
        Some(Placement { standing, score })
    }

    /// Handles the usual case, which needs no alignment: the passage and the lines just above it
    /// occur together exactly once.
    fn stands_once_in(&self, file: &[&str]) -> Option<Placement> {
        let above = &self.above[self.above.len().saturating_sub(NEAR)..];
        let wanted = [above, &self.lines].concat();
        let is_same = |(a, b): (&&str, &&str)| a.trim() == b.trim();
        let windows = file.windows(wanted.len().max(1)).enumerate();
        let mut starts = windows.filter(|(_, lines)| lines.iter().zip(&wanted).all(is_same));
        match (starts.next(), starts.next()) {
            (Some((start, _)), None) if !wanted.iter().all(|line| says_little(line)) => {
                Some(Placement {
                    standing: Standing::Same(start + above.len()..start + wanted.len()),
                    score: f32::MAX,
                })
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Standing::{Altered, Gone, Same};
    use super::*;

    /// Lines are parted by `|`.
    fn place(above: &str, lines: &str, below: &str, file: &str) -> Option<Standing> {
        let split = |text| str::split_terminator(text, '|').collect::<Vec<_>>();
        let passage = Passage {
            above: split(above),
            lines: split(lines),
            below: split(below),
        };
        passage.place_in(&split(file)).map(|it| it.standing)
    }

    #[test]
    fn a_passage_is_found_by_its_neighbours_and_not_by_its_twin() {
        let (above, line) = ("fn second() {|open(door);", "check(left, right);");
        let of = |file| place(above, line, "", file);
        let first = "fn first() {|check(left, right);|}";
        let with = |line| format!("{first}|fn second() {{|open(door);|{line}|}}");
        let files = [
            "\tcheck(left,right);",
            "check(left, up);",
            "leave();",
            "check(|left,|right);",
        ]
        .map(with);
        assert_eq!(of(&files[0]), Some(Same(5..6)));
        assert_eq!(of(&files[1]), Some(Altered(5..6)));
        assert_eq!(of(&files[2]), Some(Gone(5)));
        assert_eq!(of(&files[3]), Some(Same(5..8)));
    }

    #[test]
    fn what_stands_between_both_neighbours_is_the_replacement() {
        let of = |file| place("open(door);", "walk(in);", "close(door);", file);
        assert_eq!(
            of("open(door);|run();|jump();|close(door);"),
            Some(Altered(1..3))
        );
        assert_eq!(of("open(door);|close(door);"), Some(Gone(1)));
    }

    #[test]
    fn no_place_is_claimed_on_a_brace_or_between_equals() {
        assert_eq!(place("}|", "walk(in);", "", "other();|}||more();"), None);
        let long = "return nothing;|first(one);|second(two);|third(three);|fourth(four);";
        assert_eq!(
            place("", long, "", "other();|return nothing;|more();"),
            None
        );
        let twice = "open(door);|walk(in, now);|rest();|open(door);|walk(in, now);";
        assert_eq!(place("open(door);", "walk(in);", "", twice), None);
        assert_eq!(place("open(door);", "walk(in);", "", ""), None);
    }
}
