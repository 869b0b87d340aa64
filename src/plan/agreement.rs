//! How often the operator went with the steps of the rules, the reader and each agent.

use std::collections::BTreeMap;

use serde::Serialize;

use super::History;
use crate::domain::item::{Choice, Proposer, SavedDecision};
use crate::domain::run::Run;

#[derive(Default, Serialize)]
pub struct Agreement {
    /// How many steps were applied as they were pre-filled.
    pub approved: usize,
    /// How many steps were applied with another text or another action.
    pub edited: usize,
    /// Only an item's latest decision is kept, so a skip counts until that item is decided again.
    pub skipped: usize,
    pub undone: usize,
}

pub fn by_proposer<'a>(
    runs: &[Run],
    decisions: impl Iterator<Item = &'a SavedDecision>,
) -> BTreeMap<Proposer, Agreement> {
    let history = History::new(runs);
    let mut all = BTreeMap::<Proposer, Agreement>::new();
    for run in runs
        .iter()
        .filter(|it| it.undoes.is_none() && it.unattended.is_none())
    {
        for (position, task) in run.tasks.iter().enumerate() {
            let Some(offered) = &task.order.offered else {
                continue;
            };
            let action = &task.order.action;
            let tally = all.entry(offered.source.clone()).or_default();
            if offered.is_within(action)
                && (offered.text.is_none() || offered.text == action.text_digest())
            {
                tally.approved += 1;
            } else {
                tally.edited += 1;
            }
            tally.undone += usize::from(history.undone_by(run, position).is_some());
        }
    }
    for offered in decisions
        .filter(|it| it.choice == Choice::Skip)
        .flat_map(|it| &it.offered)
    {
        all.entry(offered.source.clone()).or_default().skipped += 1;
    }
    all
}
