//! Scrolling.

use std::cell::Cell;
use std::ops::Range;

use crate::tui::commands::Motion;

/// The position and sizes of a scrolled view when it was last drawn. The fields are cells because
/// only drawing knows the sizes.
#[derive(Clone, Default)]
pub struct Viewport {
    pub top: Cell<usize>,
    pub height: Cell<usize>,
    length: Cell<usize>,
}

impl Viewport {
    pub fn scroll(&self, motion: Motion) {
        if motion == Motion::Last {
            // A long page is laid out only as far as it has been seen, so its end is not known yet.
            return self.top.set(usize::MAX / 2);
        }
        let stops = self.length.get().saturating_sub(self.height.get()) + 1;
        self.top.set(self.moved(self.top.get(), stops, motion));
    }

    pub fn rewind(&self) {
        self.top.set(0);
    }

    /// Returns the cursor's position among `length` entries after the motion.
    pub fn moved(&self, cursor: usize, length: usize, motion: Motion) -> usize {
        motion.from(cursor, length, self.height.get())
    }

    pub fn has_more_below(&self) -> bool {
        self.length.get() > self.top.get() + self.height.get()
    }

    /// Records the sizes, scrolls as little as will bring `keep` into view, and returns the first
    /// visible line.
    pub fn fit(&self, length: usize, height: usize, keep: Option<Range<usize>>) -> usize {
        let mut top = self.top.get();
        if let Some(keep) = keep {
            top = top.max(keep.end.saturating_sub(height)).min(keep.start);
        }
        self.top.set(top.min(length.saturating_sub(height)));
        self.height.set(height);
        self.length.set(length);
        self.top.get()
    }
}
