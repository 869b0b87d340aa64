//! The commits since a review comment, each with its diff, from which the operator picks the one
//! that fixed it.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Span;

use super::compose::names;
use crate::domain::action::Action;
use crate::domain::item::Target;
use crate::domain::review::ChangedFile;
use crate::domain::ticket::Commit;
use crate::text::{fit, short_sha};
use crate::tui::board::FrozenItem;
use crate::tui::commands::{KeyCommand, KeyContext, Motion};
use crate::tui::screen::{KeyMode, Reaction, Reactions, Screen, close_then, default_reactions};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::{TextPage, Viewport, diff, inset};

const MOST_LISTED: usize = 6;

/// A commit with its files, or why they could not be read.
type ReadCommit = (Commit, Result<Vec<ChangedFile>, String>);

pub struct CommitsScreen {
    items: Vec<FrozenItem>,
    commits: Vec<ReadCommit>,
    cursor: usize,
    list: Viewport,
    diff: Viewport,
}

impl CommitsScreen {
    /// Neither list may be empty. In each commit, the first thread's own file is shown first.
    pub fn new(items: Vec<FrozenItem>, mut commits: Vec<ReadCommit>) -> Self {
        if let Target::Thread { path, .. } = &items[0].target {
            for files in commits.iter_mut().flat_map(|(_, files)| files) {
                files.sort_by_key(|it| it.path != *path);
            }
        }
        Self {
            items,
            commits,
            cursor: 0,
            list: Viewport::default(),
            diff: Viewport::default(),
        }
    }

    fn write_diff(&self, page: &mut TextPage) {
        match &self.commits[self.cursor].1 {
            Err(why) => page.warning(&format!("Its diff cannot be shown: {why}")),
            Ok(files) => {
                for file in files {
                    page.gap();
                    page.styled(&file.path, Style::new().bold());
                    diff::write_quoted(
                        page,
                        file.patch.as_deref().unwrap_or(" (binary or oversized)"),
                    );
                }
            }
        }
    }
}

impl Screen for CommitsScreen {
    fn keys(&self) -> KeyMode {
        KeyMode::Commands(KeyContext::Commits)
    }

    fn on_command(&mut self, command: KeyCommand, _: &Sitting) -> Reactions {
        match command {
            KeyCommand::Move(motion @ Motion::HalfPages(_)) => self.diff.scroll(motion),
            KeyCommand::ScrollDetail(by) => self.diff.scroll(Motion::HalfPages(by)),
            KeyCommand::Move(motion) => {
                self.cursor = motion.from(self.cursor, self.commits.len(), 0);
                self.diff.rewind();
            }
            KeyCommand::Approve => {
                let commit = Some(self.commits[self.cursor].0.sha.clone());
                return close_then(vec![Reaction::add_to_each(
                    &self.items,
                    &Action::Resolve {
                        quiet: false,
                        commit,
                    },
                )]);
            }
            _ => return default_reactions(command),
        }
        Vec::new()
    }

    fn draw(&self, frame: &mut Frame, area: Rect, _: &Sitting) -> Span<'static> {
        let listed = self.commits.len().min(MOST_LISTED);
        let heights = [Constraint::Length(listed as u16 + 1), Constraint::Fill(1)];
        let [list, below] = Layout::vertical(heights).areas(inset(area));
        let mut page = TextPage::new(list.width);
        page.styled(
            &fit(
                &format!("Which commit fixed {}?", names(&self.items)),
                page.room(),
            ),
            Style::new().bold(),
        );
        let top = self.list.fit(
            self.commits.len(),
            listed,
            Some(self.cursor..self.cursor + 1),
        );
        for (at, (commit, _)) in self.commits.iter().enumerate().skip(top).take(listed) {
            let (mark, style) = if at == self.cursor {
                (">", Style::new().cyan().bold())
            } else {
                (" ", Style::new())
            };
            page.styled(
                &fit(
                    &format!("{mark} {} {}", short_sha(&commit.sha), commit.headline),
                    page.room(),
                ),
                style,
            );
        }
        page.draw(frame, list);
        let mut page =
            TextPage::new(below.width).up_to(self.diff.top.get() + 3 * usize::from(below.height));
        self.write_diff(&mut page);
        page.draw_scrolled(frame, below, &self.diff, None);
        format!(
            "Commit {} of {} since the comment, newest first.",
            self.cursor + 1,
            self.commits.len()
        )
        .into()
    }
}
