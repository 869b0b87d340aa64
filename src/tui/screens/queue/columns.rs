//! The widths of a pane's columns, and one line of its table.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::cells::{confidence_cell, place_cell};
use crate::domain::item::Item;
use crate::domain::settings::Column;
use crate::report::items::age;
use crate::text::{fit, pad};
use crate::tui::board::SubjectRow;
use crate::tui::look::Look;

/// Columns are dropped until the title has this many cells.
const LEAST_TITLE: usize = 28;
/// The cells taken by the marks of the cursor, the selection and the decision, and by the gaps
/// around the name and the recommendation.
const FIXED_CELLS: usize = 10;
const DROP_ORDER: [Column; 11] = [
    Column::Labels,
    Column::Comments,
    Column::Size,
    Column::Conflicts,
    Column::Author,
    Column::Approvals,
    Column::Checks,
    Column::Waiting,
    Column::Age,
    Column::Confidence,
    Column::Speaker,
];

/// What one line of the table holds.
pub struct RowCells {
    /// The marks of the cursor and the selection.
    pub gutter: Span<'static>,
    pub decision: Span<'static>,
    pub name: String,
    pub title: String,
    pub action: Vec<Span<'static>>,
}

pub struct ColumnWidths {
    name: usize,
    title: usize,
    columns: Vec<(Column, usize)>,
    pub action: usize,
}

fn heading(column: Column) -> &'static str {
    match column {
        Column::Labels => "Labels",
        Column::Author => "Author",
        Column::Comments => "Cmt",
        Column::Age => "Age",
        Column::Confidence => "Conf",
        Column::Checks => "CI",
        Column::Approvals => "Reviews",
        Column::Size => "Size",
        Column::Conflicts => "Cnfl",
        Column::Waiting => "Turn",
        Column::Speaker => "Last",
        Column::Place => "Place",
    }
}

impl ColumnWidths {
    pub fn new(cells: usize, name: usize, wanted: &[Column]) -> Self {
        let action = (cells / 4).clamp(14, 32);
        let width = |column| match column {
            Column::Labels => (cells / 8).clamp(10, 24),
            Column::Place => (cells / 6).clamp(12, 28),
            Column::Author | Column::Speaker => (cells / 12).clamp(8, 14),
            Column::Comments => 3,
            Column::Age => 4,
            Column::Confidence => 5,
            Column::Checks | Column::Conflicts | Column::Waiting => 4,
            Column::Approvals => 7,
            Column::Size => 11,
        };
        let mut columns: Vec<_> = wanted
            .iter()
            .map(|&column| (column, width(column)))
            .collect();
        let title = |columns: &[(Column, usize)]| {
            cells.saturating_sub(
                FIXED_CELLS + name + action + columns.iter().map(|it| it.1 + 1).sum::<usize>(),
            )
        };
        for column in DROP_ORDER {
            if title(&columns) < LEAST_TITLE {
                columns.retain(|it| it.0 != column);
            }
        }
        // The column of places is dropped last, because a thread cannot be found without its file
        // and line.
        if title(&columns) < LEAST_TITLE / 2 {
            columns.clear();
        }
        Self {
            name,
            title: title(&columns),
            columns,
            action,
        }
    }

    pub fn headings(&self) -> Line<'static> {
        let cells = RowCells {
            gutter: "  ".into(),
            decision: "   ".into(),
            name: "Item".to_owned(),
            title: "Title".to_owned(),
            action: vec![fit("Recommendation", self.action).into()],
        };
        self.line(cells, |column, _| vec![heading(column).into()])
            .dim()
    }

    pub fn row(&self, cells: RowCells, row: &SubjectRow, item: &Item, look: Look) -> Line<'static> {
        self.line(cells, |column, width| {
            let text = match column {
                Column::Labels => return labels(row, width, look),
                Column::Checks
                | Column::Approvals
                | Column::Size
                | Column::Conflicts
                | Column::Waiting => {
                    return Vec::from_iter(super::pull::cell(column, row));
                }
                Column::Author => row.author().map_or("", |it| it.name()).to_owned(),
                Column::Speaker => {
                    let last = row.thread().map(|it| it.last_speaker());
                    last.or(row.feedback().map(|it| &it.author))
                        .map_or("", |it| it.name())
                        .to_owned()
                }
                Column::Place => {
                    let place = row
                        .thread()
                        .map(|it| it.place())
                        .or_else(|| row.feedback()?.place.clone());
                    place_cell(&place.unwrap_or_default(), width)
                }
                Column::Comments => match row.thread() {
                    Some(thread) => thread.comments.len().to_string(),
                    None => row
                        .ticket
                        .as_ref()
                        .map(|it| it.comments.len().min(999).to_string())
                        .unwrap_or_default(),
                },
                Column::Age => age(item, &row.snapshot),
                Column::Confidence => confidence_cell(item).to_owned(),
            };
            vec![fit(&text, width).dim()]
        })
    }

    fn line(
        &self,
        cells: RowCells,
        cell: impl Fn(Column, usize) -> Vec<Span<'static>>,
    ) -> Line<'static> {
        let mut spans = vec![
            cells.gutter,
            cells.decision,
            format!(" {} ", pad(&cells.name, self.name)).dim(),
            pad(&cells.title, self.title).into(),
        ];
        let mut push = |parts: Vec<Span<'static>>, width: usize, is_right_aligned: bool| {
            let spare = " ".repeat(width.saturating_sub(parts.iter().map(Span::width).sum()));
            let (before, after) = if is_right_aligned {
                (spare, String::new())
            } else {
                (String::new(), spare)
            };
            spans.push(format!(" {before}").into());
            spans.extend(parts);
            spans.push(after.into());
        };
        // The confidence column comes after the recommendation, which it describes.
        let (after, before): (Vec<_>, Vec<_>) = self
            .columns
            .iter()
            .partition(|it| it.0 == Column::Confidence);
        for &(column, width) in before {
            push(
                cell(column, width),
                width,
                matches!(column, Column::Comments | Column::Age | Column::Waiting),
            );
        }
        push(
            [vec![" ".into()], cells.action].concat(),
            self.action + 1,
            false,
        );
        for &(column, width) in after {
            push(cell(column, width), width, false);
        }
        Line::from(spans)
    }
}

fn labels(row: &SubjectRow, cells: usize, look: Look) -> Vec<Span<'static>> {
    let mut spans: Vec<Span> = Vec::new();
    for name in row.ticket.iter().flat_map(|ticket| &ticket.labels) {
        let room = cells.saturating_sub(spans.iter().map(Span::width).sum());
        if room < 4 {
            break;
        }
        let label = row
            .snapshot
            .repository
            .as_ref()
            .and_then(|it| it.label(name));
        let text = fit(name, room);
        let has_room_after = crate::text::width(&text) < room;
        spans.push(Span::styled(
            text,
            look.label(label.map_or("", |it| &it.color)),
        ));
        spans.extend(has_room_after.then(|| " ".into()));
    }
    spans
}
