//! Finds the issue that a local record has already become.

use super::{Record, body};
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;

/// Returns the issues that a trusted person filed, and that tidewatch has not withdrawn.
pub fn filed_issues(snapshot: &Snapshot) -> impl Iterator<Item = &Ticket> {
    let is_withdrawn =
        |issue: &Ticket| !issue.is_open() && issue.body.contains(crate::domain::markers::STEP);
    snapshot
        .issues()
        .filter(move |issue| !is_withdrawn(issue) && snapshot.is_own_or_trusted(&issue.author))
}

/// Returns the issue with this fingerprint that holds the record's text. An `Err` means that an
/// issue has the fingerprint but a different text.
pub fn filed_with<'a>(
    fingerprint: &str,
    record: &Record,
    snapshot: &'a Snapshot,
) -> Result<Option<&'a Ticket>, String> {
    let namesakes: Vec<&Ticket> = filed_issues(snapshot)
        .filter(|issue| body::fingerprint(&issue.body).as_deref() == Some(fingerprint))
        .collect();
    match (
        namesakes
            .iter()
            .find(|issue| body::holds_text_of(&issue.body, &record.body)),
        namesakes.first(),
    ) {
        (None, Some(other)) => Err(format!(
            "#{0} has its fingerprint, but is {1} and says something else; copy the text into \
             #{0}, or change the fingerprint",
            other.number,
            if other.is_open() { "open" } else { "closed" }
        )),
        (holder, _) => Ok(holder.copied()),
    }
}

/// Whether the text holds this exact address, and not only a longer one that starts with it.
pub fn cites(text: &str, url: &str) -> bool {
    let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || "#/".contains(c));
    !url.is_empty()
        && text
            .match_indices(url)
            .any(|(at, _)| !goes_on(&text[at + url.len()..]))
}

/// The name of a record that cites the address.
pub fn citing(url: &str, snapshot: &Snapshot) -> Option<String> {
    let files = Record::files(snapshot);
    let file = files.iter().find(|record| cites(&record.body, url));
    file.map(|record| record.target.name()).or_else(|| {
        let issue = filed_issues(snapshot).find(|issue| cites(&issue.body, url))?;
        Some(format!("#{}", issue.number))
    })
}
