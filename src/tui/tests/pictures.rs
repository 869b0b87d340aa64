//! The README's recording is a sitting in the demo, cell for cell.

use std::fmt::Write;

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

use super::*;

const BACKGROUND: &str = "#161b22";
const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 19;
const MARGIN: usize = 10;
const COLUMNS: u16 = 110;
const ROWS: u16 = 28;
const SECONDS_A_FRAME: usize = 3;

fn in_hex(colour: Color) -> Option<String> {
    let named = match colour {
        Color::Green => "#56d364",
        Color::Red => "#ff7b72",
        Color::Cyan => "#56d4dd",
        Color::Magenta => "#d2a8ff",
        Color::Yellow => "#e3b341",
        Color::Rgb(red, green, blue) => return Some(format!("#{red:02x}{green:02x}{blue:02x}")),
        _ => return None,
    };
    Some(named.to_owned())
}

/// The colours of its text and, if it has one, its background.
fn colours(cell: &Cell) -> (String, Option<String>) {
    let is_dim = cell.modifier.contains(Modifier::DIM);
    let ink = in_hex(cell.fg).unwrap_or(if is_dim { "#8b949e" } else { "#e6edf3" }.to_owned());
    if cell.modifier.contains(Modifier::REVERSED) {
        (BACKGROUND.to_owned(), Some(ink))
    } else {
        (ink, in_hex(cell.bg))
    }
}

fn as_svg(buffer: &Buffer) -> String {
    let columns = usize::from(buffer.area.width);
    let mut svg = String::new();
    for (row, cells) in buffer.content.chunks(columns).enumerate() {
        let y = MARGIN + row * CELL_HEIGHT;
        let mut x = MARGIN;
        for run in cells.chunk_by(|a, b| a.style() == b.style()) {
            let (ink, paper) = colours(&run[0]);
            if let Some(paper) = paper {
                let width = run.len() * CELL_WIDTH;
                _ = write!(
                    svg,
                    "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{CELL_HEIGHT}\" \
                     fill=\"{paper}\"/>"
                );
            }
            let is_bold = run[0].modifier.contains(Modifier::BOLD);
            let weight = if is_bold { " font-weight=\"bold\"" } else { "" };
            // Word by word, so that another font cannot shift the columns.
            for word in run.chunk_by(|a, b| (a.symbol() == " ") == (b.symbol() == " ")) {
                let text = String::from_iter(word.iter().map(Cell::symbol));
                if !text.trim().is_empty() {
                    let text = text.replace('&', "&amp;").replace('<', "&lt;");
                    _ = write!(
                        svg,
                        "<text x=\"{x}\" y=\"{}\" fill=\"{ink}\"{weight}>{text}</text>",
                        y + 14
                    );
                }
                x += word.len() * CELL_WIDTH;
            }
        }
        svg.push('\n');
    }
    svg
}

/// Shows each frame in turn, for ever. Where nothing is animated, the first one shows.
fn as_recording(frames: &[String]) -> String {
    let width = usize::from(COLUMNS) * CELL_WIDTH + 2 * MARGIN;
    let height = usize::from(ROWS + 2) * CELL_HEIGHT + 2 * MARGIN;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"15\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{BACKGROUND}\"/>\n"
    );
    for (position, frame) in frames.iter().enumerate() {
        let display = |turn: usize| if turn == position { "inline" } else { "none" };
        let values = Vec::from_iter((0..frames.len()).map(display)).join(";");
        _ = writeln!(
            svg,
            "<g display=\"{}\"><animate attributeName=\"display\" values=\"{values}\" dur=\"{}s\" \
             calcMode=\"discrete\" repeatCount=\"indefinite\"/>\n{frame}</g>",
            display(0),
            SECONDS_A_FRAME * frames.len()
        );
    }
    svg + "</svg>\n"
}

#[test]
fn the_readme_shows_the_real_demo() {
    let rig = Rig::ordinary();
    let mut console = Console::open(&rig);
    console.driver.app.sitting.look.has_true_colour = true;
    let frames = [
        ("", "Each row has a next step, with its evidence below."),
        ("a", "a approves one."),
        ("A", "A approves all that is safe in a batch."),
        (
            "2Aj",
            "2 shows review threads, with the commit that dealt with each.",
        ),
        ("4jj", "4 shows pull requests, by whose move it is."),
        (
            "w",
            "w previews the exact writes. Nothing has been written yet.",
        ),
        (
            "y",
            "y applies them, and reads each one back. U would undo the run.",
        ),
    ]
    .map(|(keys, caption)| {
        let mut terminal = Terminal::new(TestBackend::new(COLUMNS, ROWS)).unwrap();
        console.keys(keys);
        terminal
            .draw(|frame| console.driver.app.draw(frame))
            .unwrap();
        let y = MARGIN + usize::from(ROWS + 2) * CELL_HEIGHT - 6;
        let caption = format!(
            "<text x=\"50%\" y=\"{y}\" text-anchor=\"middle\" fill=\"#e3b341\">{caption}</text>"
        );
        as_svg(terminal.backend().buffer()) + &caption
    });
    crate::testing::assert_generated("assets/screens/sitting.svg", "", &as_recording(&frames));
}

#[test]
fn the_demos_tips_lead_from_a_run_to_a_second_week_and_can_be_hidden() {
    let rig = Rig::ordinary();
    let mut console = Console::open(&rig);
    let weeks = std::rc::Rc::new(std::cell::Cell::new(0));
    let counter = weeks.clone();
    console.driver.app.tour = Some(crate::tui::Tour::new(move || counter.update(|it| it + 1)));
    console.shows("Learned from 55 closed issues");
    for (tip, key) in [
        ("Press a to approve", "a"),
        ("A approves all", "A"),
        ("w previews", "w"),
        ("y applies them", "y"),
        ("U undoes the whole run", "U"),
        ("y goes ahead", "y"),
        ("Esc returns", "<Esc>"),
        ("press 4 for Pulls", "4<Enter>"),
        ("c comments on a line", "<Esc>"),
        ("W shows its grounds", "1W"),
        ("Press 2 for an agent's proposal", "2a"),
        ("let a week go by", "1r"),
        ("listed as unseen", ";"),
        ("That is all", "!"),
    ] {
        console.shows(tip).keys(key);
    }
    assert!(!console.screen().contains("Tip") && weeks.get() == 1);
    assert!(rig.ticket(166).is_open() && rig.writes() > 0);
}
