//! A list that narrows as one types, and what choosing from it leads to.

use std::cmp::Reverse;

use crossterm::event::KeyEvent;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Span;
use tui_textarea::TextArea;

use super::compose::{compose, names, saved_reply};
use crate::domain::action::Action;
use crate::domain::item::{Choice, Target};
use crate::domain::ticket::same_name;
use crate::text::{count, fit, one_line};
use crate::tui::board::{FrozenItem, decide_all};
use crate::tui::commands::Motion;
use crate::tui::effects::Inquiry;
use crate::tui::effects::SideEffect;
use crate::tui::keymap::key_name;
use crate::tui::offers::{Destination, HandOver};
use crate::tui::offers::{NextPicker, Offer, Pick, lists, pulls};
use crate::tui::screen::perform;
use crate::tui::screen::wait;
use crate::tui::screen::{Hint, KeyMode, Reaction, Reactions, Screen, close_then, open, say};
use crate::tui::sitting::Sitting;
use crate::tui::widgets::input::{text_area, type_into};
use crate::tui::widgets::{TextPage, Viewport, dialog};

pub struct PickerDialog {
    title: String,
    /// What the operator should know before choosing.
    note: String,
    /// The items that the choice applies to. A menu has none.
    items: Vec<FrozenItem>,
    offers: Vec<Offer>,
    query: TextArea<'static>,
    from_query: fn(&str) -> Option<Offer>,
    matches: Vec<Offer>,
    cursor: usize,
    /// Labels ticked with Tab.
    ticked: Vec<Pick>,
    viewport: Viewport,
}

impl PickerDialog {
    pub fn new(title: impl Into<String>, items: Vec<FrozenItem>, offers: Vec<Offer>) -> Self {
        Self {
            title: title.into(),
            note: String::new(),
            items,
            matches: offers.clone(),
            offers,
            query: text_area(""),
            from_query: |_| None,
            cursor: 0,
            ticked: Vec::new(),
            viewport: Viewport::default(),
        }
    }

    pub fn with_note(self, note: String) -> Self {
        Self { note, ..self }
    }

    /// Makes the picker also offer whatever is typed, as `from_query` reads it.
    pub fn or_typed(self, from_query: fn(&str) -> Option<Offer>) -> Self {
        Self { from_query, ..self }
    }

    fn narrow(&mut self) {
        let query = self.query.lines().join(" ");
        self.matches = best_first(&self.offers, &query);
        self.cursor = 0;
        let typed = query.trim();
        let is_that_label = |offer: &Offer| {
            matches!(&offer.pick,
            Pick::Label { name, .. } if same_name(name, typed))
        };
        if self.offers.iter().any(is_that_label) {
            return;
        }
        match (self.from_query)(typed) {
            // `:w` and `:q` are exact commands, so they come before any fuzzy match.
            Some(offer) if matches!(offer.pick, Pick::Run(_)) => self.matches.insert(0, offer),
            Some(offer) => self.matches.push(offer),
            None => {}
        }
    }

    fn current(&self) -> Option<Pick> {
        self.matches
            .get(self.cursor)
            .map(|offer| offer.pick.clone())
    }

    fn tick(&mut self) {
        if let Some(label @ Pick::Label { .. }) = self.current() {
            if self.ticked.contains(&label) {
                self.ticked.retain(|ticked| *ticked != label);
            } else {
                self.ticked.push(label);
            }
        }
        if self.query.clear() {
            self.narrow();
        }
    }

    fn confirm(&mut self, sitting: &Sitting) -> Reactions {
        // With labels ticked, the one under the cursor counts only if it was searched for.
        let current_counts = self.ticked.is_empty() || !self.query.is_empty();
        if current_counts
            && let Some(pick) = self.current()
            && !self.ticked.contains(&pick)
        {
            self.ticked.push(pick);
        }
        let Some(pick) = self.ticked.first().cloned() else {
            return Vec::new();
        };
        let items = std::mem::take(&mut self.items);
        close_then(match pick {
            Pick::Decide(Choice::Approve { action }) => {
                vec![Reaction::add_to_each(&items, &action)]
            }
            Pick::Decide(choice) => {
                let rows = items.iter().filter_map(|it| sitting.board.row_of(&it.id));
                vec![
                    Reaction::dismissing(rows),
                    Reaction::DecideAndAdvance(decide_all(&items, &choice)),
                ]
            }
            Pick::Label { .. } => vec![Reaction::add_to_each(&items, &self.ticked_labels())],
            Pick::MarkNotificationsRead(seen) => wait(
                "Marking notifications as read",
                Inquiry::MarkNotificationsRead(seen),
            ),
            Pick::Read(jobs) => vec![Reaction::Perform(SideEffect::Read(jobs))],
            Pick::HandOver(handed) => hand_over(handed, sitting),
            Pick::Unstage(changes) => vec![Reaction::Decide(changes)],
            Pick::Compose(action) => compose(items, action, sitting),
            Pick::SavedReply(action) => saved_reply(items, action, sitting),
            Pick::Ask(next) => ask(next, items),
            Pick::Run(command) => vec![Reaction::Run(command)],
            Pick::View(filter) => vec![Reaction::SetFilter(filter)],
            Pick::SaveView(name) => vec![Reaction::SaveView(name)],
            Pick::Batch(changes) => vec![
                Reaction::Say(format!("Approved {}.", count(changes.len(), "item"))),
                Reaction::Decide(changes.to_vec()),
            ],
        })
    }

    fn ticked_labels(&self) -> Action {
        let mut add = Vec::new();
        let mut remove = Vec::new();
        for pick in &self.ticked {
            match pick {
                Pick::Label { name, add: true } => add.push(name.clone()),
                Pick::Label { name, add: false } => remove.push(name.clone()),
                _ => {}
            }
        }
        Action::Label { add, remove }
    }
}

fn hand_over(
    HandOver {
        repo,
        number,
        brief,
        to,
    }: HandOver,
    sitting: &Sitting,
) -> Reactions {
    perform(match to {
        Destination::Clipboard => SideEffect::Copy(brief),
        Destination::File => SideEffect::Export {
            stem: format!("brief-{number}"),
            extension: "md",
            text: brief,
        },
        Destination::Agent(program) => {
            let Some(rows) = sitting
                .board
                .repos
                .iter()
                .find(|it| it.snapshot.repo == repo)
            else {
                return say("That repository is no longer open.");
            };
            SideEffect::StartAgent {
                snapshot: rows.snapshot.clone(),
                number,
                program,
                brief,
            }
        }
    })
}

fn best_first(offers: &[Offer], query: &str) -> Vec<Offer> {
    let pattern = Pattern::parse(query, CaseMatching::Ignore, Normalization::Smart);
    let mut matcher = Matcher::default();
    matcher.config.prefer_prefix = true;
    let mut buffer = Vec::new();
    let mut scored = Vec::new();
    for offer in offers {
        if let Some(score) = pattern.score(Utf32Str::new(&offer.text, &mut buffer), &mut matcher) {
            scored.push((score, offer));
        }
    }
    // An exact prefix beats any fuzzy match: "route c" must never pick route A.
    let typed = query.trim().to_lowercase();
    scored.sort_by_cached_key(|(score, offer)| {
        let text = offer.text.to_lowercase();
        // Offers in which a word starts with the query keep their given order, because that has the
        // safest first.
        let fuzzy_score =
            (!format!(" {text}").contains(&format!(" {typed}"))).then_some(Reverse(*score));
        (!text.starts_with(&typed), fuzzy_score)
    });
    scored.into_iter().map(|(_, offer)| offer.clone()).collect()
}

/// Opens the picker that completes an action. There is at least one item.
pub fn ask(next: NextPicker, items: Vec<FrozenItem>) -> Reactions {
    let snapshot = &*items[0].snapshot;
    let is_for_one_repo = matches!(
        next,
        NextPicker::Original | NextPicker::Milestone | NextPicker::Labels | NextPicker::Reviewer
    );
    let is_one_repo = items.iter().all(|item| item.snapshot.repo == snapshot.repo);
    if is_for_one_repo && !is_one_repo {
        return say("That differs from one repository to the next; select rows of just one.");
    }
    let names = names(&items);
    let targets: Vec<&Target> = items.iter().map(|item| &item.target).collect();
    let picker = |title: String, offers| PickerDialog::new(title, items.clone(), offers);
    open(match next {
        NextPicker::Commit
            if targets.iter().any(|it| it.number() != targets[0].number()) || !is_one_repo =>
        {
            return say("A commit belongs to one pull request; select threads of just that one.");
        }
        NextPicker::Commit => return wait("Reading the commits", Inquiry::Commits(items.clone())),
        NextPicker::Assignee => picker(
            format!("Assign {names} (or type a login)"),
            lists::assignees(&targets, snapshot),
        )
        .or_typed(lists::typed_assignee),
        NextPicker::Reviewer => picker(
            format!("Reviewer of {names} (or type a login or org/team)"),
            pulls::reviewers(&targets, snapshot),
        )
        .or_typed(pulls::typed_reviewer),
        NextPicker::Comment => picker(
            format!("The comment to hide on {names}"),
            lists::comments(targets[0], snapshot),
        ),
        NextPicker::HideReason(id) => picker("Hide it as".to_owned(), lists::hide_reasons(id)),
        NextPicker::LockReason => picker(format!("Lock {names}"), lists::lock_reasons()),
        NextPicker::Policy => picker(
            format!("The policy to quote on {names}"),
            lists::policy_lines(targets[0], snapshot),
        ),
        NextPicker::Milestone => {
            picker(format!("Milestone of {names}"), lists::milestones(snapshot))
        }
        NextPicker::Absorber => picker(
            format!("Absorb {names} into"),
            lists::absorbers(targets[0], snapshot),
        ),
        NextPicker::Labels => picker(
            format!("Labels of {names} (Tab ticks several)"),
            lists::labels(&targets, &items[0].guessed_labels, snapshot),
        )
        .or_typed(lists::new_label),
        NextPicker::Original => picker(
            format!("{names} is a duplicate of"),
            lists::originals(&targets, snapshot),
        )
        .or_typed(lists::numbered_original),
    })
}

impl Screen for PickerDialog {
    fn keys(&self) -> KeyMode {
        KeyMode::Text
    }

    fn is_dialog(&self) -> bool {
        true
    }

    fn on_key(&mut self, key: KeyEvent, sitting: &Sitting) -> Reactions {
        match key_name(key).as_str() {
            "Esc" | "Ctrl-c" => return vec![Reaction::Close],
            "Enter" => return self.confirm(sitting),
            "Down" | "Ctrl-n" => {
                self.cursor = Motion::By(1).from(self.cursor, self.matches.len(), 0)
            }
            "Up" | "Ctrl-p" => self.cursor = self.cursor.saturating_sub(1),
            "Tab" => self.tick(),
            _ => {
                if type_into(&mut self.query, key) {
                    self.narrow();
                }
            }
        }
        Vec::new()
    }

    fn on_paste(&mut self, text: &str, _: &Sitting) {
        self.query.insert_str(one_line(text));
        self.narrow();
    }

    fn hints<'a>(&self, _: &'a Sitting) -> Vec<Hint<'a>> {
        vec![("type", "to narrow"), ("Enter", "choose"), ("Esc", "back")]
    }

    fn draw(&self, frame: &mut Frame, area: Rect, _: &Sitting) -> Span<'static> {
        // The height does not depend on the query, so that the box does not jump.
        let height = self.offers.len().clamp(2, 14) + 2;
        let mut note = TextPage::new(dialog::inner_width(area));
        if !self.note.is_empty() {
            note.warning(&self.note);
        }
        let inside = dialog::draw_box(frame, area, &self.title, height + note.lines.len());
        let heights = [
            Constraint::Max(note.lines.len() as u16),
            Constraint::Length(1),
            Constraint::Min(2),
        ];
        let [above, query, list] = Layout::vertical(heights).areas(inside);
        note.draw(frame, above);
        frame.render_widget(&self.query, query);
        if self.matches.is_empty() {
            frame.render_widget("Nothing matches.".dim(), list);
        }
        let keep = Some(self.cursor..self.cursor + 1);
        let top = self
            .viewport
            .fit(self.matches.len(), list.height.into(), keep);
        for ((at, offer), row) in self.matches.iter().enumerate().skip(top).zip(list.rows()) {
            let tick = if self.ticked.contains(&offer.pick) {
                '*'
            } else {
                ' '
            };
            let text = fit(&offer.text, usize::from(row.width) - 2);
            if at == self.cursor {
                frame.render_widget(format!(">{tick}{text}").cyan().bold(), row);
            } else {
                frame.render_widget(format!(" {tick}{text}"), row);
            }
        }
        Span::default()
    }
}
