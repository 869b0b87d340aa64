//! What keeps coming up in reviews. Every result is information; none pre-fills an action.

use std::collections::{BTreeMap, BTreeSet};

use crate::conventions::records::documents::{self, Document, RULES_FILE};
use crate::conventions::records::{Record, Stage};
use crate::domain::item::{
    Evidence, Facts, Finding, Item, Kind, PatternFacts, Scope, Target, Urgency,
};
use crate::domain::snapshot::{LoggedCommit, Snapshot};
use crate::text::paths;
use crate::text::{regex, short_sha};

const RECURS_IN: usize = 3;
const LATEST: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
enum Recurrence {
    Category,
    Gotcha,
    File,
    Deferred,
    Design,
}

fn is_wrap_up(commit: &LoggedCommit) -> bool {
    regex!(r"(?i)\bwrap[- ]?up\b").is_match(commit.headline())
}

fn of_summary(text: &str) -> Vec<(Recurrence, String)> {
    let mut themes = Vec::new();
    for (heading, cells) in documents::table_rows(text) {
        let Some(category) = cells
            .get("category")
            .filter(|category| !category.is_empty())
        else {
            continue;
        };
        match heading.as_str() {
            "code review findings" => themes.push((Recurrence::Category, category.to_lowercase())),
            "design quality" => themes.push((Recurrence::Design, category.to_lowercase())),
            _ => continue,
        }
        themes.extend(
            cells
                .values()
                .flat_map(|cell| paths::named_in(cell))
                .map(|path| (Recurrence::File, path.to_owned())),
        );
        let is_deferred = cells
            .values()
            .any(|cell| regex!(r"(?i)^defer(red)?\b").is_match(cell));
        if is_deferred {
            themes.push((Recurrence::Deferred, category.to_lowercase()));
        }
    }
    themes
}

fn of_message(message: &str) -> Vec<(Recurrence, String)> {
    let noted = regex!(r"(?im)^[\s*-]*(category|gotcha|deferred)s?:\s*(.+?)[.\s]*$")
        .captures_iter(message)
        .map(|found| {
            let theme = [Recurrence::Gotcha, Recurrence::Deferred]
                .into_iter()
                .find(|theme| found[1].eq_ignore_ascii_case(&theme.to_string()));
            (
                theme.unwrap_or(Recurrence::Category),
                found[2].to_lowercase(),
            )
        });
    noted
        .chain(paths::named_in(message).map(|path| (Recurrence::File, path.to_owned())))
        .collect()
}

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let tree = &snapshot.tree;
    let mut summaries: Vec<_> = snapshot
        .files
        .iter()
        .filter(|(path, _)| Document::at(path) == Some(Document::ReviewSummary))
        .collect();
    summaries.sort_by_key(|(path, _)| std::cmp::Reverse((tree.changed_at.get(*path), *path)));
    let mut sources: Vec<_> = summaries
        .iter()
        .take(LATEST)
        .map(|(path, content)| {
            (
                (*path).clone(),
                of_summary(&content.readable().unwrap_or_default()),
            )
        })
        .collect();
    if sources.is_empty() {
        let is_review = |commit: &&LoggedCommit| {
            is_wrap_up(commit) || regex!(r"(?i)^review\b").is_match(commit.headline())
        };
        let recent = tree
            .log
            .iter()
            .filter(|commit| snapshot.days_since(commit.at) <= 28)
            .filter(is_review);
        sources.extend(recent.take(LATEST).map(|commit| {
            (
                short_sha(&commit.sha).to_owned(),
                of_message(&commit.message),
            )
        }));
    }
    let mut seen_in = BTreeMap::<&(Recurrence, String), BTreeSet<&String>>::new();
    for (source, themes) in sources.iter() {
        for theme in themes.iter() {
            seen_in.entry(theme).or_default().insert(source);
        }
    }
    let recurring = seen_in
        .into_iter()
        .filter(|(_, sources)| sources.len() >= RECURS_IN)
        .map(|((theme, name), sources)| pattern(*theme, name, &sources, snapshot));
    recurring
        .chain(health(snapshot))
        .map(|finding| finding.finish(snapshot))
        .collect()
}

fn pattern(
    theme: Recurrence,
    name: &str,
    sources: &BTreeSet<&String>,
    snapshot: &Snapshot,
) -> Finding {
    let (advice, rule) = match theme {
        Recurrence::Category => (
            "add a rule",
            Some(format!(
                "Check every change for {name} problems before asking for a review."
            )),
        ),
        Recurrence::Gotcha => ("add a rule", Some(format!("Mind this gotcha: {name}."))),
        Recurrence::File => ("refactor it", None),
        Recurrence::Deferred => ("give it a record", None),
        Recurrence::Design => ("extract a shared component", None),
    };
    let rules = snapshot.file(RULES_FILE).and_then(|it| it.text());
    let (advice, rule) = match rule {
        Some(rule) if rules.is_some_and(|text| text.contains(&rule)) => ("has its rule", None),
        rule => (advice, rule),
    };
    let finding = Finding::new(
        Kind::Pattern,
        Target::File {
            path: RULES_FILE.to_owned(),
        },
        format!("{theme}: {name}"),
        format!("\"{name}\" came up in {} reviews.", sources.len()),
    );
    let seen_in = sources.iter().map(ToString::to_string).collect();
    finding
        .keyed(&format!("{theme}/{name}"))
        .evidence(sources.iter().map(|source| Evidence::new(*source)))
        .facts(Facts::Pattern(Box::new(PatternFacts {
            removable: false,
            seen_in,
            rule,
        })))
        .flag(advice, Urgency::Info)
}

fn health(snapshot: &Snapshot) -> Option<Finding> {
    let shipped = snapshot
        .tree
        .log
        .iter()
        .filter(|commit| is_wrap_up(commit) && snapshot.days_since(commit.at) <= 56)
        .count();
    let records = (shipped >= RECURS_IN).then(|| Record::all_open(snapshot))?;
    let at = |stage| {
        records
            .iter()
            .filter(|record| record.facets.stage() == stage)
            .count()
    };
    let line = format!(
        "{shipped} shipped in 8 weeks; {} ready, {} in the backlog, {} parked.",
        at(Stage::Ready),
        at(Stage::Backlog),
        at(Stage::Parked)
    );
    Some(
        Finding::new(
            Kind::Health,
            Target::Scope {
                name: Scope::Patterns.to_string(),
            },
            "Project health",
            line,
        )
        .flag("for information", Urgency::Info),
    )
}
