//! What an agent sends to `propose`: reading it, and checking each proposal as an item of a plan is
//! checked.

use anyhow::Result;
use serde_json::{Value, json};

use super::document::{read_actions, with_plain_keys};
use super::expand;
use crate::domain::action::{Action, ActionKind};
use crate::domain::item::{Basis, Finding, Kind, Target};
use crate::domain::proposal::Proposal;
use crate::domain::review::Verdict;
use crate::domain::snapshot::Snapshot;
use crate::domain::ticket::Ticket;
use crate::domain::usage;
use crate::prose::Prose;
use crate::text::{fit, nearest, one_line, short_digest, without_hazards};

pub const MAX_BYTES: u64 = 1 << 20;
const MOST_AT_ONCE: usize = 200;
const LONGEST_NAME: usize = 32;
const LONGEST_REASON: usize = 1000;
/// The most bytes in an action. It is limited because the operator has to read all of it before
/// approving.
const LONGEST_ACTION: usize = 16_000;
const MOST_COMPLAINTS: usize = 20;
const SHAPE: &str = concat!(
    r#"write {"by": "NAME", "proposals": [{"number": 12, "action": {"type": "comment", "bod"#,
    r#"y": "TEXT"}, "reason": "WHY"}]}"#,
);

/// The actions that an agent may propose. None merges, approves, runs code or touches the checkout.
pub const PROPOSABLE: [ActionKind; 14] = [
    ActionKind::Comment,
    ActionKind::Reply,
    ActionKind::Label,
    ActionKind::SetType,
    ActionKind::Assign,
    ActionKind::Milestone,
    ActionKind::Retitle,
    ActionKind::Close,
    ActionKind::Spam,
    ActionKind::Reopen,
    ActionKind::Defer,
    ActionKind::RequestReview,
    ActionKind::Resolve,
    ActionKind::Review,
];

/// An agent's document whose outer structure is valid. Its proposals are not yet checked.
pub struct ProposalList {
    by: String,
    proposals: Vec<Value>,
}

fn only_fields(object: Value, known: &[&str]) -> Result<Value, String> {
    let object = with_plain_keys(object)?;
    let mut keys = object.as_object().ok_or("it is not an object")?.keys();
    match keys.find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(format!(
            "there is no field \"{}\"; the fields are {}",
            fit(key, 40),
            known.join(", ")
        )),
        None => Ok(object),
    }
}

impl ProposalList {
    pub fn read(document: Value) -> Result<Self> {
        let refuse = |why: &str| usage!("nothing was staged, as {why}; {SHAPE}");
        let mut document =
            only_fields(document, &["by", "proposals"]).map_err(|why| refuse(&why))?;
        let by = document["by"]
            .as_str()
            .unwrap_or_default()
            .trim()
            .to_owned();
        let is_plain = by
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it));
        if !is_plain || !(1..=LONGEST_NAME).contains(&by.len()) {
            return Err(refuse(&format!(
                "\"by\" must be your name, in 1 to {LONGEST_NAME} letters, digits, dots and dashes"
            )));
        }
        match document["proposals"].take() {
            Value::Array(proposals) if (1..=MOST_AT_ONCE).contains(&proposals.len()) => {
                Ok(Self { by, proposals })
            }
            _ => Err(refuse(&format!(
                "\"proposals\" must be a list of 1 to {MOST_AT_ONCE}"
            ))),
        }
    }

    /// Returns all the proposals, or an error that names each one that is wrong.
    pub fn checked(&self, snapshot: &Snapshot) -> Result<Vec<Proposal>> {
        let mut accepted: Vec<Proposal> = Vec::new();
        let mut complaints = Vec::new();
        for (written, position) in self.proposals.iter().zip(1..) {
            match self.proposal(written.clone(), snapshot) {
                Ok(proposal) if accepted.iter().any(|it| proposal.replaces(it)) => complaints.push(
                    format!(
                    "\n  proposal {position}: an earlier one has the same subject; put its action \
                     in that one's \"also\""
                )),
                Ok(proposal) => accepted.push(proposal),
                Err(why) => complaints.push(format!("\n  proposal {position}: {}", fit(&why, 600))),
            }
        }
        if complaints.is_empty() {
            return Ok(accepted);
        }
        let wrong = complaints.len();
        complaints.truncate(MOST_COMPLAINTS);
        Err(usage!(
            "nothing was staged; mend {wrong} of {} and send them all again:{}",
            self.proposals.len(),
            complaints.concat()
        ))
    }

    fn proposal(&self, written: Value, snapshot: &Snapshot) -> Result<Proposal, String> {
        let mut written = only_fields(written, &["number", "thread", "action", "also", "reason"])?;
        let number = written["number"]
            .as_u64()
            .ok_or("\"number\" must be an issue's or a pull request's number")?;
        let ticket = snapshot.ticket(number).ok_or_else(|| {
            format!(
                "#{number} is not among the issues and open pull requests of {}",
                snapshot.repo
            )
        })?;
        let target = match &written["thread"] {
            Value::Null => Target::of_ticket(ticket),
            id => {
                let thread = id
                    .as_str()
                    .and_then(|id| ticket.thread(id))
                    .filter(|it| !it.resolved && ticket.is_open());
                let missing = || {
                    format!("#{number} has no open thread {id}; `show {number}` lists their ids")
                };
                Target::of_thread(ticket, thread.ok_or_else(missing)?)
            }
        };
        let reason = one_line(written["reason"].as_str().unwrap_or_default().trim());
        if !(1..=LONGEST_REASON).contains(&reason.chars().count()) {
            return Err(format!(
                "\"reason\" must tell the operator why, in at most {LONGEST_REASON} characters"
            ));
        }
        prepare_action(&mut written["action"], ticket)?;
        for more in written["also"].as_array_mut().into_iter().flatten() {
            prepare_action(more, ticket)?;
        }
        let action = read_actions(&written)?;
        check(&action, &target, snapshot)?;
        let basis = match action {
            // The head is left out of the basis, because the proposal may be waiting for its commit
            // to be pushed.
            Action::Resolve {
                commit: Some(_), ..
            } => Basis::of(&target, snapshot).whatever_the_head(),
            _ => Basis::of(&target, snapshot),
        };
        Ok(Proposal {
            by: self.by.clone(),
            target,
            action,
            reason,
            basis,
        })
    }
}

/// Whether it holds something that the console would not show, and GitHub would be sent.
fn has_hidden_text(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            let text = text.replace("\r\n", "\n");
            text.contains("<!--") || without_hazards(&text) != text
        }
        Value::Array(values) => values.iter().any(has_hidden_text),
        Value::Object(fields) => fields.values().any(has_hidden_text),
        _ => false,
    }
}

/// Refuses what may not be proposed, and fills in the fields of a review that an agent cannot know.
fn prepare_action(action: &mut Value, ticket: &Ticket) -> Result<(), String> {
    let kind = action["type"]
        .as_str()
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    let names = PROPOSABLE.map(<&str>::from);
    if !names.contains(&kind.as_str()) {
        return Err(format!(
            "an action is an object whose \"type\" is one of {}",
            names.join(", ")
        ));
    }
    if action.to_string().len() > LONGEST_ACTION {
        return Err(format!(
            "an action has at most {LONGEST_ACTION} bytes; shorten its text"
        ));
    }
    if has_hidden_text(action) {
        return Err(
            "its text has an HTML comment or a control character; take that out".to_owned(),
        );
    }
    let fill = |object: &mut Value, key: &str, usual: Value| {
        if let Some(fields) = object.as_object_mut() {
            fields.entry(key).or_insert(usual);
        }
    };
    if let Some(pull) = ticket.pull.as_deref().filter(|_| kind == "review") {
        fill(action, "head", pull.head_sha.as_str().into());
        fill(action, "verdict", json!(Verdict::NeedsDiscussion));
        fill(action, "body", "".into());
        for comment in action
            .get_mut("comments")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            let is_changed = pull.paths.iter().any(|it| comment["path"] == *it);
            fill(comment, "key", short_digest([comment.to_string()]).into());
            fill(comment, "in_diff", is_changed.into());
        }
    }
    Ok(())
}

/// A merge bot may act on such words, which would take a proposal past its list of actions.
fn orders_a_bot(text: &str) -> bool {
    let prose = Prose::of(text);
    prose.has_command() || prose.vote().is_some()
}

fn check(action: &Action, target: &Target, snapshot: &Snapshot) -> Result<(), String> {
    if let Some(flaw) = action.flaw(target) {
        let is_for_thread = matches!(action, Action::Reply { .. } | Action::Resolve { .. });
        return Err(match target {
            Target::Pull { .. } if is_for_thread => {
                format!("{flaw}; name a \"thread\", or use \"comment\"")
            }
            Target::Thread { .. } if !is_for_thread => {
                format!("{flaw}; use \"reply\" or \"resolve\", or leave \"thread\" out")
            }
            _ => flaw,
        });
    }
    for part in action.parts() {
        match part {
            _ if part.own_words().is_some_and(|it| orders_a_bot(&it)) => {
                return Err(
                    "its text is a verdict, or a command to a bot; leave that to the operator"
                        .to_owned(),
                );
            }
            Action::Review { verdict, .. } if *verdict != Verdict::NeedsDiscussion => {
                return Err("a proposed review only comments; leave \"verdict\" out".to_owned());
            }
            Action::Label { add, .. }
                if let Some(name) = add.iter().find(|it| snapshot.label(it).is_none()) =>
            {
                let labels = snapshot.repository.iter().flat_map(|it| &it.labels);
                let hint = nearest(name, labels.map(|it| it.name.as_str()));
                let hint = hint.map_or("`show` lists them".to_owned(), |it| {
                    format!("did you mean \"{it}\"?")
                });
                return Err(format!("there is no label \"{name}\"; {hint}"));
            }
            Action::Resolve {
                commit: Some(sha), ..
            } => {
                let pull = snapshot.ticket_of(target).and_then(|it| it.pull.as_deref());
                let sha = sha.to_lowercase();
                if pull.is_some_and(|it| {
                    it.commits
                        .iter()
                        .all(|commit| !commit.sha.starts_with(&sha))
                }) {
                    return Ok(());
                }
            }
            _ => {}
        }
    }
    let finding = Finding::new(Kind::Proposal, target.clone(), "", "").finish(snapshot);
    let order = crate::domain::item::Order {
        action: action.clone(),
        ..finding.order()
    };
    expand::try_draft(&order, snapshot).map(drop)
}
