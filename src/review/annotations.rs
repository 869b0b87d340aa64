//! CI annotations and SARIF results as findings.

use crate::domain::review::{
    Annotation, AnnotationLevel, AnnotationPlace, Bucket, Certainty, Change, ChangedFile,
    ReviewFinding,
};
use crate::text::{count, fit, regex};

fn is_about_style(note: &Annotation) -> bool {
    let formatter = regex!(concat!(
        r"(?i)\b(prettier|rustfmt|gofmt|gofumpt|goimports|fmt|black|isort|clang-format",
        r"|format(ter|ting)?|stylelint|checkstyle|editorconfig|pycodestyle|markdownlint",
        r"|style)\b",
    ));
    let rule = regex!(concat!(
        r"(?i)^([EW][1235]\d\d|[DIQ]\d{3})$|^(style|layout|@stylistic|prettier)/",
        r"|^(indent|quotes|semi|max-len|comma-dangle|eol-last|no-trailing-spaces)$",
    ));
    let message = regex!(concat!(
        r"(?i)trailing whitespace|line (is )?too long|would reformat",
        r"|not (properly )?formatted|missing semicolon",
    ));
    // A job such as "fmt, clippy, test" reports more than style.
    let others = regex!(r"(?i)\b(tests?|lint|clippy|build|compile|mypy|tsc|vet|types?)\b");
    let is_formatter = formatter.is_match(&note.rule.tool) && !others.is_match(&note.rule.tool);
    let is_tagged = note
        .rule
        .tags
        .iter()
        .any(|tag| ["style", "formatting"].contains(&tag.to_lowercase().as_str()));
    note.security_severity < 7.0
        && (is_formatter
            || rule.is_match(&note.rule.id)
            || message.is_match(&note.message)
            || is_tagged)
}

/// The lines that a change adds, by file.
struct AddedLines<'a>(Vec<(&'a String, Vec<u32>)>);

impl AddedLines<'_> {
    /// Returns the changed file that `place` names, and the first added line within its range.
    fn at(&self, place: &AnnotationPlace) -> Option<(&String, u32)> {
        let written = place.path.trim_start_matches("./");
        let is_absolute = written.starts_with('/') || written.contains(":/");
        let ends_with = |path: &str| {
            path.len() >= place.least_length
                && written
                    .strip_suffix(path)
                    .is_some_and(|rest| rest.ends_with('/'))
        };
        let candidates = self
            .0
            .iter()
            .filter(|(path, _)| written == *path || (is_absolute && ends_with(path)));
        let (path, lines) = candidates.max_by_key(|(path, _)| path.len())?;
        let (first, last) = place.lines;
        let line = *lines.get(lines.partition_point(|line| *line < first))?;
        (line <= last.max(first)).then_some((*path, line))
    }
}

/// The findings on changed lines, and how many annotations gave none.
#[derive(Default)]
pub struct Sorted {
    pub findings: Vec<ReviewFinding>,
    pub elsewhere: usize,
    /// How many annotations were left out as mere notes or as matters of style.
    pub minor: usize,
}

impl Sorted {
    pub fn left_out(&self) -> Vec<String> {
        let counts = [
            (self.elsewhere, "on no changed line"),
            (self.minor, "left out as notes or style"),
        ];
        let occurring = counts.into_iter().filter(|(results, _)| *results > 0);
        occurring
            .map(|(results, why)| format!("{} {why}", count(results, "result")))
            .collect()
    }
}

pub fn sort(notes: &[Annotation], source: &str, files: &[ChangedFile]) -> Sorted {
    let added_in = |file: &ChangedFile| {
        file.lines()
            .filter(|line| line.change == Change::Added)
            .map(|line| line.new)
            .collect()
    };
    let added = AddedLines(
        files
            .iter()
            .map(|file| (&file.path, added_in(file)))
            .collect(),
    );
    let mut sorted = Sorted::default();
    for note in notes {
        let Some((path, line)) = note.places.iter().find_map(|place| added.at(place)) else {
            sorted.elsewhere += 1;
            continue;
        };
        match finding(note, source, path, line) {
            Some(finding) if !is_about_style(note) => sorted.findings.push(finding),
            _ => sorted.minor += 1,
        }
    }
    sorted
}

fn finding(note: &Annotation, source: &str, path: &str, line: u32) -> Option<ReviewFinding> {
    let (bucket, cost) = match note.level {
        _ if note.security_severity >= 7.0 => (
            Bucket::Critical,
            "The scanner rates it as a serious security risk",
        ),
        AnnotationLevel::Error => (Bucket::Important, "The check counts it as an error"),
        AnnotationLevel::Warning => (
            Bucket::Optional,
            "The warning would stay, and hide later ones",
        ),
        AnnotationLevel::Note => return None,
    };
    let names = [note.rule.tool.as_str(), &note.rule.id];
    let by = names
        .into_iter()
        .filter(|name| !name.is_empty())
        .collect::<Vec<_>>()
        .join(", ");
    Some(ReviewFinding {
        bucket,
        confidence: Certainty::Sure,
        path: path.to_owned(),
        line,
        problem: fit(&crate::text::redacted(&note.message), 400),
        cost: cost.to_owned(),
        fix: format!(
            "Resolve what {} reports, or suppress it with a reason",
            if by.is_empty() { "the tool" } else { &by }
        ),
        sources: vec![source.to_owned()],
        ..ReviewFinding::default()
    })
}
