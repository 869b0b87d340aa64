//! The parts that screens are drawn with. None knows of a screen or of the console's state.

pub mod conversation;
pub mod dialog;
pub mod diff;
pub mod input;
pub mod markdown;
mod page;
mod sheet;
pub mod syntax;
mod viewport;

use ratatui::layout::{Margin, Rect};

pub use page::TextPage;
pub use sheet::Sheet;
pub use viewport::Viewport;

/// Returns the area without its outermost column on each side.
pub fn inset(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}
