//! A `CODEOWNERS` file: who is to review which paths.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// The possible paths of the file, in the order in which GitHub looks.
pub const CODE_OWNERS_FILES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

#[derive(Clone, Debug, Default)]
pub struct CodeOwners {
    globs: GlobSet,
    /// The owners for each glob. Owners given as e-mail addresses cannot be named, and are left
    /// out.
    owners: Vec<Vec<String>>,
}

impl CodeOwners {
    /// Parses the file, and also returns the numbers of unreadable lines, which GitHub skips as
    /// well.
    pub fn parse(text: &str) -> (Self, Vec<usize>) {
        let mut globs = GlobSetBuilder::new();
        let mut owners = Vec::new();
        let mut unreadable = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            let words = crate::text::regex!(r"(?:\\.|\S)+").find_iter(line);
            let mut words = words
                .map(|it| it.as_str())
                .take_while(|it| !it.starts_with('#'));
            let Some(pattern) = words.next() else {
                continue;
            };
            let named: Vec<&str> = words.collect();
            let built = as_globs(pattern).into_iter().map(|glob| {
                GlobBuilder::new(&glob)
                    .literal_separator(true)
                    .backslash_escape(true)
                    .build()
            });
            match built.collect::<Result<Vec<_>, _>>() {
                Ok(built)
                    if !pattern.starts_with('!') && named.iter().all(|it| it.contains('@')) =>
                {
                    let logins = named.iter().filter_map(|it| it.strip_prefix('@'));
                    let logins: Vec<String> = logins.map(str::to_owned).collect();
                    for glob in built {
                        globs.add(glob);
                        owners.push(logins.clone());
                    }
                }
                _ => unreadable.push(number),
            }
        }
        match globs.build() {
            Ok(globs) => (Self { globs, owners }, unreadable),
            Err(_) => (Self::default(), (1..=text.lines().count()).collect()),
        }
    }

    /// The owners of a path. The last line that matches decides.
    pub fn of(&self, path: &str) -> &[String] {
        let last = self.globs.matches(path).into_iter().max();
        last.map_or(&[], |at| &self.owners[at])
    }

    pub fn everyone(&self) -> impl Iterator<Item = &String> {
        self.owners.iter().flatten()
    }
}

/// Converts a pattern to globs. It matches as in `.gitignore`, except that `docs/*` does not reach
/// into subfolders.
fn as_globs(pattern: &str) -> Vec<String> {
    let bare = pattern.trim_end_matches('/');
    let anchored = match bare.strip_prefix('/') {
        Some(from_root) => from_root.to_owned(),
        None if bare.contains('/') => bare.to_owned(),
        None => format!("**/{bare}"),
    };
    if bare.is_empty() {
        vec!["**".to_owned()]
    } else if pattern.ends_with('/') {
        vec![format!("{anchored}/**")]
    } else if pattern.ends_with("/*") {
        vec![anchored]
    } else {
        vec![format!("{anchored}/**"), anchored]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_line_decides_and_a_bad_one_is_named() {
        let text = "# Owners\r\n* @all\r\n*.js @js a@example.com # web\r\n/docs/* @acme/docs\r\n\
            logs/ @ops\r\n/src/gen\r\nmy\\ file @spaced\r\n!x @no\r\nlib mira";
        let (owners, unreadable) = CodeOwners::parse(text);
        assert_eq!(unreadable, [8, 9]);
        for (path, expected) in [
            ("README", "all"),
            ("web/app.js", "js"),
            ("docs/a.md", "acme/docs"),
            ("docs/deep/a.md", "all"),
            ("var/logs/today", "ops"),
            ("src/gen/table.js", ""),
            ("a/my file", "spaced"),
        ] {
            assert_eq!(owners.of(path).join(" "), expected, "{path}");
        }
    }
}
