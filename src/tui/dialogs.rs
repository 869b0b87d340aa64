//! What can lie on top of the queue: boxes that ask something, and the screens of a run.

use std::sync::Arc;
use std::time::Instant;

use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use tui_textarea::{CursorMove, TextArea, WrapMode};

use super::choices::{Offer, Pick};
use super::queue::Row;
use super::state::Viewport;
use crate::engine::{Report, Request};
use crate::model::{
    Action, ActionKind, Basis, Choice, Item, Offered, Run, SavedDecision, Snapshot, Target, Task,
    same_name,
};
use crate::plan::History;

pub enum Layer {
    Help(super::commands::Context, Viewport),
    Filter(Box<TextArea<'static>>),
    Picker(Box<Picker>),
    Editor(Box<Editor>),
    Defer(Box<super::form::DeferForm>),
    /// Swallows keys, so that none typed ahead can confirm what has not been seen.
    Waiting(String),
    Error(String),
    Compare(Compare),
    Review(Box<super::review::Reviewing>),
    /// The end of a wait that leaves nothing to show but a line.
    Notice(String),
    Preview(Preview),
    Checklist(Checklist),
    /// Newest first, each with how it stands to the others.
    History {
        runs: Vec<(Run, String)>,
        cursor: usize,
        viewport: Viewport,
    },
    /// Markdown, and a name to save it under.
    Report {
        stem: String,
        text: String,
        viewport: Viewport,
    },
}

impl Layer {
    pub fn history(by_repo: &[Vec<Run>]) -> Self {
        let remarked = |runs: &'_ Vec<Run>| {
            let history = History::new(runs);
            runs.iter()
                .map(|run| (run.clone(), history.remark(run)))
                .collect::<Vec<_>>()
        };
        let mut runs: Vec<_> = by_repo.iter().flat_map(remarked).collect();
        runs.sort_by_key(|(run, _)| std::cmp::Reverse(run.started_at));
        Self::History {
            runs,
            cursor: 0,
            viewport: Viewport::default(),
        }
    }

    /// Whether it fills the screen, rather than being a box on it.
    pub fn is_screen(&self) -> bool {
        matches!(
            self,
            Self::Compare(_)
                | Self::Review(_)
                | Self::Preview(_)
                | Self::Checklist(_)
                | Self::History { .. }
                | Self::Report { .. }
        )
    }
}

/// The tasks of several runs as one list.
pub fn tasks(runs: &[Run]) -> impl Iterator<Item = (&Run, &Task)> {
    runs.iter()
        .flat_map(|run| run.tasks.iter().map(move |task| (run, task)))
}

pub fn text_area(text: &str) -> TextArea<'static> {
    let mut area = TextArea::from(text.split('\n').map(|line| line.trim_end_matches('\r')));
    area.set_cursor_line_style(ratatui::style::Style::default());
    area.move_cursor(CursorMove::Bottom);
    area.move_cursor(CursorMove::End);
    area
}

/// An item as it was when a dialog opened on it. A refresh behind the dialog must not change what is decided.
#[derive(Clone)]
pub struct Held {
    pub id: String,
    pub basis: Basis,
    pub target: Target,
    pub offered: Option<Offered>,
    pub snapshot: Arc<Snapshot>,
}

impl Held {
    pub fn new(row: &Row, item: &Item) -> Self {
        Self {
            id: item.id.clone(),
            basis: item.basis.clone(),
            target: item.subject.target.clone(),
            offered: item.offered(),
            snapshot: row.snapshot.clone(),
        }
    }

    pub fn decided(self, choice: Choice) -> (String, Option<SavedDecision>) {
        (
            self.id,
            Some(SavedDecision {
                choice,
                basis: self.basis,
                offered: self.offered,
            }),
        )
    }
}

pub struct Picker {
    pub title: String,
    pub items: Vec<Held>,
    pub query: TextArea<'static>,
    offers: Vec<Offer>,
    /// Makes an offer of whatever is typed.
    pub from_query: fn(&str) -> Option<Offer>,
    pub matches: Vec<Offer>,
    pub cursor: usize,
    /// Labels ticked with Tab.
    pub ticked: Vec<Pick>,
    pub viewport: Viewport,
}

impl Picker {
    pub fn new(title: String, items: Vec<Held>, offers: Vec<Offer>) -> Self {
        let (query, matches) = (text_area(""), offers.clone());
        Self {
            title,
            items,
            query,
            offers,
            from_query: |_| None,
            matches,
            cursor: 0,
            ticked: Vec::new(),
            viewport: Viewport::default(),
        }
    }

    /// The same whatever is typed, so that the box does not jump.
    pub fn height(&self) -> usize {
        self.offers.len().clamp(2, 14) + 2
    }

    pub fn narrow(&mut self) {
        let query = self.query.lines().join(" ");
        let pattern = Pattern::parse(&query, CaseMatching::Ignore, Normalization::Smart);
        let (mut matcher, mut buffer) = (Matcher::default(), Vec::new());
        matcher.config.prefer_prefix = true;
        let mut scored: Vec<_> = self
            .offers
            .iter()
            .filter_map(|offer| {
                Some((
                    pattern.score(Utf32Str::new(&offer.text, &mut buffer), &mut matcher)?,
                    offer,
                ))
            })
            .collect();
        // What was typed to the letter beats any fuzzy match: "route c" must never pick route A.
        let typed = query.trim().to_lowercase();
        scored.sort_by_cached_key(|(score, offer)| {
            (
                !offer.text.to_lowercase().starts_with(&typed),
                std::cmp::Reverse(*score),
            )
        });
        self.matches = scored.into_iter().map(|(_, offer)| offer.clone()).collect();
        if !self
            .offers
            .iter()
            .any(|offer| matches!(&offer.pick, Pick::Label { name, .. } if same_name(name, query.trim())))
        {
            let typed = (self.from_query)(query.trim());
            // `:w` and `:q` are meant to the letter.
            let at = if typed.as_ref().is_some_and(|offer| matches!(offer.pick, Pick::Run(_))) {
                0
            } else {
                self.matches.len()
            };
            self.matches.splice(at..at, typed);
        }
        self.cursor = 0;
    }
}

pub struct Editor {
    pub title: String,
    pub items: Vec<Held>,
    /// The action that the text completes.
    pub action: Action,
    pub area: TextArea<'static>,
    pub original: String,
    /// The text that this one will replace, for showing the difference.
    pub replaces: Option<String>,
    /// Its placeholders are filled for each item as it is approved.
    pub is_template: bool,
    pub problem: Option<String>,
}

impl Editor {
    pub fn new(title: String, items: Vec<Held>, action: Action, draft: Option<&String>) -> Self {
        let original = super::choices::text_of(&action);
        let mut area = text_area(draft.unwrap_or(&original));
        if [ActionKind::Absorb, ActionKind::Amend].contains(&action.kind()) {
            area.move_cursor(CursorMove::Jump(0, 0));
        }
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        // A terminal that pastes without brackets sends a tab as that key.
        area.set_hard_tab_indent(true);
        Self {
            title,
            items,
            action,
            area,
            original,
            replaces: None,
            is_template: false,
            problem: None,
        }
    }

    /// Its key among the drafts, and its text if the operator has written any.
    pub fn draft(&self) -> (String, Option<String>) {
        let text = Some(self.area.lines().join("\n"))
            .filter(|text| *text != self.original && !text.trim().is_empty());
        (Self::draft_key(&self.items, &self.action), text)
    }

    pub fn draft_key(items: &[Held], action: &Action) -> String {
        format!(
            "{} {}",
            items.first().map_or("", |held| &held.id),
            action.summary()
        )
    }
}

/// An issue beside one of those like it.
pub struct Compare {
    pub item: Held,
    /// With their scores, as they were when this opened.
    pub others: Vec<(u64, f32)>,
    pub at: usize,
    pub viewport: Viewport,
}

pub struct Preview {
    pub request: Request,
    /// One for each repository.
    pub runs: Vec<Run>,
    /// Approvals that lapsed before this preview, and repositories that could not be read.
    pub left_out: Vec<String>,
    pub cursor: usize,
    pub expanded: bool,
    pub viewport: Viewport,
}

impl Preview {
    pub fn new(request: Request, runs: Vec<Run>, left_out: Vec<String>) -> Self {
        Self {
            request,
            runs,
            left_out,
            cursor: 0,
            expanded: false,
            viewport: Viewport::default(),
        }
    }
}

pub struct Checklist {
    pub runs: Vec<Run>,
    /// Set while they are under way.
    pub live: Option<Live>,
    pub halted: Vec<String>,
    pub cursor: usize,
    pub viewport: Viewport,
}

impl Checklist {
    pub fn of(runs: Vec<Run>) -> Self {
        Self {
            runs,
            live: None,
            halted: Vec::new(),
            cursor: 0,
            viewport: Viewport::default(),
        }
    }
}

#[derive(Default)]
pub struct Live {
    pub latest: Option<(Report, Instant)>,
    pub stopping: bool,
}
