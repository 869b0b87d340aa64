//! The order of rows, and the groups that they are shown in.

use std::cmp::Reverse;

use super::queue::{Place, Queue, Row};
use crate::model::{Pane, Ticket};

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Sort {
    #[default]
    Urgency,
    /// Most lately active first.
    Updated,
    /// Longest idle first.
    Age,
    Number,
    Conf,
    Votes,
    Comments,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Group {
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
    pub sort: Sort,
    pub is_reversed: bool,
    /// Unset: threads go under their pull request.
    pub group: Option<Group>,
}

impl Arrangement {
    /// By the recommendation rather than the decision, so that deciding moves no row.
    pub fn order(self, queue: &Queue) -> Vec<Place> {
        let rank = |row: &Row| -> i64 {
            let of_ticket = |value: fn(&Ticket) -> u64| {
                row.ticket
                    .as_deref()
                    .map_or(0, |ticket| -(value(ticket) as i64))
            };
            match self.sort {
                Sort::Urgency if row.pane == Pane::Threads => 0,
                Sort::Urgency if row.is_outdated => i64::MIN / 2,
                Sort::Urgency if queue.shelves.len() == 1 => 0,
                Sort::Urgency => -row
                    .entries
                    .iter()
                    .map(|entry| entry.item.urgency as i64)
                    .max()
                    .unwrap_or(0),
                Sort::Updated => row.active_at.map_or(0, |at| -at.as_second()),
                Sort::Age => row.active_at.map_or(i64::MAX / 2, |at| at.as_second()),
                Sort::Number => of_ticket(|ticket| ticket.number),
                Sort::Conf => Some(&row.entries[0].item)
                    .filter(|item| !item.action.is_keep())
                    .map_or(1, |item| -(item.confidence as i64)),
                Sort::Votes => of_ticket(|ticket| ticket.votes),
                Sort::Comments => of_ticket(|ticket| ticket.comments.len() as u64),
            }
        };
        let mut places: Vec<Place> = queue.places().collect();
        places.sort_by_cached_key(|&place| {
            if self.is_reversed {
                (-rank(&queue[place]), Some(Reverse(place)))
            } else {
                (rank(&queue[place]), None)
            }
        });
        if self.group.is_some() {
            places.sort_by_cached_key(|&place| self.heading(&queue[place]));
        }
        places
    }

    pub fn heading(self, row: &Row) -> Option<String> {
        let (item, ticket) = (&row.entries[0].item, row.ticket.as_deref());
        let or = |name: Option<&String>, otherwise: &str| {
            name.map_or(otherwise, String::as_str).to_owned()
        };
        Some(match self.group {
            None if row.pane == Pane::Threads && self.sort == Sort::Urgency => {
                let (pull, is_current) = (
                    ticket?,
                    row.snapshot.current_pull == ticket.map(|pull| pull.number),
                );
                format!(
                    "#{} {}, by {}{}",
                    pull.number,
                    pull.title,
                    pull.author.name(),
                    if is_current { " (checked out)" } else { "" }
                )
            }
            None | Some(Group::None) => return None,
            Some(Group::Rec) => item.summary(),
            Some(Group::Kind) => item.kind.to_string(),
            Some(Group::Conf) if item.action.is_keep() => "nothing pre-filled".to_owned(),
            Some(Group::Conf) => item.confidence.to_string(),
            Some(Group::Label) => or(ticket.and_then(|ticket| ticket.labels.first()), "no label"),
            Some(Group::Milestone) => or(
                ticket.and_then(|ticket| ticket.milestone.as_ref()),
                "no milestone",
            ),
            Some(Group::Author) => or(
                row.author().and_then(|author| author.login.as_ref()),
                "no author",
            ),
            Some(Group::Repo) => item.subject.repo.clone(),
        })
    }
}
