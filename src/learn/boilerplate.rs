//! The lines that issues share because a template put them there.

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::words::{Key, Text, TextLine, Voice, key};
use crate::model::{IssueTemplate, Ticket};

#[derive(Default, Serialize, Deserialize)]
pub struct Boilerplate(FxHashSet<Key>);

impl Boilerplate {
    /// From the templates themselves, and from what recurs, since templates change over the years.
    pub fn find(issues: &[&Ticket], templates: &[IssueTemplate]) -> Self {
        let shapes = |text: &Text| -> FxHashSet<Key> {
            text.lines()
                .filter(|line| line.voice == Voice::Prose)
                .map(|line| line.shape())
                .collect()
        };
        let found: Vec<_> = issues
            .par_iter()
            .map(|issue| (key(&issue.title), shapes(&Text::of(issue))))
            .collect();
        let mut counts = FxHashMap::<Key, usize>::default();
        // A report that is sent again and again under one title does not become a template.
        for shapes in found.into_iter().collect::<FxHashMap<_, _>>().into_values() {
            for shape in shapes {
                *counts.entry(shape).or_default() += 1;
            }
        }
        let often = (issues.len() / 50).clamp(4, 10);
        let recurring = counts
            .into_iter()
            .filter(|(_, count)| *count >= often)
            .map(|(shape, _)| shape);
        Self(
            recurring
                .chain(
                    templates
                        .iter()
                        .flat_map(|template| shapes(&Text::new("", &template.body))),
                )
                .collect(),
        )
    }

    /// Whether the reporter wrote or pasted it. An error stays theirs, however many others have met it.
    pub fn is_own(&self, line: &TextLine) -> bool {
        match line.voice {
            Voice::Code => true,
            Voice::Hidden => false,
            Voice::Prose => !self.0.contains(&line.shape()) || line.is_trace(),
        }
    }
}
