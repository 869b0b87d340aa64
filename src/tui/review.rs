//! A review being read: the diff as one list of lines, with the findings among them.

use std::collections::HashMap;

use super::dialogs::Held;
use super::state::Viewport;
use crate::model::{Action, Change, Order, PullReview, Side, Snapshot, Ticket};

pub enum Line {
    Summary,
    /// By position, as the next two are.
    File(usize),
    Finding(usize),
    Diff {
        file: usize,
        change: Change,
        place: (u32, Side),
        text: String,
    },
}

pub struct Reviewing {
    pub review: PullReview,
    /// The pull request as it was read for this review.
    pub order: Order,
    pub held: Held,
    pub lines: Vec<Line>,
    pub cursor: usize,
    pub viewport: Viewport,
}

impl Reviewing {
    pub fn new(review: PullReview, ticket: &Ticket, snapshot: Snapshot) -> Self {
        let order = crate::scan::reviews::with_action(ticket, Action::Keep, &snapshot).order();
        let held = Held {
            id: order.id.clone(),
            basis: order.basis.clone(),
            target: order.subject.target.clone(),
            offered: None,
            snapshot: snapshot.into(),
        };
        let mut reviewing = Self {
            review,
            order,
            held,
            lines: Vec::new(),
            cursor: 0,
            viewport: Viewport::default(),
        };
        reviewing.lay_out();
        reviewing
    }

    /// A finding stands below its line. Those outside the diff come first.
    pub fn lay_out(&mut self) {
        let mut by_place = HashMap::<_, Vec<usize>>::new();
        self.review
            .findings
            .iter()
            .enumerate()
            .for_each(|(at, it)| {
                by_place
                    .entry((&it.path, (it.line, it.side)))
                    .or_default()
                    .push(at)
            });
        let mut lines = Vec::new();
        for (at, file) in self.review.files.iter().enumerate() {
            lines.push(Line::File(at));
            for line in file.lines() {
                lines.push(Line::Diff {
                    file: at,
                    change: line.change,
                    place: line.place(),
                    text: line.text.to_owned(),
                });
                let findings = (line.change != Change::Header)
                    .then(|| by_place.remove(&(&file.path, line.place())))
                    .flatten();
                lines.extend(findings.into_iter().flatten().map(Line::Finding));
            }
        }
        let mut elsewhere: Vec<usize> = by_place.into_values().flatten().collect();
        elsewhere.sort();
        self.lines = [Line::Summary]
            .into_iter()
            .chain(elsewhere.into_iter().map(Line::Finding))
            .chain(lines)
            .collect();
    }
}
