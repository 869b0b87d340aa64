//! A pane's rows as a table.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::{QueueScreen, Spot};
use crate::conventions::records::file::taken_id;
use crate::model::{Confidence, Item, Snapshot, Stance, Target, Urgency};
use crate::report::items::age;
use crate::text::{count, fit, pad, prose, width};
use crate::tui::board::{Board, RowItem, SubjectRow};
use crate::tui::panes;
use crate::tui::sitting::{Sitting, SyncState};
use crate::tui::widgets::{TextPage, inset};

const WIDEST_NAME: usize = 24;

#[derive(PartialEq)]
enum ListLine {
    Heading(String),
    /// By position in the list.
    Row(usize),
}

/// What one line of the table holds.
struct RowCells {
    /// The marks of the cursor and the selection.
    gutter: Span<'static>,
    decision: Span<'static>,
    name: String,
    title: String,
    age: String,
    action: Span<'static>,
    confidence: &'static str,
}

impl RowCells {
    fn headings() -> Self {
        Self {
            gutter: "  ".into(),
            decision: "   ".into(),
            name: "Item".to_owned(),
            title: "Title".to_owned(),
            age: "Age".to_owned(),
            action: "Recommendation".into(),
            confidence: "Conf",
        }
    }
}

struct ColumnWidths {
    name: usize,
    title: usize,
    age: usize,
    action: usize,
    confidence: usize,
}

impl ColumnWidths {
    /// Age gives way first, then confidence and the title.
    fn new(cells: usize, name: usize) -> Self {
        let age = if cells >= 76 { 5 } else { 0 };
        let confidence = if cells >= 60 { 5 } else { 0 };
        let action = (cells / 4).clamp(14, 32);
        let title = cells.saturating_sub(6 + name + 1 + age + 2 + action + 1 + confidence + 1);
        Self {
            name,
            title,
            age,
            action,
            confidence,
        }
    }

    fn line(&self, cells: RowCells) -> Line<'static> {
        let age = match self.age {
            0 => String::new(),
            width => format!("{:>width$}", cells.age),
        };
        Line::from(vec![
            cells.gutter,
            cells.decision,
            format!(
                " {} {}",
                pad(&cells.name, self.name),
                pad(&cells.title, self.title)
            )
            .into(),
            age.dim(),
            "  ".into(),
            Span::styled(pad(&cells.action.content, self.action), cells.action.style),
            format!(" {} ", pad(cells.confidence, self.confidence)).dim(),
        ])
    }
}

/// The bracketed mark of an item's decision, and what its recommendation column says.
pub fn mark_and_action(RowItem { item, stance, .. }: &RowItem) -> (Span<'static>, Span<'static>) {
    let plain = Style::new();
    let (mark, text, style) = match stance {
        Stance::Pending if !item.action.is_keep() => (" ", item.summary(), plain.cyan()),
        Stance::Pending if item.urgency == Urgency::High => (" ", item.summary(), plain.red()),
        Stance::Pending => (" ", item.summary(), plain.dim()),
        Stance::Approved(action) if **action == item.action => ("+", item.summary(), plain.green()),
        Stance::Approved(action) => (
            "~",
            action.summary_on(&item.subject.target),
            plain.magenta(),
        ),
        Stance::Skipped => ("-", item.summary(), plain.dim()),
        Stance::Snoozed(until) => ("-", format!("until {}", until.strftime("%F")), plain.dim()),
        Stance::Done => ("=", "done".to_owned(), plain.dim()),
        Stance::Outdated(_) => ("!", "changed, look again".to_owned(), plain.yellow().bold()),
    };
    (
        Span::styled(format!("[{mark}]"), style),
        Span::styled(text, style),
    )
}

fn name_cell(item: &Item, sitting: &Sitting) -> String {
    let name = match &item.subject.target {
        Target::Issue { number } | Target::Pull { number } | Target::Thread { number, .. } => {
            format!("#{number}")
        }
        Target::Record { path } => format!("record {}", taken_id(path).unwrap_or_default()),
        Target::File { .. } | Target::Ref { .. } => item.kind.to_string(),
        target @ (Target::Worktree { .. } | Target::Scope { .. } | Target::Branch { .. }) => {
            target.noun().to_owned()
        }
    };
    fit(&sitting.name_of(&item.subject, &name), WIDEST_NAME)
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn title_cell(item: &Item, snapshot: &Snapshot) -> String {
    let title = &item.subject.title;
    match &item.subject.target {
        target @ Target::Thread { path, line, .. } => {
            let words = snapshot
                .thread_of(target)
                .map(|thread| prose(&thread.opening().body));
            // A comment that is only a suggestion or a quote has no words of its own.
            let words = words.as_ref().filter(|words| !words.trim().is_empty());
            let words: String = words.unwrap_or(title).chars().take(400).collect();
            match line {
                Some(line) => format!("{}:{line} {words}", last_part(path)),
                None => format!("{} {words}", last_part(path)),
            }
        }
        Target::Branch { name } => format!("{name}: {title}"),
        Target::File { path: name } | Target::Ref { name } => {
            format!("{}: {title}", last_part(name))
        }
        _ => title.clone(),
    }
}

fn confidence_cell(item: &Item) -> &'static str {
    match item.confidence {
        _ if item.model => "model",
        _ if item.action.is_keep() => "",
        Confidence::Low => "low",
        Confidence::Medium => "med",
        Confidence::High => "high",
    }
}

/// Adds how many more items the row has, or that it is shown only for being new.
fn action_cell(
    mut action: Span<'static>,
    row: &SubjectRow,
    lead: &RowItem,
    cells: usize,
) -> Span<'static> {
    let others = row
        .entries
        .iter()
        .filter(|other| other.item.id != lead.item.id && other.counts())
        .count();
    if others > 0 {
        let suffix = format!(" (+{others})");
        action.content = (fit(&action.content, cells - suffix.len()) + &suffix).into();
    } else if !lead.counts() && lead.stance == Stance::Pending && row.is_new {
        action.content = format!("new; {}", action.content).into();
    }
    action
}

impl QueueScreen {
    pub(super) fn draw_rows(&self, frame: &mut Frame, area: Rect, sitting: &Sitting) {
        let list = self.list();
        let board = &sitting.board;
        let folded = self.folded_note(sitting);
        if list.shown.is_empty() {
            let why = sitting.keymap.spell(self.why_empty(sitting));
            let mut page = TextPage::new(area.width - 2);
            page.text(&format!("\n{why}\n\n{folded}"));
            return page.draw(frame, inset(area));
        }
        let [head, body, foot] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length((list.folded > 0).into()),
        ])
        .areas(area);
        let lines = self.lines_in_view(body.height.into(), board);
        let widths = ColumnWidths::new(area.width.into(), self.widest_name(&lines, sitting));
        frame.render_widget(widths.line(RowCells::headings()).dim(), head);
        frame.render_widget(format!("      {folded}").dim(), foot);
        let range = self.range(board);
        for (line, place) in lines.into_iter().zip(body.rows()) {
            match line {
                ListLine::Heading(heading) => {
                    let heading = fit(&heading, usize::from(place.width) - 3);
                    frame.render_widget(format!("  {heading}").bold(), place);
                }
                ListLine::Row(at) => {
                    frame.render_widget(
                        self.row_line(at, range.contains(&at), &widths, sitting),
                        place,
                    );
                    self.note_spot(place, Spot::Row(at));
                }
            }
        }
    }

    fn widest_name(&self, lines: &[ListLine], sitting: &Sitting) -> usize {
        let mut widest = panes::spec(self.pane).item_width;
        for line in lines {
            if let ListLine::Row(at) = line
                && let Some(row) = self.row(*at, &sitting.board)
            {
                widest = widest.max(width(&name_cell(&self.lead(row).item, sitting)));
            }
        }
        widest
    }

    fn row_line(
        &self,
        at: usize,
        is_in_range: bool,
        widths: &ColumnWidths,
        sitting: &Sitting,
    ) -> Line<'static> {
        let list = self.list();
        let row = &sitting.board[list.shown[at]];
        let lead = self.lead(row);
        let cursor = if at == list.cursor { '>' } else { ' ' };
        let is_selected = is_in_range || list.selected.contains(&row.key);
        let selection = if is_selected { '*' } else { ' ' };
        let (decision, action) = mark_and_action(lead);
        let line = widths.line(RowCells {
            gutter: format!("{cursor}{selection}").bold(),
            decision,
            name: name_cell(&lead.item, sitting),
            title: title_cell(&lead.item, &row.snapshot),
            age: age(&lead.item, &row.snapshot),
            action: action_cell(action, row, lead, widths.action),
            confidence: confidence_cell(&lead.item),
        });
        if at == list.cursor && self.focus.is_none() {
            line.bold()
        } else {
            line
        }
    }

    /// Rows between the headings of their groups. The top row always has its heading above it.
    fn lines_from(&self, top: usize, height: usize, board: &Board) -> Vec<ListLine> {
        let mut lines = Vec::new();
        for at in top..self.list().shown.len() {
            if lines.len() >= height {
                break;
            }
            let heading = if at == top {
                self.heading_of(at, board)
            } else {
                self.heading_above(at, board)
            };
            if height > 1
                && let Some(heading) = heading
            {
                lines.push(ListLine::Heading(heading));
            }
            lines.push(ListLine::Row(at));
        }
        lines.truncate(height);
        lines
    }

    /// Scrolls as little as will bring the cursor into view.
    fn lines_in_view(&self, height: usize, board: &Board) -> Vec<ListLine> {
        let list = self.list();
        let before = list.viewport.top.get();
        let mut top =
            list.viewport
                .fit(list.shown.len(), height, Some(list.cursor..list.cursor + 1));
        let mut lines = self.lines_from(top, height, board);
        // Headings take room, so the end of a grouped list lies further down than that of a plain one.
        if before.min(list.cursor) > top
            && lines
                .iter()
                .any(|line| matches!(line, ListLine::Heading(_)))
        {
            top = before.min(list.cursor);
            lines = self.lines_from(top, height, board);
        }
        while top < list.cursor && !lines.contains(&ListLine::Row(list.cursor)) {
            top += 1;
            lines = self.lines_from(top, height, board);
        }
        list.viewport.top.set(top);
        lines
    }

    fn folded_note(&self, sitting: &Sitting) -> String {
        let list = self.list();
        if list.folded == 0 {
            return String::new();
        }
        let noun = if list.shown.is_empty() {
            "row"
        } else {
            "more row"
        };
        let note = count(list.folded, noun) + " with nothing to do; {show_all} shows them";
        sitting.keymap.spell(&note)
    }

    fn why_empty(&self, sitting: &Sitting) -> &'static str {
        let spec = panes::spec(self.pane);
        let any_repo =
            |test: fn(&SyncState) -> bool| sitting.repos.iter().any(|repo| test(&repo.sync));
        let is_filtered = !self.filter_text.is_empty();
        if !sitting.is_loaded() {
            "Loading..."
        } else if spec.needs_github && any_repo(|sync| *sync == SyncState::NoRemote) {
            "There is no GitHub remote to read. {tidy} shows the local findings; start with -R OWNER/NAME to name a repository."
        } else if sitting.is_syncing() {
            "Nothing so far; the sync is still under way."
        } else if is_filtered && (self.show_all || self.filter.unfolds()) {
            "No row matches the filter; {back} clears it."
        } else if is_filtered {
            "No row that needs attention matches the filter; {back} clears it."
        } else if any_repo(|sync| matches!(sync, SyncState::Failed(_) | SyncState::Offline)) {
            "Nothing in the cache needs attention. GitHub may have more."
        } else {
            spec.when_empty
        }
    }
}
