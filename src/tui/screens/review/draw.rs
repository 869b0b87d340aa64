//! The parts of the review screen: its heading, the list of files, and the diff.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders};

use super::ReviewScreen;
use super::lines::{ReviewLine, ShownLine};
use crate::domain::review::{Change, Verdict};
use crate::domain::status::{ChecksState, Vote, VoteKind};
use crate::text::{count, fit, pad, width};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::diff::{DiffRow, DiffView};
use crate::tui::widgets::{TextPage, Viewport, inset};

/// From this width on there is room for the list of files beside the code.
const LIST_FROM: u16 = 120;
/// This many lines below the cursor stay in view.
const AHEAD: usize = 2;

const DIFF: DiffView = DiffView {
    digits: Some(5),
    has_marks: true,
    by_word: true,
};

/// Describes the other reviewers' verdicts, with those on the current head first. Several of one
/// kind are counted rather than named.
fn verdicts_in_brief(votes: &[Vote]) -> Vec<Span<'static>> {
    let kinds = [
        (VoteKind::Objection, true, "objected".red()),
        (VoteKind::Approval, true, "approved".green()),
        (VoteKind::Objection, false, "objected earlier".red()),
        (VoteKind::Approval, false, "approved earlier".dim()),
    ];
    let told = |(kind, is_current, words): (VoteKind, bool, Span)| {
        let alike = votes
            .iter()
            .filter(|it| !it.is_viewers && it.kind == kind && it.is_current() == is_current);
        let who = match Vec::from_iter(alike)[..] {
            [] => return None,
            [only] => only.by.clone(),
            ref all => all.len().to_string(),
        };
        Some(Span::styled(
            format!("{who} {}", words.content),
            words.style,
        ))
    };
    kinds.into_iter().filter_map(told).collect()
}

/// Shortens a path to fit by dropping its leading folders, since the end says more than the
/// beginning.
fn path_within(path: &str, cells: usize) -> String {
    let mut tails = [path]
        .into_iter()
        .chain(path.match_indices('/').map(|(at, _)| &path[at + 1..]));
    let name = path.rsplit('/').next().unwrap_or(path);
    fit(
        tails.find(|tail| width(tail) <= cells).unwrap_or(name),
        cells,
    )
}

impl ReviewScreen {
    pub(super) fn draw_parts(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) {
        let [title, standing, mut body] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Length(1),
            Constraint::Fill(1),
        ])
        .areas(area);
        self.draw_heading(frame, inset(title), inset(standing));
        if (area.width >= LIST_FROM) != self.is_list_toggled {
            let cells = (area.width / 4).clamp(20, 40);
            let [list, code] =
                Layout::horizontal([Constraint::Length(cells), Constraint::Fill(1)]).areas(body);
            self.draw_file_list(frame, list);
            body = code;
        }
        self.draw_lines(frame, inset(body), sitting);
    }

    fn draw_heading(&self, frame: &mut Frame, title: Rect, below: Rect) {
        let mut facts = Vec::new();
        if let Some(status) = &self.status {
            facts.push(match status.checks {
                ChecksState::Passing => "CI ok".green(),
                ChecksState::Failing => "CI fails".red(),
                ChecksState::Pending => "CI runs".yellow(),
                ChecksState::Held => "CI held".yellow(),
                ChecksState::None => "no CI".dim(),
                ChecksState::Unknown => "CI unknown".dim(),
            });
            facts.extend((status.conflicts == Some(true)).then(|| "conflicts".red()));
            facts.extend(verdicts_in_brief(&status.votes));
        }
        let cells = usize::from(title.width);
        let needed: usize = facts.iter().map(|fact| fact.width() + 2).sum();
        let name = format!("#{} {}", self.ticket.number, self.ticket.title);
        let mut line = Line::from(fit(&name, cells.saturating_sub(needed).max(cells / 4)).bold());
        line.extend(facts.into_iter().flat_map(|fact| ["  ".into(), fact]));
        frame.render_widget(line, title);

        if let Some(input) = &self.search_input {
            let [slash, text] =
                Layout::horizontal([Constraint::Length(2), Constraint::Fill(1)]).areas(below);
            frame.render_widget("/".bold(), slash);
            return frame.render_widget(input, text);
        }
        let place = match self.current_file() {
            Some(at) => format!(
                "{} file {}/{}",
                path_within(&self.diff.files[at].path, cells / 3),
                at + 1,
                self.files.len()
            ),
            None => count(self.files.len(), "file"),
        };
        let ignoring = if self.unfiltered_files.is_some() {
            ", white space ignored"
        } else {
            ""
        };
        let span = pad(
            &(self.span_name() + ignoring),
            cells.saturating_sub(width(&place) + 1),
        );
        frame.render_widget(
            Line::from_iter([span.cyan(), format!(" {place}").dim()]),
            below,
        );
    }

    fn draw_file_list(&self, frame: &mut Frame, area: Rect) {
        let block = Block::new().borders(Borders::RIGHT).dim();
        let inside = block.inner(area);
        frame.render_widget(
            block,
            Rect {
                x: inside.right(),
                width: 1,
                ..area
            },
        );
        let current = self.current_file();
        let top = Viewport::default().fit(
            self.files.len(),
            inside.height.into(),
            current.map(|at| at..at + 3),
        );
        for (at, row) in (top..self.files.len()).zip(inside.rows()) {
            let (shown, path) = (&self.files[at], &self.diff.files[at].path);
            let threads = self
                .ticket
                .threads()
                .iter()
                .filter(|it| it.path == *path && !it.resolved);
            let remarks =
                threads.count() + self.review.kept().filter(|it| it.path == *path).count();
            let figures = match remarks {
                0 if shown.added == 0 => format!(" -{} ", shown.removed),
                0 => format!(" +{} ", shown.added),
                _ => format!(" +{} ({remarks}) ", shown.added),
            };
            let cells = usize::from(row.width).saturating_sub(figures.len() + 3);
            let mark = match (current == Some(at), shown.is_viewed) {
                (true, true) => ">✓ ",
                (true, false) => ">  ",
                (false, true) => " ✓ ",
                (false, false) => "   ",
            };
            let name = Span::from(pad(&path_within(path, cells), cells));
            let name = if current == Some(at) {
                name.bold()
            } else if shown.is_viewed {
                name.dim()
            } else {
                name
            };
            frame.render_widget(Line::from_iter([mark.green(), name, figures.dim()]), row);
        }
    }

    fn draw_lines(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) {
        let height = usize::from(area.height);
        let height_of = |at: usize| {
            let mut page = TextPage::new(area.width).up_to(height);
            self.write_line(&mut page, at, sitting);
            page.lines.len() + usize::from(matches!(self.lines[at], ReviewLine::File(_)))
        };
        // Lines wrap, so the top is found by going up from the cursor until the screen is full.
        let ahead = (self.cursor + 1..self.lines.len()).take(AHEAD);
        let mut used = height_of(self.cursor) + ahead.map(height_of).sum::<usize>().min(height / 4);
        let mut top = self.cursor;
        while top > self.viewport.top.get() {
            used += height_of(top - 1);
            if used > height {
                break;
            }
            top -= 1;
        }
        self.viewport.top.set(top);
        self.viewport.height.set(height);
        let mut page = TextPage::new(area.width).up_to(height + self.scrolled_within);
        for at in top..self.lines.len() {
            if page.is_full() {
                break;
            }
            self.write_line(&mut page, at, sitting);
        }
        let is_cursor_alone = top == self.cursor;
        page.lines
            .drain(..self.scrolled_within.min(page.lines.len()) * usize::from(is_cursor_alone));
        let mut own = TextPage::new(area.width).up_to(height + self.scrolled_within);
        self.write_line(&mut own, self.cursor, sitting);
        self.has_more_within
            .set(own.lines.len() > height + self.scrolled_within);
        page.draw(frame, area);
    }

    pub(super) fn status_line(&self, sitting: &Sitting) -> Span<'static> {
        let to_post = self.review.as_chosen();
        let verdict = match to_post.verdict().0 {
            Verdict::NeedsDiscussion => "comment only".to_owned(),
            other => other.to_string(),
        };
        let mut text = format!(
            "Verdict: {verdict}. {} to post",
            count(to_post.findings.len(), "comment")
        );
        if let open @ 1.. = self.review.kept().count() - to_post.findings.len() {
            text += &format!(", {} to keep or drop", count(open, "finding"));
        }
        if let answers @ 1.. = self.answers(sitting).len() {
            text += &format!(", {}", count(answers, "answer"));
        }
        text += &match (&self.completing, &sitting.model) {
            (Some(_), Some(destination)) => format!(". Asking the model at {destination}..."),
            (Some(_), None) => ". Reading the checks...".to_owned(),
            (None, _) => ".".to_owned(),
        };
        text.bold()
    }

    fn is_selected(&self, at: usize) -> bool {
        let start = self.range_start.unwrap_or(self.cursor);
        (start.min(self.cursor)..=start.max(self.cursor)).contains(&at)
    }

    fn write_line(&self, page: &mut TextPage, at: usize, sitting: &Sitting) {
        let mark = if at == self.cursor { "> " } else { "  " };
        match self.lines[at] {
            ReviewLine::Summary => self.write_summary(page, mark, sitting),
            ReviewLine::File(file) => self.write_file_name(page, mark, file),
            ReviewLine::Code { file, at: line } => {
                self.write_code(page, file, line, self.is_selected(at))
            }
            ReviewLine::Finding(finding) => self.write_finding(page, mark, finding, sitting),
            ReviewLine::Thread(thread) => self.write_thread(page, mark, thread, sitting),
        }
    }

    fn write_file_name(&self, page: &mut TextPage, mark: &'static str, at: usize) {
        let (file, shown) = (&self.diff.files[at], &self.files[at]);
        let facts = [
            Some(format!("+{} -{}", shown.added, shown.removed)).filter(|_| file.patch.is_some()),
            file.patch
                .is_none()
                .then(|| "binary or oversized".to_owned()),
            file.previous_path
                .as_ref()
                .map(|path| format!("was {path}")),
            file.is_deleted.then(|| "deleted".to_owned()),
            file.mode_note(),
            match self
                .ticket
                .threads()
                .iter()
                .filter(|it| it.path == file.path && !it.resolved)
                .count()
            {
                open @ 1.. if shown.is_folded => Some(count(open, "open thread")),
                _ => None,
            },
            shown.is_generated.then(|| "generated".to_owned()),
            shown.is_viewed.then(|| "viewed".to_owned()),
            (shown.is_folded && !shown.is_viewed).then(|| "folded".to_owned()),
        ];
        let facts = Vec::from_iter(facts.into_iter().flatten()).join(", ");
        page.gap();
        page.hanging(
            mark.bold(),
            [file.path.as_str().bold(), format!("  {facts}").dim()],
        );
    }

    fn write_code(&self, page: &mut TextPage, file: usize, at: usize, is_marked: bool) {
        let shown = &self.files[file];
        let row = |at: usize, number: fn(&ShownLine) -> u32| {
            let line = &shown.lines[at];
            DiffRow {
                number: (line.change != Change::Header).then(|| number(line) as usize),
                is_marked,
                counterpart: line
                    .partner
                    .map(|partner| shown.lines[partner].text.as_str()),
                colours: shown.colours.get(at).map_or(&[], Vec::as_slice),
                ..DiffRow::new(line.change, &line.text)
            }
        };
        let line = &shown.lines[at];
        if !self.is_side_by_side || line.change == Change::Header {
            return DIFF.write(page, &row(at, |line| line.place().0));
        }
        let (left, right) = match line.change {
            Change::Added => (line.partner, Some(at)),
            Change::Removed => (Some(at), None),
            _ => (Some(at), Some(at)),
        };
        page.side_by_side(
            |page| {
                left.into_iter()
                    .for_each(|at| DIFF.write(page, &row(at, |line| line.old)))
            },
            |page| {
                right
                    .into_iter()
                    .for_each(|at| DIFF.write(page, &row(at, |line| line.new)))
            },
        );
    }
}
