//! The classification comment: writing one, and telling whether an earlier one is still fresh.

use jiff::SignedDuration;

use super::{Assessment, is_path_label, trusted_comments};
use crate::domain::item::{Confidence, Ground, Route};
use crate::domain::markers;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::{Comment, Event, EventKind, Ticket, same_name};
use crate::text::{Pattern, digest, regex, without_quotes};

pub struct PostedRoute<'a> {
    pub comment: &'a Comment,
    pub route: Route,
    pub confidence: Confidence,
    pub by_operator: bool,
    input: Option<String>,
}

fn has_heading(comment: &Comment) -> bool {
    comment.body.contains("Classification")
        && regex!(r"(?m)^##\s+Classification\s*$").is_match(&without_quotes(&comment.body))
}

/// What trusted people said, without tidewatch's own comments.
pub fn discussion<'a>(
    issue: &'a Ticket,
    snapshot: &'a Snapshot,
) -> impl Iterator<Item = &'a Comment> {
    trusted_comments(issue, snapshot)
        .filter(|comment| !comment.carries(markers::OWN) && !has_heading(comment))
}

fn input_hash(issue: &Ticket, labels: &[String], snapshot: &Snapshot) -> String {
    let mut labels: Vec<_> = labels
        .iter()
        .filter(|label| !is_path_label(label))
        .map(|label| label.to_lowercase())
        .collect();
    labels.sort();
    let labels = labels.join("\n");
    digest(
        [issue.title.as_str(), &issue.body, &labels]
            .into_iter()
            .chain(discussion(issue, snapshot).map(|comment| comment.body.as_str())),
    )
}

impl<'a> PostedRoute<'a> {
    pub fn latest(issue: &'a Ticket, snapshot: &'a Snapshot) -> Option<Self> {
        let comment = trusted_comments(issue, snapshot).rfind(|comment| has_heading(comment))?;
        let body = without_quotes(&comment.body);
        let field = |pattern: &Pattern| Some(pattern.captures(&body)?[1].to_owned());
        let marker = markers::read_classification(&body);
        Some(Self {
            comment,
            route: Route::from_letter(&field(regex!(r"(?i)recommended_path\W+([a-d])\b"))?)?,
            confidence: field(regex!(r"(?i)confidence\W+(\w+)"))
                .and_then(|word| word.parse().ok())
                .unwrap_or(Confidence::Medium),
            by_operator: marker.is_some_and(|[_, by]| by == "operator"),
            input: marker.map(|[input, _]| input.to_owned()),
        })
    }

    pub fn is_fresh(&self, issue: &Ticket, snapshot: &Snapshot) -> bool {
        let Some(input) = &self.input else {
            return self.is_newer_than_input(issue, snapshot);
        };
        // Label changes that tidewatch made afterwards must not make the comment stale, so they are
        // undone one by one until the hash matches.
        let mut own_changes = issue
            .events
            .iter()
            .rev()
            .filter(|event| event.actor.is_viewer && event.at >= self.comment.created_at);
        let mut labels = issue.labels.clone();
        while input_hash(issue, &labels, snapshot) != *input {
            match own_changes.next().map(|event| &event.kind) {
                Some(EventKind::Labeled(name)) => labels.retain(|label| !same_name(label, name)),
                Some(EventKind::Unlabeled(name)) => labels.push(name.to_string()),
                Some(_) => {}
                None => return false,
            }
        }
        true
    }

    /// Judges freshness by timestamps. It is for another tool's comment, which has no hash of its
    /// input.
    fn is_newer_than_input(&self, issue: &Ticket, snapshot: &Snapshot) -> bool {
        let is_ours = |event: &&Event| event.actor.is_viewer && event.kind.label().is_some();
        let edits = issue
            .events
            .iter()
            .filter(|event| !is_ours(event))
            .map(|event| event.at)
            .chain(issue.edited_at);
        let mut updates: Vec<_> = edits
            .chain(discussion(issue, snapshot).map(|comment| comment.created_at))
            .collect();
        let mut accounted = issue
            .comments
            .iter()
            .map(|comment| comment.created_at)
            .chain(issue.events.iter().map(|event| event.at));
        if !accounted
            .any(|at| at.duration_until(issue.updated_at).abs() <= SignedDuration::from_secs(2))
        {
            updates.push(issue.updated_at);
        }
        updates.iter().all(|&at| at <= self.comment.created_at)
    }
}

/// The text to post and its closing marker. A route other than the assessed one is the operator's.
pub fn compose(
    route: Route,
    rationale: Option<&str>,
    assessment: &Assessment,
    issue: &Ticket,
    snapshot: &Snapshot,
) -> (String, String) {
    let (by, confidence, usual) = if assessment.route == Some(route) {
        (
            if assessment.ground == Ground::Model {
                "model"
            } else {
                "rules"
            },
            assessment.confidence,
            assessment.rationale.as_str(),
        )
    } else {
        ("operator", Confidence::High, "Chosen by a maintainer.")
    };
    let rationale = rationale.unwrap_or(usual).trim();
    let mut text = format!(
        "## Classification\n- **recommended_path:** {route}\n- **confidence:** {confidence}\n\
         - **rationale:** {rationale}\n\n"
    );
    if assessment.needs_browser && route != Route::A {
        text += "## needs-browser advisory\nThis changes something visible in a browser, where the \
            result can be checked. Consider adding the `needs-browser` label.\n\n";
    }
    text += "_To override, change the path label._";
    (
        text,
        markers::classification(&input_hash(issue, &issue.labels, snapshot), by),
    )
}
