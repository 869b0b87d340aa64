//! The conventions of a record's text: sections, trigger lines, dependencies and fingerprints.

use std::ops::Range;

use jiff::civil::Date;

use super::lines::Lines;
use crate::domain::markers;
use crate::text::{regex, without_quotes};

pub const CURRENT_STATE: &str = "Current State";
pub const DELIVERABLES: &str = "Deliverables";
pub const ACCEPTANCE: &str = "Acceptance Criteria";
/// A record has its sections in this order.
pub const SECTIONS: [&str; 5] = [
    CURRENT_STATE,
    DELIVERABLES,
    ACCEPTANCE,
    "Technical Approach",
    "Gotchas",
];

/// The level and text of a heading.
pub(super) fn heading(line: &str) -> Option<(usize, &str)> {
    let found = regex!(r"^ {0,3}(#{1,6})\s+(.*?)[\s:#]*$").captures(line)?;
    Some((found[1].len(), found.get(2)?.as_str()))
}

pub(super) fn is_named(title: &str, name: &str) -> bool {
    title
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .eq_ignore_ascii_case(name)
}

/// Whether the line is a trigger line or an HTML comment. Such a line is about the record, and
/// belongs to no section.
pub(super) fn is_metadata_line(line: &str) -> bool {
    is_trigger_line(line) || regex!(r"^\s*<!--.*-->\s*$").is_match(line)
}

fn is_trigger_line(line: &str) -> bool {
    regex!(r"(?i)^\s*\*\*(trigger|watched paths)(:\*\*|\*\*:)").is_match(line)
        || line.starts_with(markers::DEFERRED_AT)
}

/// The trigger lines, each with the lines that its sentence is wrapped onto.
fn trigger_lines(lines: &Lines) -> Vec<Range<usize>> {
    let goes_on = |at: &usize| {
        lines
            .get(*at)
            .trim_start()
            .starts_with(|c: char| c.is_lowercase() || c == '(')
    };
    let is_date = |at: &usize| regex!(r"^\s*\d{4}-\d\d-\d\d").is_match(lines.get(*at));
    let starts = lines.unfenced().filter(|(_, line)| is_trigger_line(line));
    let with_rest = |(start, line): (usize, &str)| {
        let may_wrap = line.to_lowercase().contains("**trigger");
        let wrapped = (start + 1..lines.len())
            .take_while(|at| may_wrap && (goes_on(at) || is_date(at)))
            .count();
        start..start + 1 + wrapped
    };
    starts.map(with_rest).collect()
}

/// The lines under a `## ` heading.
pub(super) fn section(lines: &Lines, name: &str) -> Option<Range<usize>> {
    let mut headings = lines
        .unfenced()
        .filter_map(|(at, line)| Some((at, heading(line).filter(|(level, _)| *level <= 2)?)));
    let (start, _) = headings.find(|(_, (level, title))| *level == 2 && is_named(title, name))?;
    Some(start + 1..headings.next().map_or(lines.len(), |(at, _)| at))
}

pub fn section_text(body: &str, name: &str) -> String {
    let lines = Lines::new(body);
    section(&lines, name)
        .into_iter()
        .flatten()
        .map(|at| lines.get(at))
        .filter(|line| !is_metadata_line(line))
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}

/// What follows a list item's marker and checkbox, as written.
pub fn list_item(line: &str) -> Option<&str> {
    Some(
        regex!(r"^ ?(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(.*)")
            .captures(line)?
            .get(1)?
            .as_str(),
    )
}

pub(super) fn item_text(line: &str) -> Option<&str> {
    list_item(line).map(str::trim)
}

pub fn count_items(section_text: &str) -> usize {
    Lines::new(section_text)
        .unfenced()
        .filter(|(_, line)| item_text(line).is_some())
        .count()
}

pub fn is_shaped(body: &str) -> bool {
    [CURRENT_STATE, DELIVERABLES, ACCEPTANCE]
        .iter()
        .all(|name| !section_text(body, name).is_empty())
}

pub fn blockers(body: &str) -> Vec<u64> {
    if !regex!(r"(?i)blocked by #").is_match(body) {
        return Vec::new();
    }
    regex!(r"(?im)^blocked by #(\d+)")
        .captures_iter(&without_quotes(body))
        .filter_map(|found| found[1].parse().ok())
        .collect()
}

pub fn fingerprint(body: &str) -> Option<String> {
    if !markers::mentions_fingerprint(body) {
        return None;
    }
    markers::read_fingerprint(&without_quotes(body)).map(str::to_owned)
}

/// Whether one text has all that another says, whatever their spacing and fingerprints.
pub fn holds_text_of(holder: &str, text: &str) -> bool {
    let words = |text: &str| {
        let said = markers::without_fingerprints(text);
        said.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    words(holder).contains(&words(text))
}

/// Parses a date such as `2027-03-01`, `1 March 2027` or `Mar 1st, 2027`. It refuses `1/3/2027`, in
/// which the month is ambiguous.
fn read_date(written: &str) -> Option<Date> {
    let plain = regex!(r"(?i)(\d)(?:st|nd|rd|th)\b|\bof\b|[,.]").replace_all(written, "$1");
    let plain = plain.replace('/', "-");
    ["%Y-%m-%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"]
        .into_iter()
        .find_map(|format| Date::strptime(format, &plain).ok())
}

/// When a parked record is to wake.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trigger {
    pub condition: String,
    pub paths: Vec<String>,
    /// When a parked record was deferred again. It is recorded here because neither its label nor
    /// its stage changes then.
    pub renewed_at: Option<jiff::Timestamp>,
}

impl Trigger {
    pub fn read(body: &str) -> Option<Self> {
        let lines = Lines::new(body);
        let joined = |range: Range<usize>| {
            range
                .map(|at| lines.get(at).trim())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let all: Vec<String> = trigger_lines(&lines).into_iter().map(joined).collect();
        let value = |name: &str| {
            let line = all
                .iter()
                .rfind(|line| line[2..].to_lowercase().starts_with(name))?;
            let (_, value) = line.split_once(':')?;
            Some(value.strip_prefix("**").unwrap_or(value).trim().to_owned())
        };
        let condition = value("trigger");
        let paths = value("watched");
        (condition.is_some() || paths.is_some()).then(|| Self {
            renewed_at: markers::read_deferred_at(body),
            ..Self::new(
                condition.unwrap_or_default(),
                split_paths(&paths.unwrap_or_default()),
            )
        })
    }

    /// Makes a trigger that watches `paths`, and also the files that its condition names.
    pub fn new(condition: String, mut paths: Vec<String>) -> Self {
        let product = regex!(r"(?i)^(node|next|nuxt|vue|react|three|d3|chart|express|ember)\.js$");
        for path in crate::text::paths::named_in(&condition) {
            if !product.is_match(path) && !paths.iter().any(|known| known == path) {
                paths.push(path.to_owned());
            }
        }
        Self {
            condition,
            paths,
            renewed_at: None,
        }
    }

    /// The condition that [`Self::awaited_record`] reads.
    pub fn until_closed(id: u64, is_issue: bool) -> String {
        let kind = if is_issue { "#" } else { "record " };
        format!("when {kind}{id} is closed")
    }

    pub fn awaited_record(&self) -> Option<u64> {
        let pattern =
            regex!(r"(?i)^(?:when|once|after) (?:#|record )(\d+) is (?:closed|done|merged)\.?$");
        pattern.captures(&self.condition)?[1].parse().ok()
    }

    /// Returns the day to wake on. Of several dates it is the latest that follows a word such as
    /// "after", or else the latest.
    ///
    /// An `Err` holds text that looks like a date but cannot be read as one.
    pub fn date(&self) -> Result<Option<Date>, String> {
        let pattern = regex!(concat!(
            r"(?i)(?:(?<cue>\b(?:after|until|till|revisit|wake|not before)\W+",
            r"(?:on\W+)?)|(?<past>\b(?:agreed|decided|discussed|parked|deferred|noted",
            r"|written|filed|since|as of)\W+(?:on\W+)?))?",
            r"(?<date>\b\d{4}[-/]\d{1,2}[-/]\d{1,2}|\b\d{1,2}[/.]\d{1,2}[/.]20\d\d\b",
            r"|\b(?:\d{1,2}(?:st|nd|rd|th)? +(?:of +)?",
            r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?",
            r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? +\d{1,2}",
            r"(?:st|nd|rd|th)?),? +\d{4}\b)",
        ));
        let mut dates = Vec::new();
        // A date as in "Agreed 2026-01-05" is skipped, because it tells when the record was parked.
        for found in pattern
            .captures_iter(&self.condition)
            .filter(|found| found.name("past").is_none())
        {
            let date = read_date(&found["date"]).filter(|date| date.year() > 1000);
            dates.push((
                found.name("cue").is_some(),
                date.ok_or_else(|| found["date"].to_owned())?,
            ));
        }
        Ok(dates.into_iter().max().map(|(_, date)| date))
    }

    pub fn lines(&self) -> Vec<String> {
        let paths = self
            .paths
            .iter()
            .map(|path| crate::text::code(path))
            .collect::<Vec<_>>()
            .join(", ");
        [format!("**Trigger:** {}", self.condition)]
            .into_iter()
            .chain((!paths.is_empty()).then(|| format!("**Watched paths:** {paths}")))
            .chain(self.renewed_at.map(markers::deferred_at))
            .collect()
    }

    /// Returns the line of watched paths to add, if the text names them only in its trigger's
    /// words.
    pub fn missing_line(&self, text: &str) -> Option<String> {
        let line = self
            .lines()
            .into_iter()
            .find(|it| it.starts_with("**Watched"));
        line.filter(|_| !regex!(r"(?im)^\s*\*\*watched paths").is_match(text))
    }

    /// The text with these trigger lines in place of any earlier ones.
    pub fn written_into(&self, text: &str) -> String {
        let mut lines = Lines::new(text);
        let earlier = trigger_lines(&lines);
        for range in earlier.iter().rev() {
            lines.splice::<String>(range.clone(), []);
        }
        let end = lines.after_content(lines.len());
        match earlier.first() {
            Some(first) => lines.insert(first.start, self.lines()),
            None => lines.insert(
                end,
                (end > 0).then(String::new).into_iter().chain(self.lines()),
            ),
        }
        lines.to_string()
    }
}

pub fn split_paths(list: &str) -> Vec<String> {
    // A comma within braces belongs to its glob.
    let parts = regex!(r"(?:\{[^}]*\}|[^,])+").find_iter(list).map(|path| {
        path.as_str()
            .trim()
            .trim_matches('`')
            .trim()
            .trim_start_matches("./")
    });
    parts
        .filter(|path| !path.is_empty())
        .map(str::to_owned)
        .collect()
}
