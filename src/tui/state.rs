//! Everything that the console knows, and which rows that shows.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};

use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use rayon::prelude::*;

use super::dialogs::Layer;
use super::filter::Filter;
use super::keymap::Keymap;
use super::look::Look;
use super::queue::{Entry, Place, Queue, Row};
use crate::model::{Pane, Stance, Subject, Target};

pub const PANES: usize = 4;

#[derive(Clone, PartialEq)]
pub enum SyncState {
    Idle,
    Running(String),
    Failed(String),
    Offline,
    NoRemote,
}

/// One repository, beside its rows.
pub struct Repo {
    pub name: String,
    pub sync: SyncState,
    /// Runs that were interrupted.
    pub interrupted: Vec<String>,
    /// Why its rows could not be loaded.
    pub failure: Option<String>,
}

/// Where a scrolled view stood when it was last drawn. Only the view knows the sizes.
#[derive(Clone, Default)]
pub struct Viewport {
    pub top: Cell<usize>,
    pub height: Cell<usize>,
    pub length: Cell<usize>,
}

/// What was drawn at a place, for the mouse.
#[derive(Clone, Copy, PartialEq)]
pub enum Spot {
    Tab(Pane),
    Row(usize),
    Detail,
}

#[derive(Default)]
pub struct List {
    pub shown: Vec<Place>,
    pub folded: usize,
    pub total: usize,
    pub cursor: usize,
    pub selected: HashSet<String>,
    /// The key of the row where a range began.
    pub anchor: Option<String>,
    pub viewport: Viewport,
}

#[derive(Default)]
pub struct Detail {
    pub viewport: Viewport,
    pub is_hidden: bool,
    /// Beside the list where it would be below it, or the other way round.
    pub is_moved: bool,
    /// Lines to show around a thread, beyond the usual few.
    pub context: usize,
    /// By `COMMIT:PATH`; `None` while it is being read.
    pub files: HashMap<String, Option<Result<String, String>>>,
}

pub struct App {
    pub look: Look,
    pub keymap: Keymap,
    pub has_mouse: bool,
    /// Where text is sent, if a model is set.
    pub model: Option<String>,
    /// In the order of the queue's shelves.
    pub repos: Vec<Repo>,
    pub queue: Queue,
    pub pane: Pane,
    order: Vec<Place>,
    pub lists: [List; PANES],
    pub show_all: bool,
    pub filter_text: String,
    /// The last text that could be read as one.
    pub filter: Filter,
    pub filter_problem: Option<String>,
    pub views: BTreeMap<String, String>,
    /// The row's item that keys act on, while the detail has the focus.
    pub focus: Option<usize>,
    pub detail: Detail,
    /// The top one gets each key.
    pub layers: Vec<Layer>,
    /// Texts that were begun and not approved, by item and kind of action.
    pub drafts: HashMap<String, String>,
    /// Keys that must wait until all rows are loaded.
    pub typed_ahead: Vec<KeyEvent>,
    pub spots: RefCell<Vec<(Rect, Spot)>>,
    pub notice: Option<String>,
    pub quitting: bool,
}

impl App {
    pub fn new(repos: Vec<Repo>, look: Look, keymap: Keymap) -> Self {
        Self {
            look,
            keymap,
            has_mouse: false,
            model: None,
            queue: Queue::of(repos.len()),
            pane: if repos[0].sync == SyncState::NoRemote {
                Pane::Tidy
            } else {
                Pane::Issues
            },
            repos,
            order: Vec::new(),
            lists: Default::default(),
            show_all: false,
            filter_text: String::new(),
            filter: Filter::default(),
            filter_problem: None,
            views: BTreeMap::new(),
            focus: None,
            detail: Detail::default(),
            layers: Vec::new(),
            drafts: HashMap::new(),
            typed_ahead: Vec::new(),
            spots: RefCell::default(),
            notice: None,
            quitting: false,
        }
    }

    pub fn name(&self) -> String {
        if let [only] = &self.repos[..] {
            only.name.clone()
        } else {
            format!("{} repositories", self.repos.len())
        }
    }

    /// `#12`, or with several repositories `widget#12`.
    pub fn name_of(&self, subject: &Subject, name: &str) -> String {
        let repo = subject
            .repo
            .rsplit('/')
            .next()
            .filter(|_| self.repos.len() > 1)
            .unwrap_or_default();
        format!(
            "{repo}{}{name}",
            if repo.is_empty() || name.starts_with('#') {
                ""
            } else {
                " "
            }
        )
    }

    pub fn is_loaded(&self) -> bool {
        self.queue
            .shelves
            .iter()
            .zip(&self.repos)
            .all(|(shelf, repo)| shelf.is_whole || repo.failure.is_some())
    }

    pub fn is_running(&self) -> bool {
        self.layers
            .iter()
            .any(|layer| matches!(layer, Layer::Checklist(checklist) if checklist.live.is_some()))
    }

    pub fn has_quit(&self) -> bool {
        self.quitting && !self.is_running()
    }

    pub fn list(&self) -> &List {
        &self.lists[self.pane as usize]
    }

    pub fn list_mut(&mut self) -> &mut List {
        &mut self.lists[self.pane as usize]
    }

    pub fn shown_rows(&self) -> impl Iterator<Item = &Row> {
        self.list().shown.iter().map(|&place| &self.queue[place])
    }

    pub fn row(&self, at: usize) -> Option<&Row> {
        self.list().shown.get(at).map(|&place| &self.queue[place])
    }

    pub fn current_row(&self) -> Option<&Row> {
        self.row(self.list().cursor)
    }

    /// The item that speaks for a row: of those that the filter lets through, the one that will write, if any will.
    pub fn lead<'a>(&self, row: &'a Row) -> &'a Entry {
        let admitted = || {
            row.entries
                .iter()
                .filter(|entry| self.filter.admits(row, entry))
        };
        let staged = admitted()
            .find(|entry| matches!(entry.stance, Stance::Approved(_) | Stance::Outdated(_)));
        staged
            .or_else(|| admitted().find(|entry| entry.stance == Stance::Pending && entry.counts()))
            .or(admitted().next())
            .unwrap_or(&row.entries[0])
    }

    /// The heading that stands above a row, if it is the first of its group.
    pub fn heading_above(&self, at: usize) -> Option<String> {
        let heading = |at| {
            self.row(at)
                .and_then(|row| self.filter.arrangement.heading(row))
        };
        heading(at).filter(|own| at == 0 || heading(at - 1).as_ref() != Some(own))
    }

    /// Positions in the list, from the anchor to the cursor.
    pub fn range(&self) -> std::ops::Range<usize> {
        let list = self.list();
        let anchor = list
            .anchor
            .as_ref()
            .and_then(|key| self.shown_rows().position(|row| row.key == *key));
        anchor.map_or(0..0, |anchor| {
            anchor.min(list.cursor)..anchor.max(list.cursor) + 1
        })
    }

    /// The rows that a decision key acts on: those selected and visible, else the one under the cursor.
    pub fn target_rows(&self) -> Vec<&Row> {
        let (range, selected) = (self.range(), &self.list().selected);
        let candidates = self.shown_rows().enumerate().take(if selected.is_empty() {
            range.end
        } else {
            usize::MAX
        });
        let rows: Vec<&Row> = candidates
            .filter(|(at, row)| range.contains(at) || selected.contains(&row.key))
            .map(|(_, row)| row)
            .collect();
        if rows.is_empty() || self.focus.is_some() {
            self.current_row().into_iter().collect()
        } else {
            rows
        }
    }

    pub fn set_filter(&mut self, text: String) {
        let (before, cursors) = (self.filter.arrangement, self.cursor_keys());
        self.filter_problem = Filter::parse(&text)
            .map(|filter| self.filter = filter)
            .err();
        self.filter_text = text;
        if before != self.filter.arrangement {
            self.rearrange(Default::default());
            self.lists.iter_mut().for_each(|list| list.cursor = 0);
        } else if self.filter_problem.is_none() {
            self.relist(cursors);
        }
    }

    /// A notice that stood in for the rows of a first sync does not take the cursor along when they arrive.
    pub fn cursor_keys(&self) -> [Option<String>; PANES] {
        self.lists.each_ref().map(|list| {
            let row = &self.queue[*list.shown.get(list.cursor)?];
            (list.cursor > 0 || !matches!(row.subject().target, Target::Scope { .. }))
                .then(|| row.key.clone())
        })
    }

    /// After rows were loaded, or their order was changed.
    pub fn rearrange(&mut self, cursor_keys: [Option<String>; PANES]) {
        self.order = self.filter.arrangement.order(&self.queue);
        self.relist(cursor_keys);
    }

    /// After a decision, which by itself hides no row.
    pub fn relist_if_filtered(&mut self) {
        if self.filter.asks_for_decisions() {
            self.relist(self.cursor_keys());
        }
    }

    /// Works out which rows are shown, leaving each cursor on the row with the given key, at its height on the screen.
    pub fn relist(&mut self, cursor_keys: [Option<String>; PANES]) {
        let (queue, filter, show_all) = (
            &self.queue,
            &self.filter,
            self.show_all || self.filter.unfolds(),
        );
        let judge = |&place: &Place| {
            let row = &queue[place];
            let is_admitted = row.entries.iter().any(|entry| filter.admits(row, entry));
            (
                row.pane,
                is_admitted,
                show_all || row.needs_attention,
                is_admitted && cursor_keys[row.pane as usize].as_ref() == Some(&row.key),
            )
        };
        let verdicts: Vec<_> = self
            .order
            .par_iter()
            .with_min_len(4096)
            .map(judge)
            .collect();
        for list in &mut self.lists {
            (list.total, list.folded) = (0, 0);
            list.shown.clear();
        }
        for (&place, (pane, is_admitted, is_shown, has_cursor)) in self.order.iter().zip(verdicts) {
            let list = &mut self.lists[pane as usize];
            (list.total, list.folded) = (
                list.total + 1,
                list.folded + usize::from(is_admitted && !is_shown),
            );
            // From a row that is folded away now, the cursor goes on to the one after it.
            if has_cursor {
                let height_on_screen = list.cursor.saturating_sub(list.viewport.top.get());
                list.cursor = list.shown.len();
                // At the top of the list, rows that arrive above the cursor should be seen.
                list.viewport.top.update(|top| {
                    if top == 0 {
                        0
                    } else {
                        list.cursor.saturating_sub(height_on_screen)
                    }
                });
            }
            list.shown
                .extend((is_admitted && is_shown).then_some(place));
        }
        self.lists
            .iter_mut()
            .for_each(|list| list.cursor = list.cursor.min(list.shown.len().saturating_sub(1)));
        if self.current_row().is_none_or(|row| {
            Some(&row.key) != cursor_keys[self.pane as usize].as_ref()
                || self.focus >= Some(row.entries.len())
        }) {
            self.focus = None;
            self.detail.viewport.top.set(0);
        }
    }
}
