//! The README's pictures are the demo's screens, cell for cell.

use std::fmt::Write;

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

use super::*;

const BACKGROUND: &str = "#161b22";
const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 19;
const MARGIN: usize = 10;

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
    let width = columns * CELL_WIDTH + 2 * MARGIN;
    let height = usize::from(buffer.area.height) * CELL_HEIGHT + 2 * MARGIN;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"15\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{BACKGROUND}\"/>\n"
    );
    for (row, cells) in buffer.content.chunks(columns).enumerate() {
        let y = MARGIN + row * CELL_HEIGHT;
        let mut x = MARGIN;
        for run in cells.chunk_by(|a, b| a.style() == b.style()) {
            let (ink, paper) = colours(&run[0]);
            if let Some(paper) = paper {
                let width = run.len() * CELL_WIDTH;
                _ = write!(
                    svg,
                    "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{CELL_HEIGHT}\" fill=\"{paper}\"/>"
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
    svg + "</svg>\n"
}

#[test]
fn the_readme_shows_the_real_demo() {
    let rig = Rig::ordinary();
    let mut console = Console::open(&rig);
    console.driver.app.sitting.look.has_true_colour = true;
    for (name, keys, rows) in [
        ("issues", "Ag", 32),
        ("pulls", "4jj", 28),
        ("threads", "2Ajj", 34),
    ] {
        let mut terminal = Terminal::new(TestBackend::new(120, rows)).unwrap();
        console.keys(keys);
        terminal
            .draw(|frame| console.driver.app.draw(frame))
            .unwrap();
        let svg = as_svg(terminal.backend().buffer());
        crate::testing::assert_generated(&format!("assets/screens/{name}.svg"), "", &svg);
    }
}

#[test]
fn the_demos_tips_lead_to_a_run_and_its_undo_and_can_be_hidden() {
    let rig = Rig::ordinary();
    let mut console = Console::open(&rig);
    console.driver.app.tour = Some(Default::default());
    console.shows("Learned from 55 closed issues");
    for (tip, key) in [
        ("Press a to approve", "a"),
        ("A approves all", "A"),
        ("w previews", "w"),
        ("y applies them", "y"),
        ("U undoes the whole run", "U"),
        ("y goes ahead", "y"),
        ("Esc returns", "<Esc>"),
        ("press 4 for Pulls", "!"),
    ] {
        console.shows(tip).keys(key);
    }
    assert!(!console.screen().contains("Tip"));
    assert!(rig.ticket(166).is_open() && rig.writes() > 0);
}
