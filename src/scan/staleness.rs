//! How long something has been idle, and what never goes stale.

use crate::model::{Evidence, Snapshot, Ticket, same_login, same_name};
use crate::records::Record;

pub struct Idleness {
    pub days: i64,
    pub is_stale: bool,
    pub evidence: Evidence,
}

impl Idleness {
    pub fn of(ticket: &Ticket, threshold: u32, snapshot: &Snapshot) -> Self {
        let last = ticket.last_activity();
        let days = snapshot.days_since(last.at);
        let who = last.who.as_deref().unwrap_or("someone");
        let evidence = Evidence::new(format!("Last activity: {who} {} on {}", last.what, last.at.strftime("%F")));
        Self { days, is_stale: days > threshold.into(), evidence }
    }

    pub fn of_file(path: &str, threshold: u32, snapshot: &Snapshot) -> Self {
        let at = snapshot.tree.changed_at.get(path).copied().unwrap_or(snapshot.now);
        let days = snapshot.days_since(at);
        Self {
            days,
            is_stale: days > threshold.into(),
            evidence: Evidence::new(format!("Last changed on {}", at.strftime("%F"))),
        }
    }

    pub fn of_record(record: &Record, threshold: u32, snapshot: &Snapshot) -> Self {
        match (record.issue, record.path().filter(|path| !snapshot.tree.uncommitted.contains(*path))) {
            (Some(issue), _) => Self::of(issue, threshold, snapshot),
            (None, Some(path)) => Self::of_file(path, threshold, snapshot),
            (None, None) => Self { days: 0, is_stale: false, evidence: Evidence::new("It has uncommitted changes") },
        }
    }
}

/// Why the settings keep this ticket from going stale. `*` stands for any milestone or assignee.
pub fn exemption(ticket: &Ticket, snapshot: &Snapshot) -> Option<String> {
    let tidy = &snapshot.settings.tidy;
    let listed = |list: &[String], name: &str, same: fn(&str, &str) -> bool| {
        list.iter().any(|entry| entry == "*" || same(entry, name))
    };
    let label = tidy.exempt_labels.iter().find(|label| ticket.has_label(label));
    let milestone = ticket.milestone.as_ref().filter(|title| listed(&tidy.exempt_milestones, title, same_name));
    let assignee = ticket.assignees.iter().find(|login| listed(&tidy.exempt_assignees, login, same_login));
    let votes = tidy.exempt_votes.filter(|&least| ticket.votes >= least);
    label
        .map(|label| format!("label {label}"))
        .or(milestone.map(|title| format!("milestone {title}")))
        .or(assignee.map(|login| format!("assignee {login}")))
        .or(votes.map(|_| format!("{} votes", ticket.votes)))
}
