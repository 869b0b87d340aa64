//! The settings under `[issues]`, with every text that is posted on an issue.

use serde::{Deserialize, Serialize};

use super::Template;
use crate::domain::ticket::{CloseReason, same_name};
use crate::text::regex;

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct IssueSettings {
    pub history: u32,
    pub type_labels: Vec<String>,
    pub ignore_labels: Vec<String>,
    pub safe_labels: Vec<String>,
    pub needs_info_labels: Vec<String>,
    pub stale_label: Option<String>,
    pub bots: Vec<String>,
    pub backlog_per_sitting: u32,
    /// Negative for never, as in actions/stale.
    pub nudge_days: i32,
    pub close_days: i32,
    pub nudge_text: Template,
    pub close_text: Template,
    pub quiet_text: Template,
    pub form_text: Template,
    pub maybe_fixed_text: Template,
    pub fixed_text: Template,
    pub withdrawn_text: Template,
    pub answered_text: Template,
    pub idle_text: Template,
    pub duplicate_text: Template,
    pub replies: Vec<SavedReply>,
}

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SavedReply {
    pub name: String,
    pub body: Template,
    #[serde(default)]
    pub close: Option<CloseReason>,
}

impl Default for IssueSettings {
    fn default() -> Self {
        let text = |text: &str| Template(text.to_owned());
        let reply = |name: &str, body, close| SavedReply {
            name: name.to_owned(),
            body: text(body),
            close,
        };
        Self {
            history: 10_000,
            type_labels: Vec::new(),
            ignore_labels: Vec::new(),
            safe_labels: Vec::new(),
            needs_info_labels: Vec::new(),
            stale_label: None,
            nudge_days: 30,
            close_days: 14,
            bots: Vec::new(),
            backlog_per_sitting: 10,
            nudge_text: text(
                "@{author}, this is waiting for more information from you, without which we cannot \
                 take it further. {deadline}",
            ),
            close_text: text(
                "Closing this, as there has been no answer since {warning}. If it still matters, \
                 reply here and it can be reopened.",
            ),
            quiet_text: text(
                "@{author}, this has been quiet for a long time. Does it still happen with \
                 {release}? {deadline}",
            ),
            form_text: text(
                "Thanks, @{author}. To look into this we need what the form left empty:\n\n\
                 {fields}",
            ),
            maybe_fixed_text: text(
                "@{author}, {pull} may have fixed this. Could you check whether it still happens?",
            ),
            fixed_text: text("Fixed {fix}."),
            withdrawn_text: text(
                "Closing this, as {author} says above that it is settled. Thanks for letting us \
                 know.",
            ),
            answered_text: text(
                "Closing this, as it was answered above. If something is still unclear, reply here \
                 and it can be reopened.",
            ),
            idle_text: text(
                "Closing this as not planned, as it has had no activity since {date}. If it still \
                 matters, say so here and it can be reopened.",
            ),
            duplicate_text: text("Duplicate of {original}."),
            replies: vec![
                reply(
                    "ask for a reproduction",
                    "Thanks, @{author}. Could you give the version you use, and the smallest steps \
                     that show this?",
                    None,
                ),
                reply(
                    "out of scope",
                    "Thanks for the idea, @{author}. It is outside what {repo} aims to do, so I am \
                     closing it.",
                    Some(CloseReason::NotPlanned),
                ),
            ],
        }
    }
}

impl IssueSettings {
    pub fn is_needs_info(&self, label: &str) -> bool {
        let usual = regex!(
            r"(?ix) (needs?|awaiting|waiting\W*(for|on)|pending) [\W_]* (more[\W_]*|user[\W_]*
            |customer[\W_]*)?
                (info|repro|feedback|response|reply|author|reporter|details|clarification|op\b
                |user$)
            | (info(rmation)?|repro(duction)?|feedback|response) [\W_]* (needed|required|requested)"
        );
        let is_ours = || regex!(r"(?i)maintainer|team|member").is_match(label);
        if self.needs_info_labels.is_empty() {
            usual.is_match(label) && !is_ours()
        } else {
            self.needs_info_labels
                .iter()
                .any(|name| same_name(name, label))
        }
    }

    pub fn is_stale_label(&self, label: &str) -> bool {
        match &self.stale_label {
            Some(name) => same_name(name, label),
            None => is_usual_stale_label(label),
        }
    }

    pub fn is_turn_label(&self, label: &str) -> bool {
        self.is_needs_info(label) || self.is_stale_label(label)
    }
}

pub fn is_usual_stale_label(label: &str) -> bool {
    regex!(r"(?i)^\W*((s|stat|state|status|lifecycle)\W+)?(stale|rotten)\W*$").is_match(label)
}
