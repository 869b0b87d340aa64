//! File paths and code, as people write them in prose.

use crate::text::regex;

pub fn is_doc(path: &str) -> bool {
    regex!(r"(?i)(^|/)docs/|\.(md|mdx|rst|adoc)$|^(readme|changelog|contributing)$").is_match(path)
}

pub fn is_test(path: &str) -> bool {
    regex!(r"(^|/)(tests?|__tests__|fixtures)/|(^|/)test_[^/]*$|(_test|\.test|\.spec)\.[^/]*$")
        .is_match(path)
}

fn has_extension(path: &str) -> bool {
    regex!(r"\.[A-Za-z][A-Za-z0-9]{0,9}$").is_match(path)
}

/// Words that could be paths, with addresses and line numbers left out.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let found = regex!(r"\w+://\S+|[\w.@/*-]+")
        .find_iter(text)
        .map(|word| word.as_str());
    found.filter(|word| !word.contains("://")).map(|word| {
        word.trim_matches('*')
            .trim_end_matches(['.', '-'])
            .trim_start_matches("./")
    })
}

fn is_path(word: &str) -> bool {
    let in_usual_folder = regex!(concat!(
        r"^(\.\w+|src|lib|libs|bin|cmd|pkg|app|apps|docs?|tests?|scripts?|tools|crates",
        r"|packages|internal|include|config|assets|web|server|client|hooks)/",
    ));
    let bare_file = regex!(
        r"(?x)^[\w.-]+\.(rs|py|go|rb|js|mjs|cjs|jsx|ts|tsx|c|h|cc|cpp|hpp|cs|java|kt|swift|php|pl
        |lua|sh|bash|zsh|ps1|sql|ex|exs|erl|hs|ml|scala|dart|zig
          |html|css|scss|vue|svelte|json|toml|ya?ml|xml|ini|cfg|conf|lock|am|ac|m4|cmake|gradle|md
          |mdx|rst|adoc|txt)$
          |^(Makefile|Dockerfile|Justfile|Gemfile|Rakefile)$"
    );
    match word.contains('/') {
        // A slash alone does not make a path, as `and/or` shows.
        true => {
            word.contains(char::is_alphabetic)
                && (has_extension(word) || word.ends_with('/') || in_usual_folder.is_match(word))
        }
        false => bare_file.is_match(word),
    }
}

pub fn named_in(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| is_path(word))
}

/// Returns the paths in a line from a list of affected areas, where anything shaped like a path
/// counts as one.
pub fn listed_in(line: &str) -> Vec<&str> {
    let shaped = |word: &&str| {
        is_path(word) || is_doc(word) || regex!(r"^\.?[\w-]{2,}(/[\w.-]+)+$|^\.\w+$").is_match(word)
    };
    words(line)
        .filter(shaped)
        .filter(|word| !regex!(r"(?i)^(and/or|read/write|input/output)$").is_match(word))
        .collect()
}

pub fn has_code_token(text: &str) -> bool {
    let mut backticked = regex!(r"`([^`\n]+)`").captures_iter(text);
    backticked.any(|span| !is_doc(span[1].trim()))
        || regex!(r"\w\(\)").is_match(text)
        || named_in(text).any(|path| path.contains('/') && has_extension(path) && !is_doc(path))
}
