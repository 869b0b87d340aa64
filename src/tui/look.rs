//! Colours and characters. Screens always draw with the same five colours and with box lines. The
//! finished frame is then adapted to the user's theme and terminal.

use anyhow::Result;
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::config::Environment;
use crate::domain::settings::{ConsoleSettings, Role, Theme};
use crate::domain::usage;

const ROLES: [(Role, Color); 5] = [
    (Role::Accent, Color::Cyan),
    (Role::Good, Color::Green),
    (Role::Bad, Color::Red),
    (Role::Warning, Color::Yellow),
    (Role::Override, Color::Magenta),
];

#[derive(Clone, Copy)]
pub struct Look {
    pub ascii: bool,
    /// The colour of each role, in the order of [`ROLES`]. It is `None` if `NO_COLOR` is set.
    pub colours: Option<[Color; 5]>,
    /// Whether the terminal shows 24-bit colour, which labels need for their own colours.
    pub has_true_colour: bool,
}

impl Look {
    pub fn new(settings: &ConsoleSettings, environment: &Environment) -> Result<Self> {
        let background = environment
            .get("COLORFGBG")
            .and_then(|pair| pair.rsplit(';').next());
        let is_light = settings.theme == Theme::Light
            || (settings.theme == Theme::Auto && matches!(background, Some("7" | "15")));
        let mut colours = ROLES.map(|(role, usual)| match role {
            // Cyan and yellow are too pale on white.
            Role::Accent if is_light => Color::Blue,
            Role::Warning if is_light => Color::Red,
            _ => usual,
        });
        for (role, name) in &settings.colors {
            colours[*role as usize] = name.parse().map_err(|_| {
                usage!("console.colors: {name} is no colour; write it like blue, 208 or #ff8700")
            })?;
        }
        Ok(Self {
            ascii: settings.ascii.unwrap_or(!environment.is_utf8()),
            has_true_colour: matches!(environment.get("COLORTERM"), Some("truecolor" | "24bit")),
            colours: environment.get("NO_COLOR").is_none().then_some(colours),
        })
    }

    /// Returns a label's style. As on GitHub, its colour is the background, so that it is legible
    /// on both light and dark terminals. Without 24-bit colour it is only dimmed.
    pub fn label(self, hex: &str) -> Style {
        let rgb = u32::from_str_radix(hex, 16)
            .ok()
            .filter(|_| self.has_true_colour && self.colours.is_some());
        let Some([_, red, green, blue]) = rgb.map(u32::to_be_bytes) else {
            return Style::new().dim();
        };
        let brightness = 299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue);
        let ink = if brightness > 140_000 { 0 } else { 255 };
        Style::new()
            .bg(Color::Rgb(red, green, blue))
            .fg(Color::Rgb(ink, ink, ink))
    }

    pub fn adapt(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            match self.colours {
                Some(colours) => {
                    if let Some(role) = ROLES.iter().position(|(_, usual)| *usual == cell.fg) {
                        cell.fg = colours[role];
                    }
                }
                None => {
                    cell.fg = Color::Reset;
                    cell.bg = Color::Reset;
                    cell.modifier &= Modifier::BOLD | Modifier::REVERSED;
                }
            }
            let plain = match cell.symbol() {
                _ if !self.ascii => continue,
                "─" | "—" => "-",
                "│" => "|",
                "┌" | "┐" | "└" | "┘" => "+",
                "•" => "*",
                "✓" => "x",
                "█" => "#",
                "░" => ".",
                _ => continue,
            };
            cell.set_symbol(plain);
        }
    }
}
