//! Shows an issue side by side with one of the issues that are similar to it.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::compose::compose;
use crate::domain::action::Action;
use crate::domain::item::Item;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;
use crate::tui::board::{FrozenItem, SubjectRow};
use crate::tui::commands::{KeyCommand, KeyContext};
use crate::tui::effects::SideEffect;
use crate::tui::screen::{KeyMode, Reactions, Screen, close_then, default_reactions, perform};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::{TextPage, Viewport, conversation, inset};

pub struct CompareScreen {
    item: FrozenItem,
    /// The numbers and scores of the similar issues when the screen opened. It is never empty.
    others: Vec<(u64, f32)>,
    at: usize,
    viewport: Viewport,
}

impl CompareScreen {
    /// Returns `None` if there is no issue to compare with. The issue that the item names as its
    /// original comes first.
    pub fn new(row: &SubjectRow, item: &Item) -> Option<Self> {
        let mut others = Vec::new();
        if let Some(number) = item.subject.target.number() {
            others.extend(
                row.snapshot
                    .similar(number)
                    .map(|(other, score)| (other.number, score)),
            );
        }
        if let Action::Close {
            of: Some(named), ..
        } = *item.on_approval()
        {
            let original = match others.iter().position(|(number, _)| *number == named) {
                Some(at) => others.remove(at),
                None => (named, 0.0),
            };
            others.insert(0, original);
        }
        if others.is_empty() {
            return None;
        }
        Some(Self {
            item: FrozenItem::new(row, item),
            others,
            at: 0,
            viewport: Viewport::default(),
        })
    }
}

fn write_issue(page: &mut TextPage, issue: Option<&Ticket>, snapshot: &Snapshot) {
    let Some(issue) = issue else {
        return page.text("It is no longer there.");
    };
    let title = format!("#{} {} ({})", issue.number, issue.title, issue.state);
    page.styled(&title, Style::new().bold());
    conversation::opening(page, issue, snapshot.now);
    conversation::comments(page, &issue.comments, snapshot.now);
}

impl Screen for CompareScreen {
    fn keys(&self) -> KeyMode {
        KeyMode::Commands(KeyContext::Compare)
    }

    fn on_command(&mut self, command: KeyCommand, sitting: &Sitting) -> Reactions {
        let (other, _) = self.others[self.at];
        match command {
            KeyCommand::Move(motion) => self.viewport.scroll(motion),
            KeyCommand::Jump(by) => {
                let count = self.others.len();
                self.at = (self.at + count).saturating_add_signed(by) % count;
                self.viewport.rewind();
            }
            KeyCommand::Open => {
                if let Some(other) = self.item.snapshot.ticket(other) {
                    return perform(SideEffect::Browse(other.url.to_string()));
                }
            }
            KeyCommand::Close => {
                let items = vec![self.item.clone()];
                let snapshot = &self.item.snapshot;
                if let Some(issue) = snapshot.ticket_of(&self.item.target) {
                    let close = crate::scan::close_as_duplicate(issue, other, snapshot);
                    return close_then(compose(items, close, sitting));
                }
            }
            _ => return default_reactions(command),
        }
        Vec::new()
    }

    fn draw(&self, frame: &mut Frame, area: Rect, _: &Sitting) -> Span<'static> {
        let snapshot = &self.item.snapshot;
        let (other, score) = self.others[self.at];
        let [_, area] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(inset(area));
        let mut page = TextPage::new(area.width);
        page.side_by_side(
            |page| write_issue(page, snapshot.ticket_of(&self.item.target), snapshot),
            |page| write_issue(page, snapshot.ticket(other), snapshot),
        );
        page.draw_scrolled(frame, area, &self.viewport, None);
        let likeness = if score > 0.0 {
            format!("similarity {score:.2}")
        } else {
            "named by a maintainer".to_owned()
        };
        format!(
            "{} of {}: {likeness}. Similar issues are mostly not duplicates.",
            self.at + 1,
            self.others.len()
        )
        .into()
    }
}
