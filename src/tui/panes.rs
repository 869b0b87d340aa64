//! The one table of panes. Tabs, keys, footers and lists all come from it.

use std::ops::{Index, IndexMut};

use strum::IntoEnumIterator;

use super::commands::KeyCommand;
use crate::domain::item::{Pane, Scope};
use crate::domain::settings::{Column, PaneColumns};

pub struct PaneSpec {
    /// The title on the pane's tab.
    pub title: &'static str,
    /// The name of the command that shows the pane, as used in the settings and the palette.
    pub name: &'static str,
    /// The default key of that command. The tab shows it too.
    pub key: &'static str,
    /// The scope that is loaded first when the console opens on this pane.
    pub first_scope: Scope,
    /// Whether the pane has nothing to show without a GitHub remote.
    pub needs_github: bool,
    pub order: UsualOrder,
    /// The least width of its Item column.
    pub item_width: usize,
    /// The columns between the title and the recommendation, unless the settings name others.
    pub columns: &'static [Column],
    /// What the `enter` command does in it.
    pub enter: KeyCommand,
    /// The commands in the pane's footer. With `None`, the footer has those that the command table
    /// gives a hint.
    pub footer: Option<&'static [KeyCommand]>,
    /// The text shown when no row needs attention. In it, `{name}` stands for a command's key.
    pub when_empty: &'static str,
}

/// How a pane's rows are arranged unless the filter says otherwise.
#[derive(Clone, Copy, PartialEq)]
pub enum UsualOrder {
    MostPressingFirst,
    /// Rows are grouped under headings that say what they need.
    ByNeed,
    /// Rows keep the order of the scan, under the heading of their pull request.
    ByPull,
}

const ALL_CLEAR: &str =
    "Nothing here needs attention. {next_pane} goes to the next pane, and {refresh} syncs again.";

pub fn spec(pane: Pane) -> &'static PaneSpec {
    match pane {
        Pane::Issues => &PaneSpec {
            title: "Issues",
            name: "issues",
            key: "1",
            first_scope: Scope::Issues,
            needs_github: true,
            order: UsualOrder::ByNeed,
            item_width: 5,
            columns: &[
                Column::Labels,
                Column::Author,
                Column::Comments,
                Column::Age,
            ],
            enter: KeyCommand::Focus,
            footer: None,
            when_empty: ALL_CLEAR,
        },
        Pane::Threads => &PaneSpec {
            title: "Threads",
            name: "threads",
            key: "2",
            first_scope: Scope::Threads,
            needs_github: true,
            order: UsualOrder::ByPull,
            item_width: 5,
            columns: &[
                Column::Place,
                Column::Speaker,
                Column::Age,
                Column::Confidence,
            ],
            enter: KeyCommand::Focus,
            footer: Some(&[
                KeyCommand::Approve,
                KeyCommand::ApproveAll,
                KeyCommand::Skip,
                KeyCommand::Override,
                KeyCommand::Edit,
                KeyCommand::ResolveQuietly,
                KeyCommand::Zoom,
                KeyCommand::Preview,
                KeyCommand::Help,
                KeyCommand::Quit,
            ]),
            when_empty: ALL_CLEAR,
        },
        Pane::Tidy => &PaneSpec {
            title: "Tidy",
            name: "tidy",
            key: "3",
            first_scope: Scope::Issues,
            needs_github: false,
            order: UsualOrder::MostPressingFirst,
            item_width: 8,
            columns: &[Column::Age, Column::Confidence],
            enter: KeyCommand::Focus,
            footer: None,
            when_empty: ALL_CLEAR,
        },
        Pane::Pulls => &PaneSpec {
            title: "Pulls",
            name: "pulls",
            key: "4",
            first_scope: Scope::Pulls,
            needs_github: true,
            order: UsualOrder::ByNeed,
            item_width: 5,
            columns: &[
                Column::Author,
                Column::Checks,
                Column::Approvals,
                Column::Size,
                Column::Conflicts,
                Column::Waiting,
            ],
            enter: KeyCommand::Review,
            footer: Some(&[
                KeyCommand::Approve,
                KeyCommand::Skip,
                KeyCommand::Override,
                KeyCommand::Review,
                KeyCommand::CheckOut,
                KeyCommand::Preview,
                KeyCommand::Help,
                KeyCommand::Quit,
            ]),
            when_empty: ALL_CLEAR,
        },
    }
}

pub fn columns(pane: Pane, set: &PaneColumns) -> &[Column] {
    let own = match pane {
        Pane::Issues => &set.issues,
        Pane::Threads => &set.threads,
        Pane::Tidy => &set.tidy,
        Pane::Pulls => &set.pulls,
    };
    own.as_deref().unwrap_or(spec(pane).columns)
}

/// The pane that the console opens on: the first that can have rows.
pub fn first(has_github: bool) -> Pane {
    Pane::iter()
        .find(|&pane| has_github || !spec(pane).needs_github)
        .expect("one pane needs no remote")
}

/// Returns the pane that is `by` tabs to the right, wrapping round at the ends.
pub fn turned(pane: Pane, by: isize) -> Pane {
    let all: Vec<Pane> = Pane::iter().collect();
    all[(pane as isize + by).rem_euclid(all.len() as isize) as usize]
}

/// One value for each pane.
pub struct PerPane<T>(Vec<T>);

impl<T> PerPane<T> {
    pub fn new(value: impl FnMut(Pane) -> T) -> Self {
        Self(Pane::iter().map(value).collect())
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut()
    }
}

impl<T: Default> Default for PerPane<T> {
    fn default() -> Self {
        Self::new(|_| T::default())
    }
}

impl<T> Index<Pane> for PerPane<T> {
    type Output = T;

    fn index(&self, pane: Pane) -> &T {
        &self.0[pane as usize]
    }
}

impl<T> IndexMut<Pane> for PerPane<T> {
    fn index_mut(&mut self, pane: Pane) -> &mut T {
        &mut self.0[pane as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tabs_are_numbered_in_order_and_turn_round() {
        for (pane, number) in Pane::iter().zip(1..) {
            assert_eq!(spec(pane).key, format!("{number}"));
            assert_eq!(turned(turned(pane, -1), 1), pane);
        }
        assert_eq!(Some(turned(first(true), -1)), Pane::iter().next_back());
        assert_eq!(first(false), Pane::Tidy);
    }
}
