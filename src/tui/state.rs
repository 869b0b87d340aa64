//! Everything that the console knows, what can happen to it, and what it can ask for.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use crossterm::event::KeyEvent;

use super::Look;
use super::dialogs::Layer;
use super::filter::Filter;
use super::queue::{Changes, Queue, Row};
use crate::engine::{Report, Request};
use crate::model::*;

pub enum Message {
    Key(KeyEvent),
    Paste(String),
    Redraw,
    /// A signal, or the terminal has gone.
    Hangup,
    Loaded(Box<Snapshot>, Vec<Item>),
    Progress(Report),
    Synced(Option<String>),
    Prepared(Request, Run),
    /// With what halted it, if anything did.
    Finished(Run, Option<String>),
    /// The run could not begin.
    Refused(String),
    Rechecked(Run),
    Runs(Vec<Run>),
    Notice(String),
    /// What was being waited for could not be done.
    Failed(String),
}

pub enum Effect {
    Load,
    Sync,
    Save(Changes),
    Prepare(Request),
    /// Runs what was last prepared.
    Execute,
    Cancel,
    Recheck(RunId),
    ListRuns,
    Open(String),
    Copy(String),
    Export {
        stem: String,
        extension: &'static str,
        text: String,
    },
}

#[derive(Clone, PartialEq)]
pub enum SyncState {
    Idle,
    Running(String),
    Failed(String),
    Offline,
    NoRemote,
}

/// Where a scrolled view stood when it was last drawn. Only the view knows the sizes.
#[derive(Clone, Default)]
pub struct Viewport {
    pub top: Cell<usize>,
    pub height: Cell<usize>,
    pub length: Cell<usize>,
}

#[derive(Default)]
pub struct List {
    /// Positions among the queue's rows.
    pub shown: Vec<usize>,
    pub folded: usize,
    pub total: usize,
    pub cursor: usize,
    pub selected: HashSet<String>,
    /// The key of the row where a range began.
    pub anchor: Option<String>,
    pub viewport: Viewport,
}

pub struct App {
    pub look: Look,
    pub name: String,
    pub queue: Queue,
    pub is_loaded: bool,
    pub sync: SyncState,
    /// Runs that were interrupted.
    pub interrupted: Vec<String>,
    pub pane: Pane,
    pub lists: [List; 3],
    pub show_all: bool,
    pub filter_text: String,
    pub filter: Result<Filter, String>,
    /// The row's item that keys act on, while the detail has the focus.
    pub focus: Option<usize>,
    pub detail: Viewport,
    pub detail_hidden: bool,
    /// The top one gets each key.
    pub layers: Vec<Layer>,
    /// Texts left with Esc, by item and kind of action.
    pub drafts: HashMap<String, String>,
    pub notice: Option<String>,
    pub quitting: bool,
}

impl App {
    pub fn new(name: String, look: Look, sync: SyncState) -> Self {
        Self {
            look,
            name,
            queue: Queue::default(),
            is_loaded: false,
            pane: if sync == SyncState::NoRemote { Pane::Tidy } else { Pane::Issues },
            sync,
            interrupted: Vec::new(),
            lists: Default::default(),
            show_all: false,
            filter_text: String::new(),
            filter: Ok(Filter::default()),
            focus: None,
            detail: Viewport::default(),
            detail_hidden: false,
            layers: Vec::new(),
            drafts: HashMap::new(),
            notice: None,
            quitting: false,
        }
    }

    pub fn is_running(&self) -> bool {
        self.layers.iter().any(|layer| matches!(layer, Layer::Checklist(checklist) if checklist.live.is_some()))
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
        self.list().shown.iter().map(|&row| &self.queue.rows[row])
    }

    pub fn current_row(&self) -> Option<&Row> {
        self.list().shown.get(self.list().cursor).map(|&row| &self.queue.rows[row])
    }

    /// Positions in the list, from the anchor to the cursor.
    pub fn range(&self) -> std::ops::Range<usize> {
        let list = self.list();
        let anchor = list.anchor.as_ref().and_then(|key| self.shown_rows().position(|row| row.key == *key));
        anchor.map_or(0..0, |anchor| anchor.min(list.cursor)..anchor.max(list.cursor) + 1)
    }

    /// The rows that a decision key acts on: those selected and visible, else the one under the cursor.
    pub fn target_rows(&self) -> Vec<&Row> {
        let range = self.range();
        let selected = self
            .shown_rows()
            .enumerate()
            .filter(|(at, row)| range.contains(at) || self.list().selected.contains(&row.key));
        let rows: Vec<&Row> = selected.map(|(_, row)| row).collect();
        if rows.is_empty() || self.focus.is_some() { self.current_row().into_iter().collect() } else { rows }
    }

    pub fn cursor_keys(&self) -> [Option<String>; 3] {
        self.lists.each_ref().map(|list| Some(self.queue.rows[*list.shown.get(list.cursor)?].key.clone()))
    }

    /// Works out which rows are shown, leaving each cursor on the row with the given key.
    pub fn relist(&mut self, cursor_keys: [Option<String>; 3]) {
        let (queue, none) = (&self.queue, Filter::default());
        let filter = self.filter.as_ref().unwrap_or(&none);
        for (pane, (list, key)) in
            <Pane as strum::IntoEnumIterator>::iter().zip(self.lists.iter_mut().zip(&cursor_keys))
        {
            let rows = || queue.rows.iter().enumerate().filter(|(_, row)| row.pane == pane);
            let admitted = rows().filter(|(_, row)| queue.items_of(row).any(|item| queue.admits(filter, item)));
            let (shown, folded): (Vec<_>, Vec<_>) =
                admitted.partition(|(_, row)| self.show_all || queue.needs_attention(row));
            let same_row = shown.iter().position(|(_, row)| Some(&row.key) == key.as_ref());
            list.cursor = same_row.unwrap_or(list.cursor).min(shown.len().saturating_sub(1));
            (list.total, list.folded) = (rows().count(), folded.len());
            list.shown = shown.into_iter().map(|(position, _)| position).collect();
        }
        if self.current_row().is_none_or(|row| {
            Some(&row.key) != cursor_keys[self.pane as usize].as_ref() || self.focus >= Some(row.items.len())
        }) {
            self.focus = None;
            self.detail.top.set(0);
        }
    }
}
