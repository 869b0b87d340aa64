//! When a ticket goes stale: by the step of an actions/stale workflow that covers it, or else by
//! the settings.

use std::borrow::Cow;

use jiff::Timestamp;

use super::{IssueSettings, Settings, Template};
use crate::domain::ticket::{CloseReason, Ticket, same_login, same_name};

#[derive(Clone, Debug, Default)]
pub struct StaleRules {
    pub for_issues: Vec<StaleRule>,
    pub for_pulls: Vec<StaleRule>,
    /// Why a workflow could not be read at all.
    pub unreadable: Option<String>,
    /// The settings that someone has set explicitly, which override every workflow step.
    pub overridden: Vec<String>,
}

/// What one actions/stale step does to issues, or to pull requests.
#[derive(Clone, Debug)]
pub struct StaleRule {
    /// Where the step is defined, as `file:line`.
    pub place: String,
    pub only_labels: Vec<String>,
    pub any_of_labels: Vec<String>,
    pub only_types: Vec<String>,
    pub only_assigned: bool,
    pub exemptions: Exemptions,
    pub exempts_drafts: bool,
    pub starts_at: Option<Timestamp>,
    pub stale_days: Days,
    pub close_days: Days,
    pub stale_label: String,
    pub stale_text: Option<Template>,
    pub close_text: Option<Template>,
    pub close_reason: CloseReason,
    pub keeps_label_after_reply: bool,
    /// Why the rule may not be what the workflow means.
    pub doubt: Option<String>,
}

/// A waiting time. Values sort from the soonest to never.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Days {
    After(u32),
    Unknown,
    Never,
}

impl Days {
    /// Stands for "never" in the settings that take no negative number.
    pub const A_CENTURY: u32 = 36_500;

    pub fn as_signed(self) -> Option<i32> {
        match self {
            Self::After(days) => days.try_into().ok(),
            Self::Never => Some(-1),
            Self::Unknown => None,
        }
    }

    pub fn as_limit(self) -> Option<u32> {
        match self {
            Self::After(days) => Some(days),
            Self::Never => Some(Self::A_CENTURY),
            Self::Unknown => None,
        }
    }
}

/// What exempts a ticket from a rule. `*` stands for any milestone or assignee.
#[derive(Clone, Debug, Default)]
pub struct Exemptions {
    pub labels: Vec<String>,
    pub milestones: Vec<String>,
    pub assignees: Vec<String>,
}

fn exempting(
    labels: &[String],
    milestones: &[String],
    assignees: &[String],
    ticket: &Ticket,
) -> Option<String> {
    let lists = |list: &[String], name: &str, same: fn(&str, &str) -> bool| {
        list.iter().any(|entry| entry == "*" || same(entry, name))
    };
    if let Some(label) = labels.iter().find(|label| ticket.has_label(label)) {
        return Some(format!("label {label}"));
    }
    if let Some(title) = ticket
        .milestone
        .as_ref()
        .filter(|title| lists(milestones, title, same_name))
    {
        return Some(format!("milestone {title}"));
    }
    let assignee = ticket
        .assignees
        .iter()
        .find(|login| lists(assignees, login, same_login));
    assignee.map(|login| format!("assignee {login}"))
}

impl StaleRules {
    pub fn all(&self) -> impl Iterator<Item = &StaleRule> {
        self.for_issues.iter().chain(&self.for_pulls)
    }
}

impl StaleRule {
    pub fn is_general(&self) -> bool {
        self.only_labels.is_empty()
            && self.any_of_labels.is_empty()
            && self.only_types.is_empty()
            && !self.only_assigned
    }

    pub fn is_about_answers(&self, settings: &IssueSettings) -> bool {
        self.only_labels
            .iter()
            .chain(&self.any_of_labels)
            .any(|label| settings.is_needs_info(label))
    }

    /// The days after which it closes what a person has labelled, if it labels nothing itself.
    pub fn closes_marked_after(&self) -> Option<u32> {
        match (self.stale_days, self.close_days) {
            (Days::Never, Days::After(days)) => Some(days),
            _ => None,
        }
    }

    /// Describes the rule in a sentence. `subjects` names what it applies to, such as "issues".
    pub fn describe(&self, subjects: &str) -> String {
        let Exemptions {
            labels,
            milestones,
            assignees,
        } = &self.exemptions;
        let lists = [
            ("with all of the labels", &self.only_labels),
            ("with any of the labels", &self.any_of_labels),
            ("of the types", &self.only_types),
            ("unless labelled", labels),
            ("unless in milestone", milestones),
            ("unless assigned to", assignees),
        ];
        let given = lists.into_iter().filter(|(_, names)| !names.is_empty());
        let conditions: String = given
            .map(|(what, names)| format!(" {what} {}", names.join(", ")))
            .collect();
        let when = |days: Days| match days {
            Days::After(days) => format!("after {}", crate::text::count(days as usize, "day")),
            Days::Never => "never".to_owned(),
            Days::Unknown => "after an unknown time".to_owned(),
        };
        let assigned = if self.only_assigned { "assigned " } else { "" };
        let stale = when(self.stale_days);
        let close = when(self.close_days);
        format!(
            "{}: {assigned}{subjects}{conditions}: labelled {} {stale}, closed {close}.",
            self.place, self.stale_label
        )
    }

    fn selects(&self, ticket: &Ticket) -> bool {
        let has_type = |name: &String| {
            ticket
                .issue_type
                .as_ref()
                .is_some_and(|own| same_name(own, name))
        };
        self.only_labels.iter().all(|label| ticket.has_label(label))
            && (self.any_of_labels.is_empty()
                || self
                    .any_of_labels
                    .iter()
                    .any(|label| ticket.has_label(label)))
            && (self.only_types.is_empty() || self.only_types.iter().any(has_type))
            && !(self.only_assigned && ticket.assignees.is_empty())
    }

    fn exemption(&self, ticket: &Ticket) -> Option<String> {
        if self.exempts_drafts && ticket.pull.as_deref().is_some_and(|pull| pull.draft) {
            return Some("being a draft".to_owned());
        }
        if let Some(start) = self.starts_at.filter(|start| ticket.created_at <= *start) {
            return Some(format!("being from before {}", start.strftime("%F")));
        }
        let Exemptions {
            labels,
            milestones,
            assignees,
        } = &self.exemptions;
        exempting(labels, milestones, assignees, ticket)
    }
}

/// The stale rules that apply to one ticket.
pub struct StaleTerms<'a> {
    /// The workflow step that covers the ticket.
    pub rule: Option<&'a StaleRule>,
    /// The issue settings, with that step's days, label and texts applied.
    pub issues: Cow<'a, IssueSettings>,
    /// The ticket is stale once it has been idle for more days than this.
    pub limit_days: u32,
    /// What keeps it from going stale, such as `label security`.
    pub exemption: Option<String>,
    /// Why closing it would be a guess.
    pub doubt: Option<&'a str>,
}

impl StaleTerms<'_> {
    /// Whether the ticket's workflow step marks it stale but never closes it.
    pub fn is_never_closed(&self) -> bool {
        self.rule.is_some_and(|rule| rule.close_days == Days::Never) && self.issues.close_days < 0
    }

    pub fn close_reason(&self) -> CloseReason {
        self.rule
            .map_or(CloseReason::NotPlanned, |rule| rule.close_reason)
    }
}

impl Settings {
    pub fn stale_terms(&self, ticket: &Ticket) -> StaleTerms<'_> {
        let (rules, limit_key, usual_limit) = match ticket.pull {
            None => (
                &self.stale_rules.for_issues,
                "tidy.issue_stale_days",
                self.issue_stale_days(),
            ),
            Some(_) => (
                &self.stale_rules.for_pulls,
                "tidy.pr_stale_days",
                self.pr_stale_days(),
            ),
        };
        let covering: Vec<&StaleRule> = rules
            .iter()
            .filter(|rule| rule.selects(ticket) && rule.exemption(ticket).is_none())
            .collect();
        // Every covering step runs, so the one that has labelled the ticket counts, or else the
        // first that will.
        let rule = covering
            .iter()
            .copied()
            .min_by_key(|rule| (!ticket.has_label(&rule.stale_label), rule.stale_days));
        let by_workflow = || {
            if covering.is_empty() {
                rules.iter().find_map(|rule| rule.exemption(ticket))
            } else {
                None
            }
        };

        let tidy = &self.tidy;
        let by_votes = || {
            tidy.exempt_votes
                .filter(|&least| ticket.votes >= least)
                .map(|_| format!("{} votes", ticket.votes))
        };
        let by_settings = exempting(
            &tidy.exempt_labels,
            &tidy.exempt_milestones,
            &tidy.exempt_assignees,
            ticket,
        );
        // Rules about waiting for an answer are left out. That short wait has its own warning and
        // close, and is not an age limit.
        let for_age = covering
            .iter()
            .filter(|rule| !rule.is_about_answers(&self.issues));
        let limit = for_age.filter_map(|rule| rule.stale_days.as_limit()).min();
        StaleTerms {
            rule,
            issues: rule.map_or(Cow::Borrowed(&self.issues), |rule| {
                Cow::Owned(self.issue_settings_under(rule))
            }),
            limit_days: match limit {
                Some(days) if !self.is_set(limit_key) => days,
                _ => usual_limit,
            },
            exemption: by_settings.or_else(by_votes).or_else(by_workflow),
            doubt: self
                .stale_rules
                .unreadable
                .as_deref()
                .or_else(|| covering.iter().find_map(|rule| rule.doubt.as_deref())),
        }
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.stale_rules.overridden.iter().any(|set| set == key)
    }

    fn issue_settings_under(&self, rule: &StaleRule) -> IssueSettings {
        let mut issues = self.issues.clone();
        let built_in = IssueSettings::default();
        if !self.is_set("issues.nudge_days") {
            issues.nudge_days = rule.stale_days.as_signed().unwrap_or(built_in.nudge_days);
        }
        if !self.is_set("issues.close_days") {
            issues.close_days = rule.close_days.as_signed().unwrap_or(built_in.close_days);
        }
        if !self.is_set("issues.stale_label") {
            issues.stale_label = Some(rule.stale_label.clone());
        }
        if !self.is_set("issues.nudge_text") {
            issues.nudge_text = rule.stale_text.clone().unwrap_or(built_in.nudge_text);
        }
        if !self.is_set("issues.close_text") {
            issues.close_text = rule.close_text.clone().unwrap_or(built_in.close_text);
        }
        issues
    }
}
