//! The GraphQL documents in `assets/graphql`, each assembled with just the fragments that it uses.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::text::regex;

const FRAGMENTS: &str = include_str!("../../assets/graphql/fragments.graphql");
const QUERIES: &str = include_str!("../../assets/graphql/queries.graphql");
const MORE: &str = include_str!("../../assets/graphql/more.graphql");

/// Without this argument, some Enterprise Servers report a duplicate as "not planned". Older
/// servers do not know the argument.
const DUPLICATE_ARGUMENT: &str = "enableDuplicate";

/// Every GraphQL definition, by keyword and name. In the files, blank lines separate them.
static DEFINITIONS: LazyLock<BTreeMap<(&str, &str), &str>> = LazyLock::new(|| {
    let blocks = [FRAGMENTS, QUERIES, MORE]
        .into_iter()
        .flat_map(|file| regex!(r"\r?\n\r?\n").split(file));
    let named = blocks.filter_map(|block| {
        let found = regex!(r"(?m)^(query|mutation|fragment) ([[:word:]]+)").captures(block)?;
        Some((
            (found.get(1)?.as_str(), found.get(2)?.as_str()),
            &block[found.get(0)?.start()..],
        ))
    });
    named.collect()
});

pub fn query_names() -> impl Iterator<Item = &'static str> {
    DEFINITIONS
        .keys()
        .filter(|(keyword, _)| *keyword == "query")
        .map(|(_, name)| *name)
}

pub fn is_mutation(operation: &str) -> bool {
    DEFINITIONS.contains_key(&("mutation", operation))
}

#[cfg(test)]
pub fn operation_names() -> impl Iterator<Item = &'static str> {
    let operations = DEFINITIONS.keys().filter(|(it, _)| *it != "fragment");
    operations.map(|(_, name)| *name)
}

fn fields_marked_optional() -> impl Iterator<Item = &'static str> {
    let lines = DEFINITIONS.values().copied().flat_map(str::lines);
    lines.filter_map(optional_field)
}

#[cfg(test)]
pub fn optional_fields() -> Vec<String> {
    fields_marked_optional().map(str::to_owned).collect()
}

/// Whether a document can do without the field or argument.
pub fn is_optional(field: &str) -> bool {
    field == DUPLICATE_ARGUMENT || fields_marked_optional().any(|name| name == field)
}

fn optional_field(line: &str) -> Option<&str> {
    Some(
        regex!(r"^\s*(?:\.\.\. on [[:word:]]+ \{ |[[:word:]]+: )?([[:word:]]+).*# optional")
            .captures(line)?
            .get(1)?
            .as_str(),
    )
}

/// Builds an operation's document, with its `each` line repeated `batch` times and without the
/// optional fields in `without`.
pub fn assemble(operation: &str, batch: usize, without: &[String]) -> String {
    let definition = ["query", "mutation"]
        .into_iter()
        .find_map(|keyword| DEFINITIONS.get(&(keyword, operation)));
    let definition =
        definition.unwrap_or_else(|| panic!("assets/graphql has no operation {operation}"));
    let variables = |found: &regex::Captures| {
        (0..batch)
            .map(|n| format!("$v{n}: {}", &found[1]))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut document = expand(
        &regex!(r"\$v: ([[:word:]]+!)").replace(definition, variables),
        batch,
        without,
    );
    let mut included: Vec<String> = Vec::new();
    loop {
        let mut spreads = regex!(r"\.\.\.([[:word:]]+)")
            .captures_iter(&document)
            .map(|found| found[1].to_owned());
        let Some(name) = spreads.find(|name| !included.contains(name)) else {
            break;
        };
        document += &expand(DEFINITIONS[&("fragment", name.as_str())], batch, without);
        included.push(name);
    }
    if without.iter().any(|name| name == DUPLICATE_ARGUMENT) {
        document = document.replace(&format!("({DUPLICATE_ARGUMENT}: true)"), "");
    }
    document
}

/// Halves the first page of each paged connection `halvings` times, down to one node.
pub fn narrowed(document: &str, halvings: u32) -> String {
    let halve = |found: &regex::Captures| {
        let usual: usize = found[1].parse().expect("it is digits");
        format!("(first: {}", (usual >> halvings).max(1))
    };
    regex!(r"\(first: (\d{2,3})")
        .replace_all(document, halve)
        .into_owned()
}

fn expand(definition: &str, batch: usize, without: &[String]) -> String {
    let mut text = String::new();
    for line in definition.lines() {
        let (code, remark) = line
            .split_once('#')
            .map_or((line.trim(), ""), |(code, remark)| {
                (code.trim(), remark.trim())
            });
        if remark == "each" {
            text.extend(
                (0..batch).map(|n| format!("a{n}{}\n", code[1..].replace("$v", &format!("$v{n}")))),
            );
        } else if optional_field(line).is_some_and(|field| without.iter().any(|name| name == field))
        {
            text += remark
                .split_once("else ")
                .map_or("", |(_, substitute)| substitute);
            text.push('\n');
        } else {
            text += code;
            text.push('\n');
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_repeats_its_line_and_variable() {
        let document = assemble("ObjectIds", 2, &[]);
        assert!(document.contains("$v0: String!, $v1: String!"));
        assert!(
            document.contains(
                "a0: object(expression: $v0) { oid }\na1: object(expression: $v1) { oid }"
            )
        );
    }

    #[test]
    fn dropping_a_field_drops_its_fragments_or_brings_its_substitute() {
        assert!(assemble("Pulls", 1, &[]).contains("fragment Checks"));
        let older = assemble(
            "Pulls",
            1,
            &["statusCheckRollup".into(), "fullDatabaseId".into()],
        );
        assert!(
            !older.contains("fragment Checks")
                && !older.contains("fullDatabaseId")
                && older.contains("databaseId")
        );
    }
}
