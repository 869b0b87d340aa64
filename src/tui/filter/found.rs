//! The issues and pull requests in whose texts the index has found a word.

use std::sync::Arc;

use crate::tui::board::SubjectRow;

/// Each repository's name, with the numbers found there in rising order.
#[derive(Clone, Debug, Default)]
pub struct FoundTickets(Arc<[(String, Vec<u64>)]>);

impl FoundTickets {
    pub fn new(mut by_repository: Vec<(String, Vec<u64>)>) -> Self {
        for (_, numbers) in &mut by_repository {
            numbers.sort_unstable();
        }
        Self(by_repository.into())
    }

    /// Whether the row's ticket was found. A thread's row does not match by the words of its pull
    /// request.
    pub(super) fn include(&self, row: &SubjectRow) -> bool {
        let Some(number) = row.own_number else {
            return false;
        };
        self.0.iter().any(|(repo, numbers)| {
            numbers.binary_search(&number).is_ok() && repo.eq_ignore_ascii_case(&row.snapshot.repo)
        })
    }
}
