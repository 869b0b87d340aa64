//! The package and the versions that Dependabot and Renovate name in a pull request.

use crate::text::regex;

/// Returns the package's name, old version and new version, if exactly one package is updated.
pub fn bump_in<'a>(title: &'a str, body: &'a str) -> Option<[&'a str; 3]> {
    let in_title = regex!(
        r"(?i)\b(?:bump|update) (\S+) (?:requirement )?from ((?:[~>=]+ )?\S+) to ((?:[~>=]+ )?\S+)"
    );
    // When Dependabot updates several packages together, it writes such a line for each.
    if regex!(r"(?m)^Updates `").find_iter(body).nth(1).is_some() {
        return None;
    }
    if let Some(found) = in_title.captures(title) {
        return Some(found.extract().1.map(|it| it.trim_matches('`')));
    }
    // Renovate writes a table with a row for each package. The release notes that follow are cut
    // off, because they may have tables too.
    let table = body.split("\n---").next()?;
    let row = regex!(r"(?m)^\| *\[?([^\s\]|]+)[^\n]*?`([^`\n]+)` *(?:->|→) *`([^`\n]+)`");
    let mut rows = Vec::from_iter(row.captures_iter(table).map(|it| it.extract().1));
    rows.dedup();
    rows.pop().filter(|_| rows.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_package_is_read_from_a_title_or_a_table_and_several_are_not() {
        let row = |name: &str| {
            format!("| [{name}](https://x.example) | dependencies | [`1.0.1` → `1.0.2`](x) |\n")
        };
        for (title, body, expected) in [
            (
                "ci: bump a/b from 6 to 7 in /web",
                String::new(),
                Some(["a/b", "6", "7"]),
            ),
            (
                "Update rake requirement from ~> 1.2 to ~> 1.3",
                String::new(),
                Some(["rake", "~> 1.2", "~> 1.3"]),
            ),
            ("Bump the actions group with 3 updates", String::new(), None),
            (
                "Update Rust crate serde to v1.0.2",
                row("serde"),
                Some(["serde", "1.0.1", "1.0.2"]),
            ),
            (
                "Bump a from 1.0 to 1.1",
                "Updates `a`\nUpdates `b`".to_owned(),
                None,
            ),
            ("Update all", row("serde") + &row("toml"), None),
        ] {
            assert_eq!(bump_in(title, &body), expected, "{title}");
        }
    }
}
