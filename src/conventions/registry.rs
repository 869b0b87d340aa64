//! Where the doc registry and the repository have drifted apart.

use crate::conventions::records::documents;
use crate::conventions::records::registry::{self, PATH, Registry};
use crate::domain::action::Action;
use crate::domain::item::{Evidence, Finding, Item, Kind, Target, Urgency};
use crate::domain::snapshot::{PathPattern, Snapshot, Tree};
use crate::text::{Pattern, regex};

fn row(name: &str, title: &str, reason: String) -> Finding {
    Finding::new(
        Kind::Registry,
        Target::File {
            path: PATH.to_owned(),
        },
        title,
        reason,
    )
    .keyed(name)
}

fn fix(from: Option<&str>, to: Option<&str>, covers: Option<String>) -> Action {
    Action::FixRegistry {
        from: from.map(str::to_owned),
        to: to.map(str::to_owned),
        covers,
    }
}

pub fn scan(snapshot: &Snapshot) -> Vec<Item> {
    let mut drifted = Vec::new();
    let problems = match (snapshot.file(PATH), snapshot.tree.unreadable.get(PATH)) {
        (None, None) => Vec::new(),
        (None, Some(why)) => vec![(1, why.clone())],
        (Some(content), _) => match content.readable().map(|text| registry::parse(&text)) {
            Err(why) => vec![(content.first_undecodable_line(), why)],
            Ok(registry) => {
                drifted = drift(&registry, snapshot);
                registry.problems
            }
        },
    };
    let target = Target::File {
        path: PATH.to_owned(),
    };
    let mut items: Vec<Item> = Finding::malformed(Kind::Registry, target, PATH, &problems)
        .into_iter()
        .chain(drifted)
        .map(|finding| finding.finish(snapshot))
        .collect();
    // One path may stand in several rows; one fix mends them all.
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| seen.insert(item.id.clone()));
    items
}

fn drift(registry: &Registry, snapshot: &Snapshot) -> Vec<Finding> {
    let tree = &snapshot.tree;
    let mut findings = Vec::new();
    for entry in &registry.rows {
        let place = Evidence::new(format!("{PATH}:{}", entry.line));
        for doc in entry.docs.iter().filter(|doc| {
            PathPattern::new(doc).is_some_and(|pattern| !pattern.is_glob() && !tree.has(doc))
        }) {
            let renamed = tree.renames.get(doc).filter(|new| tree.has(new));
            let reason = renamed.map_or_else(
                || format!("{doc} does not exist."),
                |new| format!("{doc} was renamed to {new}."),
            );
            findings.push(row(doc, doc, reason).evidence([place.clone()]).propose(
                fix(Some(doc), renamed.map(String::as_str), None),
                Urgency::High,
            ));
        }
        for (written, pattern) in entry
            .patterns
            .iter()
            .filter_map(|written| Some((written, PathPattern::new(written)?)))
        {
            let names_file = !pattern.is_glob() && regex!(r"\.\w+$").is_match(written);
            let folder = if names_file {
                pattern
                    .literal
                    .rsplit_once('/')
                    .map_or("", |(folder, _)| folder)
            } else {
                &pattern.literal
            };
            if written.contains('/') && !folder.is_empty() && !tree.has(folder) {
                findings.push(
                    match renamed_folder(folder, tree) {
                        Some(new) => {
                            row(written, written, format!("{folder} was renamed to {new}."))
                                .propose(
                                    fix(
                                        Some(written),
                                        Some(&written.replacen(folder, &new, 1)),
                                        None,
                                    ),
                                    Urgency::High,
                                )
                        }
                        None => row(
                            written,
                            written,
                            format!("The pattern {written} names a folder that does not exist."),
                        )
                        .flag("dead pattern", Urgency::High),
                    }
                    .evidence([place.clone()]),
                );
            }
        }
    }
    // Uncovered docs are sought only if every row can be read, since an unreadable row may cover
    // them.
    if registry.problems.is_empty() {
        findings.extend(uncovered(registry, snapshot));
    }
    findings.extend(registry.tier.and_then(|tier| tier_too_low(tier, snapshot)));
    findings
}

/// Where every renamed file of a folder went, if they all went to one place.
fn renamed_folder(folder: &str, tree: &Tree) -> Option<String> {
    let moves = tree.renames.iter().filter_map(|(old, new)| {
        Some(
            new.strip_suffix(
                old.strip_prefix(folder)
                    .filter(|rest| rest.starts_with('/'))?,
            ),
        )
    });
    let places: std::collections::BTreeSet<&str> = moves.flatten().collect();
    places
        .first()
        .filter(|new| places.len() == 1 && tree.has_folder(new))
        .map(|new| (*new).to_owned())
}

fn docs(tree: &Tree) -> impl Iterator<Item = &String> {
    tree.paths.iter().filter(|path| {
        *path != PATH
            && regex!(r"^docs/.*\.md$").is_match(path)
            && !regex!(r"^docs/(plans|journeys|superpowers)/").is_match(path)
    })
}

fn uncovered(registry: &Registry, snapshot: &Snapshot) -> Vec<Finding> {
    let entries = || registry.rows.iter().flat_map(|row| &row.docs);
    // A doc that an entry is about to be repointed to needs no row of its own.
    let renamed = entries()
        .filter(|doc| !snapshot.tree.has(doc))
        .filter_map(|doc| snapshot.tree.renames.get(doc));
    let patterns: Vec<_> = entries()
        .chain(renamed)
        .filter_map(|doc| PathPattern::new(doc))
        .collect();
    let finding = |path: &String| {
        let title = snapshot
            .file(path)
            .and_then(|content| documents::title(&content.readable().ok()?))
            .unwrap_or_else(|| documents::topic(path));
        row(path, path, format!("{path} has no row."))
            .propose(fix(None, Some(path), Some(title)), Urgency::Low)
    };
    docs(&snapshot.tree)
        .filter(|path| !patterns.iter().any(|pattern| pattern.matches(path)))
        .map(finding)
        .collect()
}

fn tier_too_low(tier: u8, snapshot: &Snapshot) -> Option<Finding> {
    let tree = &snapshot.tree;
    let matching = |pattern: &Pattern| {
        tree.paths
            .iter()
            .filter(|path| pattern.is_match(path))
            .count()
    };
    let readme_lines = snapshot.file("README.md").map_or(0, |content| {
        content
            .bytes()
            .split_inclusive(|&byte| byte == b'\n')
            .count()
    });
    let is_monorepo = matching(regex!(
        r"^(pnpm-workspace\.yaml|lerna\.json|nx\.json|turbo\.json|go\.work)$"
    )) > 0
        || matching(regex!(concat!(
            r"^(packages|apps|crates|services)/[^/]+/",
            r"(package\.json|Cargo\.toml|go\.mod|pyproject\.toml)$",
        ))) > 1;
    let signs = [
        (3, is_monorepo, "it is a monorepo"),
        (
            3,
            matching(regex!(
                r"\.tf$|^(terraform|k8s|kubernetes|helm|infra|infrastructure)/"
            )) > 0,
            "it has infrastructure code",
        ),
        (3, docs(tree).count() >= 5, "it has five or more docs"),
        (2, readme_lines > 200, "its README is over 200 lines"),
        (2, tree.has("CONTRIBUTING.md"), "it has a CONTRIBUTING.md"),
        (
            2,
            tree.contributors > 3,
            "it has more than three contributors",
        ),
    ];
    let (needed, _, why) = signs
        .into_iter()
        .find(|(needed, holds, _)| *holds && *needed > tier)?;
    Some(
        row(
            "tier",
            "Tier",
            format!("The registry says tier {tier}, but {why}, which makes it tier {needed}."),
        )
        .flag("tier too low", Urgency::Info),
    )
}
