//! How long something has been idle, and what never goes stale.

use crate::model::{Evidence, Snapshot, Ticket, markers};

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
        let evidence = Evidence::new(format!(
            "Last activity: {who} {} on {}",
            last.what,
            last.at.strftime("%F")
        ));
        Self {
            days,
            is_stale: days > threshold.into(),
            evidence,
        }
    }

    pub fn of_file(path: &str, threshold: u32, snapshot: &Snapshot) -> Self {
        let at = snapshot
            .tree
            .changed_at
            .get(path)
            .copied()
            .unwrap_or(snapshot.now);
        let days = snapshot.days_since(at);
        Self {
            days,
            is_stale: days > threshold.into(),
            evidence: Evidence::new(format!("Last changed on {}", at.strftime("%F"))),
        }
    }
}

/// Why an issue is never stale, by its nature or by the settings.
pub fn why_never_stale(issue: &Ticket, snapshot: &Snapshot) -> Option<String> {
    let is_pinned = snapshot
        .repository
        .as_ref()
        .is_some_and(|repository| repository.pinned.contains(&issue.number));
    let lists_issues = crate::text::regex!(r"(?m)^\s*[-*+] \[[ xX]\] +(#\d+|\S+/issues/\d+)")
        .is_match(&issue.body);
    let is_parent = issue.sub_issues > 0
        || lists_issues
        || ["parent-issue", "epic", "tracking"]
            .iter()
            .any(|label| issue.has_label(label));
    let is_digest = issue.body.contains(markers::DIGEST)
        && (snapshot.trusts(&issue.author) || issue.author.bot);
    let kinds = [
        (is_pinned, "it is pinned"),
        (is_parent, "it tracks other issues"),
        (is_digest, "it is the digest"),
        (issue.has_label("bot:in-progress"), "it is in progress"),
    ];
    let kind = kinds
        .into_iter()
        .find(|(is, _)| *is)
        .map(|(_, why)| why.to_owned());
    kind.or_else(|| {
        snapshot
            .settings
            .stale_terms(issue)
            .exemption
            .map(|why| format!("it is exempt by {why}"))
    })
}
