//! YAML files of a repository's `.github` folder.

use serde::de::DeserializeOwned;

pub fn is_yaml(path: &str) -> bool {
    [".yml", ".yaml"]
        .iter()
        .any(|extension| path.to_lowercase().ends_with(extension))
}

/// `lines_before` is how many lines of the file precede the text. The error names the file and
/// line.
pub fn read<T: DeserializeOwned>(path: &str, text: &str, lines_before: u64) -> Result<T, String> {
    serde_saphyr::from_str(text).map_err(|error| {
        let line = lines_before
            + error
                .location()
                .map_or(1, |location| location.line().max(1));
        let message = error.without_snippet().to_string();
        let cause = crate::text::regex!(r",? at line \d+,? column \d+").replace_all(&message, "");
        format!("{path}:{line}: {}", crate::text::fit(&cause, 120))
    })
}

/// The entries of a text with commas, or with one to a line.
pub fn comma_list(text: &str) -> Vec<String> {
    text.split([',', '\n'])
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect()
}
