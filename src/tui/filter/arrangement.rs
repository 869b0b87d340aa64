//! The order of rows, and the groups that they are shown in.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::slice::ParallelSliceMut;

use crate::domain::ticket::{ThreadState, Ticket};
use crate::tui::board::{Board, Need, RowId, SubjectRow};
use crate::tui::panes::{self, UsualOrder};

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum SortKey {
    #[default]
    Urgency,
    /// The most recently active row comes first.
    Updated,
    /// The row that has been idle longest comes first.
    Age,
    Number,
    Conf,
    Votes,
    Comments,
    /// The smallest pull request comes first.
    Size,
    /// The pull request that has waited longest for its next move comes first.
    Waiting,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum GroupKey {
    None,
    Rec,
    Kind,
    Conf,
    Label,
    Author,
    Milestone,
    Repo,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Arrangement {
    pub sort: SortKey,
    pub is_reversed: bool,
    /// The grouping that was asked for. With `None`, each pane groups in its usual way.
    pub group: Option<GroupKey>,
}

fn goes_by_pull(row: &SubjectRow) -> bool {
    panes::spec(row.pane).order == UsualOrder::ByPull
}

fn label_of_group(row: &SubjectRow) -> Option<String> {
    match row.need {
        Need::Label => Some(row.guessed_labels()?.join(", ")),
        Need::Proposed => row.proposer().map(str::to_owned),
        Need::Rivals => Some(format!(
            "#{}",
            row.pull_status()?.background.rivalry.as_ref()?.issue
        )),
        _ => None,
    }
}

/// The groups of one pull request's threads, in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ThreadGroup<'a> {
    Proposed(&'a str),
    Usual,
    Bot(&'a str),
    /// The lines changed, and no one has said that this meets the request.
    Changed,
    SettledInWords,
}

impl<'a> ThreadGroup<'a> {
    fn of(row: &'a SubjectRow) -> Self {
        match row.thread_state() {
            _ if let Some(agent) = row.proposer() => Self::Proposed(agent),
            Some(state) if state.is_settled_in_words() => Self::SettledInWords,
            Some(ThreadState::Changed) if row.entries.iter().all(|it| !it.item.batch) => {
                Self::Changed
            }
            _ if let Some(bot) = row.author().filter(|it| it.is_bot()) => Self::Bot(bot.name()),
            _ => Self::Usual,
        }
    }
}

fn pull_heading(row: &SubjectRow) -> Option<String> {
    let pull = row.ticket.as_deref()?;
    let is_checked_out = row.snapshot.current_pull == Some(pull.number);
    let remark = if is_checked_out { " (checked out)" } else { "" };
    match ThreadGroup::of(row) {
        ThreadGroup::Usual => {}
        ThreadGroup::Proposed(agent) => {
            return Some(format!("#{}: proposed by {agent}", pull.number));
        }
        ThreadGroup::Bot(bot) => {
            let record = match row.snapshot.bot_records.get(bot) {
                Some(tally) => format!(", acted on in {} of {} threads here", tally.hits, tally.of),
                None => String::new(),
            };
            return Some(format!("#{}: {bot}{record}", pull.number));
        }
        ThreadGroup::Changed => return Some(format!("#{}: changed, yours to judge", pull.number)),
        ThreadGroup::SettledInWords => {
            return Some(format!("#{}: accepted or done, in words only", pull.number));
        }
    }
    Some(format!(
        "#{} {}, by {}{remark}",
        pull.number,
        pull.title,
        pull.author.name()
    ))
}

impl Arrangement {
    /// Sorts all rows. It goes by the recommendation rather than the decision, so that deciding
    /// moves no row.
    pub fn order(self, board: &Board) -> Vec<RowId> {
        let mut ids: Vec<RowId> = board.row_ids().collect();
        ids.sort_by_cached_key(|&id| {
            let rank = self.rank(&board[id], board.repos.len() > 1);
            if self.is_reversed {
                (-rank, Some(Reverse(id)))
            } else {
                (rank, None)
            }
        });
        if self.group.is_some() {
            ids.sort_by_cached_key(|&id| self.heading(&board[id]));
        } else {
            ids.par_sort_by_cached_key(|&id| {
                let (row, need) = (&board[id], self.need(&board[id]));
                // The updates of one package stand together, whichever repository they are in.
                let bump = row
                    .pull_facts()
                    .and_then(|it| it.dependency.as_ref())
                    .filter(|_| need.is_some());
                let package = bump.map(|it| (it.name.clone(), it.target()));
                (
                    need,
                    label_of_group(row),
                    package,
                    need.map(|_| row.held_place),
                )
            });
            self.group_threads(&mut ids, board);
        }
        ids
    }

    /// Puts each pull request's threads in the order of their groups.
    fn group_threads(self, ids: &mut [RowId], board: &Board) {
        let mut first_seen = HashMap::new();
        let (places, mut threads): (Vec<usize>, Vec<RowId>) = (0..)
            .zip(ids.iter().copied())
            .filter(|(_, id)| self.heads_by_pull(&board[*id]))
            .unzip();
        threads.sort_by_cached_key(|&id| {
            let (row, next) = (&board[id], first_seen.len());
            let pull = (&row.snapshot.repo, row.pull_number());
            (
                *first_seen.entry(pull).or_insert(next),
                ThreadGroup::of(row),
            )
        });
        for (place, id) in places.into_iter().zip(threads) {
            ids[place] = id;
        }
    }

    /// Whether the row stands under the heading of its pull request.
    pub fn heads_by_pull(self, row: &SubjectRow) -> bool {
        self.group.is_none() && goes_by_pull(row) && self.sort == SortKey::Urgency
    }

    /// Returns the row's rank. The lowest comes first, and rows of one rank keep the scan's order.
    fn rank(self, row: &SubjectRow, has_many_repos: bool) -> i64 {
        let most_first = |value: fn(&Ticket) -> u64| {
            row.ticket
                .as_deref()
                .map_or(0, |ticket| -(value(ticket) as i64))
        };
        let first = &row.entries[0].item;
        match self.sort {
            SortKey::Urgency if goes_by_pull(row) => 0,
            SortKey::Urgency if row.is_outdated => i64::MIN / 2,
            SortKey::Urgency if !has_many_repos => 0,
            SortKey::Urgency => {
                let urgencies = row.entries.iter().map(|entry| entry.item.urgency as i64);
                -urgencies.max().unwrap_or(0)
            }
            SortKey::Updated => row.active_at.map_or(0, |at| -at.as_second()),
            SortKey::Age => row.active_at.map_or(i64::MAX / 2, |at| at.as_second()),
            SortKey::Number => most_first(|ticket| ticket.number),
            SortKey::Conf if first.action.is_keep() => 1,
            SortKey::Conf => -(first.confidence as i64),
            SortKey::Size => {
                let pull = row.ticket.as_ref().and_then(|it| it.pull.as_deref());
                pull.map_or(0, |it| it.size.lines() as i64)
            }
            SortKey::Waiting => row
                .pull_status()
                .map_or(i64::MAX / 2, |it| it.turn_since.as_second()),
            SortKey::Votes => most_first(|ticket| ticket.votes),
            SortKey::Comments => most_first(|ticket| ticket.comments.len() as u64),
        }
    }

    /// Returns the row's group, if its pane is being grouped by what rows need.
    pub fn need(self, row: &SubjectRow) -> Option<Need> {
        let is_usual = self.group.is_none() && self.sort == SortKey::Urgency && !self.is_reversed;
        (is_usual && panes::spec(row.pane).order == UsualOrder::ByNeed).then_some(row.need)
    }

    pub fn heading(self, row: &SubjectRow) -> Option<String> {
        let item = &row.entries[0].item;
        let ticket = row.ticket.as_deref();
        let or = |name: Option<&String>, otherwise: &str| {
            name.map_or(otherwise, String::as_str).to_owned()
        };
        Some(match self.group {
            None if self.heads_by_pull(row) => pull_heading(row)?,
            None => match label_of_group(row) {
                Some(label) => format!("{} {label}", self.need(row)?),
                None => self.need(row)?.to_string(),
            },
            Some(GroupKey::None) => return None,
            Some(GroupKey::Rec) => item.summary(),
            Some(GroupKey::Kind) => item.kind.to_string(),
            Some(GroupKey::Conf) if item.action.is_keep() => "nothing pre-filled".to_owned(),
            Some(GroupKey::Conf) => item.confidence.to_string(),
            Some(GroupKey::Label) => {
                or(ticket.and_then(|ticket| ticket.labels.first()), "no label")
            }
            Some(GroupKey::Milestone) => or(
                ticket.and_then(|ticket| ticket.milestone.as_ref()),
                "no milestone",
            ),
            Some(GroupKey::Author) => or(
                row.author().and_then(|it| it.owned_login()).as_ref(),
                "no author",
            ),
            Some(GroupKey::Repo) => item.subject.repo.to_string(),
        })
    }
}
