//! Turns workflow steps that use actions/stale into rules. Input names, defaults and overrides
//! follow that action's `action.yml`.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::Value;

use super::Layer;
use super::workflow::{self, ActionStep, Input, WORKFLOWS_FOLDER};
use super::yaml::{comma_list, is_yaml};
use crate::domain::settings::{Days, Exemptions, IssueSettings, StaleRule, StaleRules, Template};
use crate::domain::ticket::CloseReason;
use crate::text::{fit, nearest};

pub const STALE_ACTION: &str = "actions/stale";
/// Inputs that say how the action runs, and nothing about what is stale.
const MECHANICS: [&str; 5] = [
    "repo-token",
    "operations-per-run",
    "ascending",
    "sort-by",
    "enable-statistics",
];
/// These inputs ask for what tidewatch does not do. Ignoring them never makes it close more, or
/// sooner.
const NOT_FOLLOWED: [&str; 12] = [
    "stale-pr-message",
    "close-issue-label",
    "close-pr-label",
    "delete-branch",
    "labels-to-add-when-unstale",
    "labels-to-remove-when-stale",
    "labels-to-remove-when-unstale",
    "ignore-updates",
    "ignore-issue-updates",
    "ignore-pr-updates",
    "remove-pr-stale-when-updated",
    "skip-stale-issue-message",
];
const OPT_OUT_HINT: &str = "set tidy.stale_workflow = false to go by tidewatch's own settings";

#[derive(Clone, Debug, Default)]
pub struct StaleWorkflows {
    pub rules: StaleRules,
    /// The settings derived from the steps, which hold where no step says more.
    pub defaults: Layer,
    pub warnings: Vec<String>,
    /// Notes that are not worth a warning at every scan.
    pub remarks: Vec<String>,
}

impl StaleWorkflows {
    pub fn read(files: &BTreeMap<String, String>, repo: &str) -> Self {
        let mut read = Self::default();
        let uses_action = |(path, text): &(&String, &String)| {
            path.starts_with(WORKFLOWS_FOLDER)
                && is_yaml(path)
                && text.to_lowercase().contains(STALE_ACTION)
        };
        for (path, text) in files.iter().filter(uses_action) {
            match workflow::steps_using(STALE_ACTION, path, text, repo) {
                Ok(steps) => steps.iter().for_each(|step| read.add(step)),
                Err(why) => {
                    read.warnings.push(format!(
                        "{why}. Until it can be read, nothing is closed as stale; {OPT_OUT_HINT}."
                    ));
                    read.rules.unreadable = Some(why);
                }
            }
        }
        read.defaults = defaults(&read.rules);
        read
    }

    fn add(&mut self, step: &ActionStep) {
        let inputs = Inputs {
            step,
            asked: RefCell::default(),
            problems: RefCell::default(),
        };
        let mut rules = [inputs.rule("issue"), inputs.rule("pr")];
        let mut doubts = Vec::new();
        if step.is_switched_off || inputs.is_true(&["debug-only"]) {
            doubts.push(format!(
                "{}: this step does not run here, or is debug-only",
                step.place
            ));
        }
        let asked = inputs.asked.take();
        let mut mechanics = Vec::new();
        let mut not_followed = Vec::new();
        for (name, input) in step
            .inputs
            .iter()
            .filter(|(name, _)| !asked.contains(*name))
        {
            if MECHANICS.contains(&name.as_str()) {
                mechanics.push(name.as_str());
            } else if !NOT_FOLLOWED.contains(&name.as_str()) {
                let meant = nearest(name, asked.iter().map(String::as_str));
                let hint = meant
                    .map(|meant| format!(" (is {meant} meant?)"))
                    .unwrap_or_default();
                doubts.push(format!(
                    "{}: {name} is no input of {STALE_ACTION} that tidewatch knows{hint}",
                    input.place
                ));
            } else if !matches!(input.value.as_deref(), Ok("" | "false")) {
                not_followed.push(name.as_str());
            }
        }
        for (problem, is_only_wording) in inputs.problems.take() {
            if is_only_wording {
                self.warnings
                    .push(format!("{problem}, so tidewatch's own text is used."));
            } else {
                doubts.push(problem);
            }
        }
        for doubt in &doubts {
            self.warnings.push(format!(
                "{doubt}, so nothing that it may cover is closed as stale; {OPT_OUT_HINT}."
            ));
        }
        if !not_followed.is_empty() {
            self.warnings.push(format!(
                "{}: tidewatch does not follow {}.",
                step.place,
                not_followed.join(", ")
            ));
        }
        if !mechanics.is_empty() {
            self.remarks.push(format!(
                "{}: only the action itself has a use for {}.",
                step.place,
                mechanics.join(", ")
            ));
        }
        for rule in rules.iter_mut() {
            rule.doubt = doubts.first().cloned();
        }
        let [for_issues, for_pulls] = rules;
        self.rules.for_issues.push(for_issues);
        self.rules.for_pulls.push(for_pulls);
    }
}

/// A step's inputs. It notes which were asked for, so that none is passed over in silence.
struct Inputs<'a> {
    step: &'a ActionStep,
    asked: RefCell<BTreeSet<String>>,
    /// Maps each problem to whether it concerns only a message's wording.
    problems: RefCell<BTreeMap<String, bool>>,
}

/// The error for an input that is given but cannot be read.
struct Unreadable;

impl Inputs<'_> {
    /// Parses the first of the named inputs that is given, and notes a problem if it cannot be
    /// read.
    fn read<T>(
        &self,
        names: &[&str],
        kind: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Unreadable> {
        self.asked
            .borrow_mut()
            .extend(names.iter().map(ToString::to_string));
        let is_given = |(_, input): &(&&str, &Input)| input.value.as_deref() != Ok("");
        let mut given = names
            .iter()
            .filter_map(|name| Some((name, self.step.inputs.get(*name)?)));
        let Some((name, Input { place, value })) = given.find(is_given) else {
            return Ok(None);
        };
        let problem = match value {
            Ok(text) => match parse(text) {
                Some(parsed) => return Ok(Some(parsed)),
                None => format!(
                    "{place}: {name} is \"{}\", which is not {kind}",
                    fit(text, 60)
                ),
            },
            Err(written) => format!(
                "{place}: {name} is {}, which only GitHub can work out",
                fit(written, 60)
            ),
        };
        self.problems
            .borrow_mut()
            .insert(problem, name.ends_with("-message"));
        Err(Unreadable)
    }

    fn text(&self, names: &[&str]) -> Option<String> {
        self.read(names, "text", |text| Some(text.to_owned()))
            .ok()
            .flatten()
    }

    fn list(&self, names: &[&str]) -> Vec<String> {
        comma_list(&self.text(names).unwrap_or_default())
    }

    fn truth(&self, names: &[&str]) -> Option<bool> {
        self.read(names, "true or false", |text| {
            text.to_lowercase().parse().ok()
        })
        .ok()
        .flatten()
    }

    fn is_true(&self, names: &[&str]) -> bool {
        self.truth(names) == Some(true)
    }

    fn days(&self, subject: &str, event: &str, usual: u32) -> Days {
        let names = [
            &format!("days-before-{subject}-{event}")[..],
            &format!("days-before-{event}"),
        ];
        match self.read(&names, "a number", |text| {
            text.parse::<f64>().ok().filter(|days| days.is_finite())
        }) {
            Ok(None) => Days::After(usual),
            Ok(Some(..0.0)) => Days::Never,
            Ok(Some(days)) => Days::After((days.ceil() as u32).min(Days::A_CENTURY)),
            Err(Unreadable) => Days::Unknown,
        }
    }

    /// Returns the exempt milestones or assignees. The entry `*` stands for any.
    fn exempt(&self, subject: &str, what: &str) -> Vec<String> {
        let named = self.list(&[
            &format!("exempt-{subject}-{what}"),
            &format!("exempt-{what}"),
        ]);
        let is_any = self.is_true(&[
            &format!("exempt-all-{subject}-{what}"),
            &format!("exempt-all-{what}"),
        ]);
        if is_any { vec!["*".to_owned()] } else { named }
    }

    /// `subject` is `issue` or `pr`, as in the inputs' names.
    fn rule(&self, subject: &str) -> StaleRule {
        let mut rule = StaleRule {
            place: self.step.place.clone(),
            only_labels: self.list(&[&format!("only-{subject}-labels"), "only-labels"]),
            any_of_labels: self.list(&[&format!("any-of-{subject}-labels"), "any-of-labels"]),
            only_types: Vec::new(),
            only_assigned: self.is_true(&["include-only-assigned"]),
            exemptions: Exemptions {
                labels: self.list(&[&format!("exempt-{subject}-labels")]),
                milestones: self.exempt(subject, "milestones"),
                assignees: self.exempt(subject, "assignees"),
            },
            exempts_drafts: self.is_true(&["exempt-draft-pr"]),
            starts_at: self
                .read(&["start-date"], "a date", start_date)
                .ok()
                .flatten(),
            stale_days: self.days(subject, "stale", 60),
            close_days: self.days(subject, "close", 7),
            stale_label: self
                .text(&[&format!("stale-{subject}-label")])
                .unwrap_or("Stale".to_owned()),
            stale_text: None,
            close_text: self
                .text(&[&format!("close-{subject}-message")])
                .map(Template),
            close_reason: CloseReason::NotPlanned,
            keeps_label_after_reply: false,
            doubt: None,
        };
        if subject == "issue" {
            let reason = |text: &str| match text {
                "completed" => Some(CloseReason::Completed),
                "not_planned" => Some(CloseReason::NotPlanned),
                _ => None,
            };
            let reason = self.read(&["close-issue-reason"], "completed or not_planned", reason);
            rule.close_reason = reason.ok().flatten().unwrap_or(rule.close_reason);
            rule.only_types = self.list(&["only-issue-types"]);
            rule.stale_text = self.text(&["stale-issue-message"]).map(Template);
            rule.keeps_label_after_reply = self.truth(&[
                "remove-issue-stale-when-updated",
                "remove-stale-when-updated",
            ]) == Some(false);
        }
        rule
    }
}

/// Parses a date in ISO 8601 or RFC 2822 format.
fn start_date(text: &str) -> Option<Timestamp> {
    let in_utc = || jiff::tz::Offset::UTC.to_timestamp(text.parse().ok()?).ok();
    text.parse()
        .ok()
        .or_else(in_utc)
        .or_else(|| Some(jiff::fmt::rfc2822::parse(text).ok()?.timestamp()))
}

fn defaults(rules: &StaleRules) -> Layer {
    let mut layer = Layer::default();
    let mut set = |key: &str, value: Option<Value>, rule: &StaleRule| {
        layer
            .values
            .extend(value.map(|value| (key.to_owned(), (value, rule.place.clone()))));
    };
    let is_about_answers = |rule: &StaleRule| rule.is_about_answers(&IssueSettings::default());
    let on_issues = rules
        .for_issues
        .iter()
        .filter(|rule| rule.is_general() || is_about_answers(rule));
    if let Some(rule) =
        on_issues.min_by_key(|rule| (rule.stale_days == Days::Never, !is_about_answers(rule)))
    {
        set(
            "issues.nudge_days",
            rule.stale_days.as_signed().map(Value::from),
            rule,
        );
        set(
            "issues.close_days",
            rule.close_days.as_signed().map(Value::from),
            rule,
        );
        set(
            "issues.stale_label",
            Some(rule.stale_label.clone().into()),
            rule,
        );
        for (key, text) in [
            ("issues.nudge_text", &rule.stale_text),
            ("issues.close_text", &rule.close_text),
        ] {
            // A text with a placeholder that the settings would refuse is not made a default. It is
            // still used where its step applies.
            let text = text
                .as_ref()
                .filter(|text| Template::try_from(text.0.clone()).is_ok());
            set(key, text.map(|text| text.0.clone().into()), rule);
        }
    }
    for (key, rules) in [
        ("tidy.issue_stale_days", &rules.for_issues),
        ("tidy.pr_stale_days", &rules.for_pulls),
    ] {
        let general = rules
            .iter()
            .filter(|rule| rule.is_general() && rule.stale_days != Days::Unknown);
        if let Some(rule) = general.min_by_key(|rule| rule.stale_days) {
            set(key, rule.stale_days.as_limit().map(Value::from), rule);
        }
    }
    type ListOf = fn(&Exemptions) -> &Vec<String>;
    let lists: [(&str, ListOf); 3] = [
        ("tidy.exempt_labels", |it| &it.labels),
        ("tidy.exempt_milestones", |it| &it.milestones),
        ("tidy.exempt_assignees", |it| &it.assignees),
    ];
    for (key, list) in lists {
        let with_any: Vec<&StaleRule> = rules
            .all()
            .filter(|rule| !list(&rule.exemptions).is_empty())
            .collect();
        let names: BTreeSet<&String> = with_any
            .iter()
            .flat_map(|rule| list(&rule.exemptions))
            .collect();
        if let Some(first) = with_any.first() {
            set(key, Some(names.into_iter().cloned().collect()), first);
        }
    }
    layer
}

#[cfg(test)]
mod tests;
