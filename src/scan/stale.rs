//! Closing what a person has marked as stale.

use crate::domain::action::Action;
use crate::domain::item::{Evidence, Finding, Kind, Urgency};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;

/// Proposes to close a ticket that a person has labelled stale, once the close is due. This applies
/// only under a stale workflow that labels nothing itself.
pub fn marked_by_hand(ticket: &Ticket, snapshot: &Snapshot) -> Option<Finding> {
    let terms = snapshot.settings.stale_terms(ticket);
    if terms.exemption.is_some() {
        return None;
    }
    let rule = terms.rule?;
    let is_issue = ticket.pull.is_none();
    let mut limit = i64::from(rule.closes_marked_after()?);
    let mut label = &rule.stale_label;
    let mut text = rule.close_text.as_ref();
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
        "Closing this, as it was marked stale on {on} and has had no activity since. If it still \
         matters, say so here and it can be reopened."
    );
    let comment = text.map_or(usual, |text| {
        text.fill_with(
            &[("warning", &format!("it was marked stale on {on}"))],
            ticket,
            snapshot,
        )
    });
    let finding = Finding::on_ticket(
        Kind::Status,
        ticket,
        format!("Marked {label} {days} days ago, and silent since; the limit is {limit}."),
    )
    .evidence([Evidence::new(format!(
        "{} closes what is labelled by hand",
        rule.place
    ))])
    .propose(
        Action::Close {
            quiet: false,
            comment,
            reason: rule.close_reason,
            of: None,
        },
        Urgency::Medium,
    )
    .batch(snapshot.settings.closes_stale());
    Some(finding.unless_in_doubt(terms.doubt))
}
