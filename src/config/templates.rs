//! A repository's issue templates, as Markdown or as forms.

use std::collections::BTreeMap;

use serde_json::Value;

use super::yaml;
use crate::domain::settings::{SavedReply, Template};
use crate::domain::snapshot::IssueTemplate;
use crate::text::{decode, regex};

pub const TEMPLATES_FOLDER: &str = ".github/ISSUE_TEMPLATE";

/// Reads the issue templates. One that cannot be read is left out with a warning.
pub fn issue_templates(
    files: &BTreeMap<String, String>,
    warnings: &mut Vec<String>,
) -> Vec<IssueTemplate> {
    let mut templates = Vec::new();
    for (path, text) in files
        .iter()
        .filter(|(path, _)| path.starts_with(TEMPLATES_FOLDER))
    {
        match template(path, text) {
            Ok(template) => templates.extend(template),
            Err(why) => warnings.push(format!("{why}; this issue template is left out.")),
        }
    }
    templates
}

/// Each contact link of the templates' `config.yml`, as a reply that points to it.
pub fn contact_links(files: &BTreeMap<String, String>) -> Vec<SavedReply> {
    let read = |name: &str| {
        let path = format!("{TEMPLATES_FOLDER}/{name}");
        yaml::read::<Value>(&path, files.get(&path)?, 0).ok()
    };
    let config = read("config.yml")
        .or_else(|| read("config.yaml"))
        .unwrap_or_default();
    let reply = |link: &Value| {
        let (name, url) = (link["name"].as_str()?, link["url"].as_str()?);
        let about = link["about"].as_str().unwrap_or_default();
        let body = format!("Thanks, @{{author}}. The place for this is [{name}]({url}). {about}");
        Some(SavedReply {
            name: name.to_owned(),
            body: Template(body.trim().to_owned()),
            close: None,
        })
    };
    config["contact_links"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(reply)
        .collect()
}

fn template(path: &str, text: &str) -> Result<Option<IssueTemplate>, String> {
    let text = decode(text.as_bytes()).map_err(|why| format!("{path}: {why}"))?;
    let mut required = Vec::new();
    let (head, body): (Value, String) = if yaml::is_yaml(path) {
        let form: Value = yaml::read(path, &text, 0)?;
        let fields = form["body"].as_array().into_iter().flatten();
        let must_be_filled = fields
            .clone()
            .filter(|field| field["validations"]["required"] == true);
        required.extend(
            must_be_filled
                .filter_map(|field| field["attributes"]["label"].as_str())
                .map(str::to_owned),
        );
        let headings = fields.filter_map(|field| field["attributes"]["label"].as_str());
        let body = headings.map(|heading| format!("### {heading}\n")).collect();
        (form, body)
    } else if let Some(parts) = regex!(r"(?s)\A---\s*\n(.*?)\n---[^\n]*(.*)").captures(&text) {
        (yaml::read(path, &parts[1], 1)?, parts[2].to_owned())
    } else {
        return Ok(None);
    };
    Ok(head.get("name").map(|_| IssueTemplate {
        path: path.to_owned(),
        title: head["title"].as_str().unwrap_or_default().trim().to_owned(),
        marks: [names(&head["labels"]), names(&head["type"])].concat(),
        body,
        required,
    }))
}

/// Reads names from a YAML list, or from a comma-separated text.
fn names(value: &Value) -> Vec<String> {
    match value {
        Value::Array(names) => names
            .iter()
            .filter_map(Value::as_str)
            .map(|name| name.trim().to_owned())
            .collect(),
        other => yaml::comma_list(other.as_str().unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_are_read_as_markdown_and_as_forms_and_a_broken_one_is_named() {
        let files = [
            (
                "bug.md",
                "---\r\nname: Bug\r\ntitle: '[BUG] '\r\nlabels: bug, triage\r\n---\r\n**Steps**",
            ),
            ("config.yml", "blank_issues_enabled: false"),
            (
                "idea.yml",
                "name: Idea\ntype: Feature\nlabels: [idea]\nbody:\n- attributes: {label: Why}",
            ),
            ("torn.md", "---\nname: Torn\ntitle: a: b\n---\n"),
        ];
        let files = files
            .map(|(name, text)| (format!(".github/ISSUE_TEMPLATE/{name}"), text.to_owned()))
            .into();
        let mut warnings = Vec::new();
        let found: Vec<_> = issue_templates(&files, &mut warnings)
            .iter()
            .map(|it| format!("{}|{}|{}", it.title, it.marks.join("+"), it.body.trim()))
            .collect();
        assert_eq!(
            found,
            ["[BUG]|bug+triage|**Steps**", "|idea+Feature|### Why"]
        );
        assert!(
            warnings[0].starts_with(".github/ISSUE_TEMPLATE/torn.md:3: "),
            "{warnings:?}"
        );
    }
}
