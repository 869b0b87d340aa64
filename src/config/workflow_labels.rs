//! The labels that a workflow may wait for.

use std::collections::BTreeSet;

use crate::text::regex;

/// Returns every text in the workflow that may be a label, in lower case. It errs towards too many,
/// since a label that is missed could set something off.
pub fn labels_named_in(workflow: &str) -> BTreeSet<String> {
    let text = workflow.to_lowercase();
    if !text.contains("label") {
        return BTreeSet::new();
    }
    // Quotes nest, as in `fromJSON('["a"]')`, so each kind is looked for by itself.
    let places = [
        regex!(r"'([^'\n]*)'"),
        regex!(r#""([^"\n]*)""#),
        regex!(r"(?m)^[ \t]*- +(.+)$"),
        regex!(r"(?m)labels?[\w-]*:[ \t]+(.+)$"),
    ];
    let found = places.iter().flat_map(|place| place.captures_iter(&text));
    let values = found.map(|it| {
        it.extract::<1>().1[0]
            .split(" #")
            .next()
            .unwrap_or_default()
    });
    values
        .flat_map(|value| value.split(',').chain([value]))
        .map(|name| {
            name.trim_matches(|c: char| c.is_whitespace() || "[]".contains(c))
                .to_owned()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_label_is_found_in_a_condition_a_list_or_an_input() {
        let workflow = r#"
jobs:
  docs:
    if: contains(github.event.pull_request.labels.*.name, 'Safe to test') || contains(fromJSON('["a", "b"]'), x)
    with:
      only-labels: bug, needs info # why
      labels:
        - run agent
"#;
        let named = super::labels_named_in(&workflow.replace('\n', "\r\n"));
        for label in ["safe to test", "a", "b", "bug", "needs info", "run agent"] {
            assert!(named.contains(label), "{label}: {named:?}");
        }
        assert!(!named.contains("docs"));
    }
}
