//! How long something has been idle, and what never goes stale.

use super::Finding;
use crate::model::{Action, Evidence, Kind, Snapshot, Ticket, Urgency};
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

    pub fn of_record(record: &Record, threshold: u32, snapshot: &Snapshot) -> Self {
        match (
            record.issue,
            record
                .path()
                .filter(|path| !snapshot.tree.uncommitted.contains(*path)),
        ) {
            (Some(issue), _) => Self::of(issue, threshold, snapshot),
            (None, Some(path)) => Self::of_file(path, threshold, snapshot),
            (None, None) => Self {
                days: 0,
                is_stale: false,
                evidence: Evidence::new("It has uncommitted changes"),
            },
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
    let is_digest = issue.body.contains("<!-- tidy-digest-marker -->")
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

/// For a ticket under a workflow that labels nothing itself and closes what a person has labelled: the close, once due.
pub fn marked_by_hand(kind: Kind, ticket: &Ticket, snapshot: &Snapshot) -> Option<Finding> {
    let terms = snapshot.settings.stale_terms(ticket);
    let rule = terms.rule.filter(|_| terms.exemption.is_none())?;
    let is_issue = ticket.pull.is_none();
    let mut limit = i64::from(rule.closes_marked_after()?);
    let (mut label, mut text) = (&rule.stale_label, rule.close_text.as_ref());
    if is_issue {
        limit = Some(terms.issues.close_days.into()).filter(|days| *days >= 0)?;
        label = terms.issues.stale_label.as_ref()?;
        text = if snapshot.settings.is_set("issues.close_text") {
            Some(&terms.issues.close_text)
        } else {
            text
        };
    }
    let marked_at = ticket
        .has_label(label)
        .then(|| ticket.labelled_at(label).unwrap_or(ticket.updated_at))?;
    let days = snapshot.days_since(marked_at);
    if days < limit || ticket.last_activity().at > marked_at {
        return None;
    }
    let on = marked_at.strftime("%F");
    let usual = format!(
        "Closing this, as it was marked stale on {on} and has had no activity since. If it still matters, say so here and it can be reopened."
    );
    let comment = text.map_or(usual, |text| text.fill(ticket, snapshot));
    let finding = Finding::on_ticket(
        kind,
        ticket,
        format!("Marked {label} {days} days ago, and silent since; the limit is {limit}."),
    )
    .evidence([Evidence::new(format!(
        "{} closes what is labelled by hand",
        rule.place
    ))])
    .propose(
        Action::Close {
            comment,
            reason: rule.close_reason,
            of: None,
        },
        Urgency::Medium,
    )
    .batch(snapshot.settings.closes_stale());
    Some(finding.unless_in_doubt(terms.doubt))
}
