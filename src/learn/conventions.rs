//! Infers an issue's type from its template, or from how its title starts. This serves where
//! history is too thin to learn from.

use super::{Family, Roles};
use crate::domain::snapshot::IssueTemplate;
use crate::domain::ticket::{Ticket, same_name};
use crate::text::regex;

/// Returns the repository's name for the issue's type, and the reason for choosing it.
pub fn by_convention<'a>(
    issue: &Ticket,
    roles: &'a Roles,
    templates: &[IssueTemplate],
) -> Option<(&'a str, String)> {
    by_template(issue, roles, templates).or_else(|| by_title(issue, roles))
}

fn of_family(family: Family, roles: &Roles) -> Option<&str> {
    roles
        .kinds
        .iter()
        .find(|kind| Family::of_label(kind) == Some(family))
        .map(String::as_str)
}

fn headings(body: &str) -> impl Iterator<Item = String> {
    let marked = body
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with('#') || line.starts_with("**"));
    marked
        .map(|line| line.trim_matches(['#', '*', ' ', ':']).to_lowercase())
        .filter(|text| !text.is_empty())
}

/// Returns the kind that the template marks its issues with, or else the one that its file is named
/// after.
fn kind_of_template<'a>(template: &IssueTemplate, roles: &'a Roles) -> Option<&'a str> {
    let is_marked = |kind: &&String| template.marks.iter().any(|mark| same_name(mark, kind));
    if let Some(kind) = roles.kinds.iter().find(is_marked) {
        return Some(kind);
    }
    let file_name = template.path.rsplit('/').next()?.to_lowercase();
    let family = file_name.split(['_', '-', '.']).find_map(Family::named)?;
    of_family(family, roles)
}

fn by_template<'a>(
    issue: &Ticket,
    roles: &'a Roles,
    templates: &[IssueTemplate],
) -> Option<(&'a str, String)> {
    if templates.is_empty() {
        return None;
    }
    let own: Vec<String> = headings(&issue.body).collect();
    let fit = |template: &IssueTemplate| {
        let kind = kind_of_template(template, roles)?;
        let prefix = template
            .title
            .split('<')
            .next()
            .unwrap_or_default()
            .trim()
            .to_lowercase();
        let has_prefix = prefix.len() > 2 && issue.title.to_lowercase().starts_with(&prefix);
        let all = headings(&template.body).count();
        let kept = headings(&template.body)
            .filter(|heading| own.contains(heading))
            .count();
        (has_prefix || (kept > 0 && 2 * kept >= all)).then(|| {
            (
                (has_prefix, kept),
                kind,
                format!("It follows the template {}", template.path),
            )
        })
    };
    let fits: Vec<_> = templates.iter().filter_map(fit).collect();
    let (best, kind, why) = fits.iter().max_by_key(|(score, ..)| *score)?;
    fits.iter()
        .all(|(score, other, _)| score < best || other == kind)
        .then(|| (*kind, why.clone()))
}

fn by_title<'a>(issue: &Ticket, roles: &'a Roles) -> Option<(&'a str, String)> {
    let tagged = regex!(r"^\s*(?:[\[(【]([\w ]+)[\])】]|([\w ]+?)(?:\([^)]*\))?!? ?[:：])")
        .captures(&issue.title);
    let tag = tagged.and_then(|found| {
        Some((
            Family::named(
                &found
                    .get(1)
                    .or(found.get(2))?
                    .as_str()
                    .trim()
                    .to_lowercase(),
            )?,
            found.get(0)?.as_str(),
        ))
    });
    let (family, start) = tag.or_else(|| {
        Some((
            Family::Question,
            regex!(r"(?i)^how (to|do|can)\b")
                .find(&issue.title)?
                .as_str(),
        ))
    })?;
    Some((
        of_family(family, roles)?,
        format!("Its title starts with \"{}\"", start.trim()),
    ))
}

/// Each field of a form, as GitHub writes it into the body: its heading, and the answer.
pub fn sections(body: &str) -> impl Iterator<Item = (&str, &str)> {
    let fields = regex!(r"(?m)^### ").split(body).skip(1);
    fields.map(|field| {
        let (heading, answer) = field.split_once('\n').unwrap_or((field, ""));
        (heading.trim(), answer.trim())
    })
}

/// Works like [`sections`], but a heading that is not in `headings` belongs to the reporter's
/// answer.
fn answers_to<'a>(headings: &[&str], body: &'a str) -> Vec<(&'a str, &'a str)> {
    if headings.is_empty() {
        return Vec::new();
    }
    let mut starts = Vec::from_iter(regex!(r"(?m)^### (.*)").find_iter(body));
    starts.retain(|line| {
        headings
            .iter()
            .any(|it| same_name(it, line.as_str()[4..].trim()))
    });
    let ends = starts
        .iter()
        .skip(1)
        .map(|it| it.start())
        .chain([body.len()]);
    let fields = starts.iter().zip(ends);
    fields
        .map(|(line, end)| (line.as_str()[4..].trim(), body[line.end()..end].trim()))
        .collect()
}

/// Returns the required fields that a bug report leaves empty in the form that it follows.
pub fn empty_fields<'a>(
    issue: &Ticket,
    family: Option<Family>,
    templates: &'a [IssueTemplate],
) -> Vec<&'a str> {
    let is_for_bugs = |form: &IssueTemplate| {
        let file_name = form
            .path
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        form.marks
            .iter()
            .any(|it| Family::of_label(it) == Some(Family::Bug))
            || file_name.contains("bug")
    };
    let forms = templates
        .iter()
        .filter(|it| !it.required.is_empty() && is_for_bugs(it));
    let headings = Vec::from_iter(
        forms
            .clone()
            .flat_map(|it| sections(&it.body))
            .map(|it| it.0),
    );
    let answers = answers_to(&headings, &issue.body);
    let answer = |heading: &str| {
        answers
            .iter()
            .find(|(own, _)| same_name(own, heading))
            .map(|it| it.1)
    };
    let kept = |form: &IssueTemplate| {
        sections(&form.body)
            .filter(|(it, _)| answer(it).is_some())
            .count()
    };
    let is_followed =
        |form: &&IssueTemplate| kept(form) > 0 && 2 * kept(form) >= sections(&form.body).count();
    let form = forms.filter(is_followed).max_by_key(|form| kept(form));
    let says_nothing =
        regex!(r"(?i)^(_no response_|n/?a|none|todo|tbd|idk|```\w*\s*```|[[:punct:]\s]*)$");
    let required = form
        .filter(|_| family.is_none_or(|it| it == Family::Bug))
        .into_iter()
        .flat_map(|it| &it.required);
    required
        .map(String::as_str)
        .filter(|it| answer(it).is_none_or(|text| says_nothing.is_match(text)))
        .collect()
}

/// The headings of the Markdown template that the issue was opened from, if nothing was added to
/// it.
pub fn parts_of_blank_template<'a>(issue: &Ticket, templates: &'a [IssueTemplate]) -> Vec<&'a str> {
    let heading = regex!(r"(?m)^(?:#+ +(.+?)|\*\*(.+?)\*\*):?\s*$");
    let written = crate::text::without_comments(&issue.body);
    for template in templates
        .iter()
        .filter(|it| it.path.to_lowercase().ends_with(".md"))
    {
        let offered =
            std::collections::HashSet::<&str>::from_iter(template.body.lines().map(str::trim));
        let is_untouched = written
            .lines()
            .map(str::trim)
            .all(|it| it.is_empty() || offered.contains(it));
        if is_untouched && heading.is_match(&written) {
            return heading
                .captures_iter(&template.body)
                .map(|it| it.extract::<1>().1[0])
                .collect();
        }
    }
    Vec::new()
}
