//! What a repository's `.github` folder already says: its issue templates, and the settings of actions/stale.
//!
//! These files are GitHub's to judge, so whatever cannot be read here is passed over.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Layer;
use crate::model::IssueTemplate;
use crate::text::regex;

pub const GITHUB_FOLDERS: [&str; 2] = [".github/ISSUE_TEMPLATE", ".github/workflows"];
/// Stands for actions/stale's "never" in the settings that take no negative number.
const A_CENTURY_IN_DAYS: i64 = 36_500;

fn in_folder<'a>(files: &'a BTreeMap<String, String>, folder: &'a str) -> impl Iterator<Item = (&'a String, String)> {
    let files = files.iter().filter(move |(path, _)| path.starts_with(folder));
    files.filter_map(|(path, text)| Some((path, crate::text::decode(text.as_bytes()).ok()?)))
}

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_default()
}

fn entries(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A list, or a text with commas.
fn names(value: &Value) -> Vec<String> {
    let listed = entries(value).iter().filter_map(Value::as_str);
    let all = listed.chain(value.as_str().into_iter().flat_map(|text| text.split(',')));
    all.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
}

pub fn issue_templates(files: &BTreeMap<String, String>) -> Vec<IssueTemplate> {
    let template = |(path, text): (&String, String)| {
        let (head, body) = match regex!(r"(?s)\A---\s*\n(.*?)\n---[^\n]*(.*)").captures(&text) {
            Some(parts) if path.to_lowercase().ends_with(".md") => (yaml(&parts[1]), parts[2].to_owned()),
            _ => {
                let form = yaml(&text);
                let headings = entries(&form["body"]).iter().filter_map(|field| field["attributes"]["label"].as_str());
                let body = headings.map(|heading| format!("### {heading}\n")).collect();
                (form, body)
            }
        };
        head.get("name")?;
        let (title, marks) =
            (head["title"].as_str().unwrap_or_default(), [names(&head["labels"]), names(&head["type"])]);
        Some(IssueTemplate { path: path.clone(), title: title.trim().to_owned(), marks: marks.concat(), body })
    };
    in_folder(files, GITHUB_FOLDERS[0]).filter_map(template).collect()
}

/// The inputs of one use of actions/stale.
struct StaleStep<'a> {
    path: &'a str,
    inputs: Value,
}

impl StaleStep<'_> {
    /// The first of the inputs that is given, and is no expression.
    fn text(&self, inputs: &[&str]) -> Option<String> {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
        let given = inputs.iter().map(|name| &self.inputs[name]).filter(|value| !value.is_null()).map(plain);
        given.into_iter().find(|text| !text.is_empty() && !text.contains("${{"))
    }

    fn days(&self, subject: &str, event: &str, usual: i64) -> i64 {
        let given = self.text(&[&format!("days-before-{subject}-{event}"), &format!("days-before-{event}")]);
        given.and_then(|days| days.parse::<f64>().ok()).map_or(usual, |days| days.ceil() as i64)
    }

    /// The labels that it is confined to.
    fn labels(&self, subject: &str) -> Vec<String> {
        let inputs =
            [&format!("only-{subject}-labels"), "only-labels", &format!("any-of-{subject}-labels"), "any-of-labels"];
        names(&self.text(&inputs).into())
    }

    fn exempt(&self, what: &str) -> Vec<String> {
        let inputs = ["", "issue-", "pr-"].into_iter();
        let of_subject = |subject| match self.text(&[&format!("exempt-all-{subject}{what}")]).as_deref() {
            Some("true") => vec!["*".to_owned()],
            _ => names(&self.text(&[&format!("exempt-{subject}{what}")]).into()),
        };
        inputs.flat_map(of_subject).collect()
    }
}

pub(super) fn stale_defaults(files: &BTreeMap<String, String>) -> Layer {
    let mut steps = Vec::new();
    for (path, text) in in_folder(files, GITHUB_FOLDERS[1]) {
        let workflow = yaml(&text);
        let all = workflow["jobs"].as_object().into_iter().flatten().flat_map(|(_, job)| entries(&job["steps"]));
        let stale = all.filter(|step| step["uses"].as_str().is_some_and(|action| action.starts_with("actions/stale@")));
        steps.extend(stale.map(|step| StaleStep { path, inputs: step["with"].clone() }));
    }
    let mut layer = Layer::default();
    let mut set = |key: &str, value: Value, step: &StaleStep| {
        if !value.is_null() && value != json!([]) {
            _ = layer.set(key, value, step.path.to_owned());
        }
    };
    let is_about_answers = |step: &StaleStep| {
        step.labels("issue").iter().any(|label| crate::model::IssueSettings::default().is_needs_info(label))
    };
    let on_issues = |step: &&StaleStep| {
        (step.days("issue", "stale", 60) >= 0, is_about_answers(step), step.labels("issue").is_empty())
    };
    if let Some(step) = steps.iter().rev().max_by_key(on_issues) {
        set("issues.nudge_days", step.days("issue", "stale", 60).into(), step);
        set("issues.close_days", step.days("issue", "close", 7).into(), step);
        set("issues.stale_label", step.text(&["stale-issue-label"]).unwrap_or("Stale".to_owned()).into(), step);
        set("issues.nudge_text", step.text(&["stale-issue-message"]).into(), step);
        set("issues.close_text", step.text(&["close-issue-message"]).into(), step);
    }
    for subject in ["issue", "pr"] {
        let general = steps.iter().filter(|step| step.labels(subject).is_empty());
        let days = |step: &StaleStep| {
            Some(step.days(subject, "stale", 60)).filter(|days| *days >= 0).unwrap_or(A_CENTURY_IN_DAYS)
        };
        if let Some(step) = general.min_by_key(|step| days(step)) {
            set(&format!("tidy.{subject}_stale_days"), days(step).into(), step);
        }
    }
    for (what, step) in ["labels", "milestones", "assignees"].into_iter().zip(steps.iter().take(1).cycle()) {
        set(&format!("tidy.exempt_{what}"), steps.iter().flat_map(|step| step.exempt(what)).collect(), step);
    }
    layer
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    fn settings(inputs: &str) -> crate::model::Settings {
        let text = format!(
            "\u{feff}on:\r\n  schedule: []\r\njobs:\r\n  stale:\r\n    steps:\r\n      - uses: actions/stale@v9\r\n        with: {{{inputs}}}"
        );
        Config::default().with_workflows(&[(".github/workflows/stale.yml".to_owned(), text)].into()).settings()
    }

    #[test]
    fn a_stale_workflow_supplies_the_defaults() {
        let found = settings(
            "days-before-stale: '45', days-before-pr-stale: -1, days-before-issue-close: 5, stale-issue-message: Still there?, \
             close-issue-message: '${{ vars.BYE }}', exempt-issue-labels: 'Do Not Close, security', exempt-all-milestones: true",
        );
        assert_eq!(
            (found.issues.nudge_days, found.issues.close_days, found.issues.nudge_text.0.as_str()),
            (45, 5, "Still there?")
        );
        assert!(found.issues.close_text.0.starts_with("Closing this"));
        assert_eq!((found.issue_stale_days(), found.pr_stale_days()), (45, 36_500));
        assert_eq!(found.tidy.exempt_labels, ["Do Not Close", "security"]);
        assert_eq!(found.tidy.exempt_milestones, ["*"]);
    }

    #[test]
    fn a_workflow_for_some_labels_does_not_shorten_the_age_of_the_rest() {
        let found = settings("only-labels: needs-info, days-before-stale: 7");
        assert_eq!((found.issues.nudge_days, found.issue_stale_days()), (7, 180));
        assert_eq!(settings("[broken").issues.nudge_days, 30);
    }

    #[test]
    fn templates_are_read_as_markdown_and_as_forms() {
        let files = [
            ("bug.md", "---\r\nname: Bug\r\ntitle: '[BUG] '\r\nlabels: bug, triage\r\n---\r\n**Steps**"),
            ("config.yml", "blank_issues_enabled: false"),
            ("idea.yml", "name: Idea\ntype: Feature\nlabels: [idea]\nbody:\n- attributes: {label: Why}"),
        ];
        let files = files.map(|(name, text)| (format!(".github/ISSUE_TEMPLATE/{name}"), text.to_owned())).into();
        let found: Vec<_> = issue_templates(&files)
            .iter()
            .map(|it| format!("{}|{}|{}", it.title, it.marks.join("+"), it.body.trim()))
            .collect();
        assert_eq!(found, ["[BUG]|bug+triage|**Steps**", "|idea+Feature|### Why"]);
    }
}
