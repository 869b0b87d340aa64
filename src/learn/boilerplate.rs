//! The lines that issues share because a template put them there.

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::words::{Key, Text, TextLine, Voice, key};
use crate::domain::snapshot::IssueTemplate;
use crate::domain::ticket::Ticket;

#[derive(Default, Serialize, Deserialize)]
pub struct Boilerplate(FxHashSet<Key>);

impl Boilerplate {
    /// Finds boilerplate in the templates, and also in lines that recur among issues, since
    /// templates change over the years.
    pub fn find(issues: &[&Ticket], templates: &[IssueTemplate]) -> Self {
        let found = issues
            .par_iter()
            .map(|issue| Self::shapes(&Text::of(issue)));
        Self::among(found.collect(), templates)
    }

    /// Returns the key of a text's title, and the shape of each line of its prose.
    pub(super) fn shapes(text: &Text) -> (Key, FxHashSet<Key>) {
        let prose = text.lines().filter(|line| line.voice == Voice::Prose);
        (key(&text.title), prose.map(|line| line.shape()).collect())
    }

    pub(super) fn among(found: Vec<(Key, FxHashSet<Key>)>, templates: &[IssueTemplate]) -> Self {
        let often = (found.len() / 50).clamp(4, 10);
        let mut counts = FxHashMap::<Key, usize>::default();
        // Each title counts once, so that a report that is sent again and again does not become a
        // template.
        for shapes in found.into_iter().collect::<FxHashMap<_, _>>().into_values() {
            for shape in shapes {
                *counts.entry(shape).or_default() += 1;
            }
        }
        let recurring = counts
            .into_iter()
            .filter(|(_, count)| *count >= often)
            .map(|(shape, _)| shape);
        Self(
            recurring
                .chain(
                    templates
                        .iter()
                        .flat_map(|template| Self::shapes(&Text::new("", &template.body)).1),
                )
                .collect(),
        )
    }

    /// Whether the reporter wrote or pasted the line. An error message counts as theirs, however
    /// many others have met it.
    pub fn is_own(&self, line: &TextLine) -> bool {
        match line.voice {
            Voice::Code => true,
            Voice::Hidden => false,
            Voice::Prose => !self.0.contains(&line.shape()) || line.is_trace(),
        }
    }
}
