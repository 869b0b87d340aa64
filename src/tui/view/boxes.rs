//! Dialogs, as centred boxes.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::widgets::{Block, Clear};

use super::inset;
use super::page::{Page, scroll};
use crate::text::{diff, fit};
use crate::tui::commands::Context;
use crate::tui::dialogs::{Editor, Layer, Picker};
use crate::tui::form::DeferForm;
use crate::tui::keymap::Keymap;
use crate::tui::state::Viewport;

const WIDEST: u16 = 92;

pub fn draw(frame: &mut Frame, area: Rect, layer: &Layer, keymap: &Keymap) {
    match layer {
        Layer::Help(context, viewport) => help(frame, area, *context, viewport, keymap),
        Layer::Picker(state) => picker(frame, area, state),
        Layer::Editor(state) => editor(frame, area, state),
        Layer::Defer(form) => defer(frame, area, form),
        Layer::Waiting(what) => message(
            frame,
            area,
            "One moment",
            &format!("{what}...\n\nEsc gives up."),
        ),
        Layer::Error(why) => message(
            frame,
            area,
            "That did not work",
            &format!("{why}\n\nAny key goes back."),
        ),
        _ => {}
    }
}

fn inner_width(area: Rect) -> u16 {
    area.width.min(WIDEST + 4) - 6
}

/// Draws an empty box for that many lines, and gives its inside.
fn open(frame: &mut Frame, area: Rect, title: &str, lines: usize) -> Rect {
    let height = lines.saturating_add(2).min(area.height.into()) as u16;
    let place = area.centered(
        Constraint::Length(inner_width(area) + 4),
        Constraint::Length(height),
    );
    let block =
        Block::bordered().title(format!(" {} ", fit(title, inner_width(area).into())).bold());
    // From edge to edge, so that no scraps of rows stand beside the box.
    frame.render_widget(
        Clear,
        Rect {
            x: area.x,
            width: area.width,
            ..place
        },
    );
    frame.render_widget(&block, place);
    inset(block.inner(place))
}

fn message(frame: &mut Frame, area: Rect, title: &str, text: &str) {
    let mut page = Page::new(inner_width(area));
    page.text(text);
    let inside = open(frame, area, title, page.lines.len());
    page.draw(frame, inside);
}

fn help(frame: &mut Frame, area: Rect, context: Context, viewport: &Viewport, keymap: &Keymap) {
    let mut page = Page::new(inner_width(area));
    if context == Context::Queue {
        page.styled(
            "+ approved  ~ overridden  - skipped  ! changed  = done  * selected",
            Style::new().dim(),
        );
    }
    for binding in keymap.available(context) {
        page.hanging(
            format!(
                "{:<16}",
                if binding.keys.is_empty() {
                    format!(":{}", binding.name)
                } else {
                    binding.keys.join(" ")
                }
            )
            .bold(),
            [binding.help.as_str().into()],
        );
    }
    let inside = open(
        frame,
        area,
        &keymap.spell("Keys ({down} and {up} scroll)"),
        page.lines.len(),
    );
    page.draw_scrolled(frame, inside, viewport, None);
}

fn picker(frame: &mut Frame, area: Rect, picker: &Picker) {
    let inside = open(frame, area, &picker.title, picker.height());
    let [query, list] =
        Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(inside);
    frame.render_widget(&picker.query, query);
    if picker.matches.is_empty() {
        frame.render_widget("Nothing matches.".dim(), list);
    }
    let top = scroll(
        &picker.viewport,
        picker.matches.len(),
        list.height.into(),
        Some(picker.cursor..picker.cursor + 1),
    );
    for ((at, offer), row) in picker.matches.iter().enumerate().skip(top).zip(list.rows()) {
        let marks = [
            if at == picker.cursor { '>' } else { ' ' },
            if picker.ticked.contains(&offer.pick) {
                '*'
            } else {
                ' '
            },
        ];
        let line = format!(
            "{}{}",
            String::from_iter(marks),
            fit(&offer.text, usize::from(row.width) - 2)
        );
        frame.render_widget(
            if at == picker.cursor {
                line.bold()
            } else {
                line.into()
            },
            row,
        );
    }
}

/// Draws a dialog's complaint on its last line, and gives the rest.
fn above_problem(frame: &mut Frame, inside: Rect, problem: Option<&str>) -> Rect {
    let [rest, line] = Layout::vertical([
        Constraint::Fill(1),
        Constraint::Length(problem.is_some().into()),
    ])
    .areas(inside);
    frame.render_widget(
        fit(problem.unwrap_or_default(), line.width.into())
            .red()
            .bold(),
        line,
    );
    rest
}

fn editor(frame: &mut Frame, area: Rect, editor: &Editor) {
    let lines = if editor.replaces.is_some() {
        usize::MAX
    } else {
        editor.area.lines().len().max(8) + 2
    };
    let inside = open(frame, area, &editor.title, lines);
    let inside = above_problem(frame, inside, editor.problem.as_deref());
    let Some(before) = &editor.replaces else {
        return frame.render_widget(&editor.area, inside);
    };
    let [text, difference] = Layout::horizontal([Constraint::Fill(1); 2])
        .spacing(2)
        .areas(inside);
    let mut page = Page::new(difference.width);
    page.styled("What changes in the target", Style::new().bold());
    page.diff(&diff(before, &editor.area.lines().join("\n")));
    frame.render_widget(&editor.area, text);
    // The difference scrolls along with the cursor.
    let along = page.lines.len() * editor.area.cursor().0 / editor.area.lines().len();
    page.draw_scrolled(
        frame,
        difference,
        &Viewport::default(),
        Some(along..along + 1),
    );
}

fn defer(frame: &mut Frame, area: Rect, form: &DeferForm) {
    let inside = open(
        frame,
        area,
        "Defer: give a trigger, paths or a date",
        DeferForm::FIELDS.len() + 1,
    );
    let inside = above_problem(frame, inside, form.problem.as_deref());
    for (at, ((name, _), row)) in DeferForm::FIELDS.iter().zip(inside.rows()).enumerate() {
        let [label, input] =
            Layout::horizontal([Constraint::Length(15), Constraint::Fill(1)]).areas(row);
        if at == form.focus {
            frame.render_widget(name.bold(), label);
            frame.render_widget(&form.inputs[at], input);
        } else {
            frame.render_widget(name.dim(), label);
            frame.render_widget(fit(&form.texts()[at], input.width.into()), input);
        }
    }
}
