//! Finding one's way through a diff: hunks, files, viewed marks and search.

use crossterm::event::KeyEvent;

use super::ReviewScreen;
use super::lines::{ReviewLine, ShownLine};
use crate::domain::review::Change;
use crate::tui::keymap::key_name;
use crate::tui::screen::{Reactions, say};
use crate::tui::widgets::input::type_into;

impl ReviewScreen {
    pub(super) fn code(&self, line: ReviewLine) -> Option<&ShownLine> {
        match line {
            ReviewLine::Code { file, at } => Some(&self.files[file].lines[at]),
            _ => None,
        }
    }

    /// The file that the cursor is in, and the line of it that the cursor is on or below.
    fn place_in_diff(&self) -> Option<(usize, Option<usize>)> {
        self.lines[..=self.cursor]
            .iter()
            .rev()
            .find_map(|line| match *line {
                ReviewLine::File(file) => Some((file, None)),
                ReviewLine::Code { file, at } => Some((file, Some(at))),
                _ => None,
            })
    }

    pub(super) fn current_file(&self) -> Option<usize> {
        self.place_in_diff().map(|(file, _)| file)
    }

    fn next_stop(&self, by: isize, is_stop: impl Fn(ReviewLine) -> bool) -> Option<usize> {
        let stops_at = |at: &usize| is_stop(self.lines[*at]);
        if by > 0 {
            (self.cursor + 1..self.lines.len()).find(stops_at)
        } else {
            (0..self.cursor).rfind(stops_at)
        }
    }

    /// Moves the cursor to `stop`, and scrolls it near the top, because the operator reads on from
    /// there.
    fn go_to(&mut self, stop: Option<usize>) {
        if let Some(stop) = stop {
            self.cursor = stop;
            let above = match self.current() {
                ReviewLine::File(_) => 0,
                _ => 3,
            };
            self.viewport.top.set(stop.saturating_sub(above));
        }
    }

    pub(super) fn jump(&mut self, by: isize, is_stop: fn(ReviewLine) -> bool) {
        self.go_to(self.next_stop(by, is_stop));
    }

    pub(super) fn turn_hunk(&mut self, by: isize) {
        let is_header = |line| {
            self.code(line)
                .is_some_and(|code| code.change == Change::Header)
        };
        self.go_to(self.next_stop(by, is_header));
    }

    pub(super) fn toggle_fold(&mut self) {
        match self.current_file() {
            Some(file) => {
                self.files[file].is_folded ^= true;
                self.lay_out(ReviewLine::File(file));
            }
            None => self.shows_description ^= true,
        }
    }

    pub(super) fn toggle_viewed(&mut self) -> Reactions {
        let Some(file) = self.current_file() else {
            return say("Move to a file first; {next_file} goes to the next.");
        };
        self.review.toggle_viewed(&self.diff.files[file].path);
        let shown = &mut self.files[file];
        shown.is_viewed ^= true;
        shown.is_folded = shown.is_viewed;
        let is_viewed = shown.is_viewed;
        let next = (file..self.files.len()).find(|&at| !self.files[at].is_viewed);
        self.lay_out(ReviewLine::File(next.filter(|_| is_viewed).unwrap_or(file)));
        self.go_to(Some(self.cursor));
        self.save()
    }

    pub(super) fn type_search(&mut self, key: KeyEvent) -> Reactions {
        let Some(input) = &mut self.search_input else {
            return Vec::new();
        };
        match key_name(key).as_str() {
            "Enter" => {
                self.search = input.lines().concat().to_lowercase();
                self.search_input = None;
                if !self.search.is_empty() {
                    return self.next_match(1);
                }
            }
            "Esc" | "Ctrl-c" => self.search_input = None,
            _ => _ = type_into(input, key),
        }
        Vec::new()
    }

    /// Goes to the next or previous match in the paths and the code, wrapping around at the ends. A
    /// folded file is unfolded to show a match in its code.
    pub(super) fn next_match(&mut self, by: isize) -> Reactions {
        let has_it = |text: &str| text.to_lowercase().contains(&self.search);
        // `None` stands for a file's name, and so sorts before the file's first line.
        let mut matches: Vec<(usize, Option<usize>)> = Vec::new();
        for (file, shown) in self.files.iter().enumerate() {
            matches.extend(has_it(&self.diff.files[file].path).then_some((file, None)));
            let found = shown
                .lines
                .iter()
                .enumerate()
                .filter(|(_, line)| has_it(&line.text));
            let row = |(at, line): (usize, &ShownLine)| match line.partner {
                Some(partner) if self.is_side_by_side => (file, Some(at.max(partner))),
                _ => (file, Some(at)),
            };
            matches.extend(found.map(row));
        }
        matches.sort();
        matches.dedup();
        let here = self.place_in_diff();
        let position = if by > 0 {
            matches.iter().position(|it| Some(*it) > here).unwrap_or(0)
        } else {
            matches
                .iter()
                .rposition(|it| Some(*it) < here)
                .unwrap_or(matches.len().saturating_sub(1))
        };
        let Some(&(file, at)) = matches.get(position) else {
            return say(format!(
                "This diff has no \"{}\".",
                std::mem::take(&mut self.search)
            ));
        };
        self.files[file].is_folded &= at.is_none();
        self.lay_out(at.map_or(ReviewLine::File(file), |at| ReviewLine::Code { file, at }));
        self.go_to(Some(self.cursor));
        say(format!(
            "Match {} of {}; {{next_finding}} goes to the next, and {{back}} ends the search.",
            position + 1,
            matches.len()
        ))
    }
}
