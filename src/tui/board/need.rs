//! What an issue's row needs of the operator, which is the group that it stands in.

use super::SubjectRow;
use crate::model::{Helping, Item, Kind, Turn, Urgency};

/// In the order in which they are shown.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumCount,
)]
pub enum Need {
    #[strum(to_string = "Not read")]
    Notice,
    #[strum(to_string = "New for you")]
    News,
    #[strum(to_string = "Your turn")]
    Turn,
    #[strum(to_string = "Safe to approve")]
    Batch,
    Leads,
    #[strum(to_string = "From the old backlog")]
    Helping,
    #[strum(to_string = "Waiting on others")]
    Waiting,
    #[strum(to_string = "Old backlog")]
    HeldBack,
    #[default]
    #[strum(to_string = "Nothing to do")]
    Nothing,
    Closed,
}

impl Need {
    /// By what is recommended rather than by what is decided, so that deciding moves no row.
    pub(super) fn of(row: &SubjectRow) -> Self {
        let items = || row.entries.iter().map(|entry| &*entry.item);
        let live = || items().filter(|item| item.urgency > Urgency::None);
        let is_in_helping = |item: &Item| {
            item.in_line
                .is_some_and(|it| it.helping == Helping::Backlog)
        };
        let turn = items()
            .find_map(Item::issue_status)
            .map(|it| it.state.turn());
        if items().any(|item| item.kind == Kind::Unread) {
            Self::Notice
        } else if live().any(|item| {
            item.kind == Kind::AfterClose || (row.is_new && !item.batch && item.lead.is_none())
        }) {
            Self::News
        } else if live().any(|item| !item.batch && item.in_line.is_none()) {
            Self::Turn
        } else if live().any(|item| item.lead.is_some()) {
            Self::Leads
        } else if live().any(is_in_helping) {
            Self::Helping
        } else if live().next().is_some() {
            Self::Batch
        } else if items().any(|item| item.kind == Kind::Closed) {
            Self::Closed
        } else if items().any(|item| item.details.held_back && is_in_helping(item)) {
            Self::HeldBack
        } else if matches!(turn, Some(Turn::Reporter | Turn::Pull)) {
            Self::Waiting
        } else {
            Self::Nothing
        }
    }
}
