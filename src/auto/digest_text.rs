//! Tells the digest's own lines from those that people have added, which are kept byte for byte.

use std::collections::HashSet;

use super::digest::{APPLIED, Digest, FUNNEL, MUTATED, REVIEW, key_of, keyed};
use crate::conventions::records::Fence;
use crate::domain::markers;
use crate::text::{digest, regex};

const RECEIPTS_TO_A_LINE: usize = 100;

fn receipt(row: &str) -> String {
    digest([row.trim_end()])[..8].to_owned()
}

/// Returns hidden lines with a hash of each row in these lists. By them the next run tells its own
/// rows from a person's lines that look the same.
pub fn receipts(lists: &str) -> String {
    let all: Vec<String> = lists
        .lines()
        .filter(|line| line.starts_with("- #"))
        .map(receipt)
        .collect();
    all.chunks(RECEIPTS_TO_A_LINE)
        .map(|chunk| markers::digest_receipts(chunk) + "\n")
        .collect()
}

#[derive(Clone, Copy, PartialEq)]
enum DigestSection {
    Preamble,
    Applied,
    Mutated,
    Review,
    Funnel,
    Other,
}

/// Follows the text line by line, and recognises the lines that every run writes anew.
struct Rebuilt<'a> {
    /// The hashes of the list rows that the last run wrote, or `None` if the digest has no
    /// receipts.
    receipts: Option<HashSet<&'a str>>,
    /// The lines of the lists that this run will write.
    coming: HashSet<&'a str>,
    /// How many more rows the last list's heading announced.
    rows_left: usize,
    is_in_own_table: bool,
}

impl Rebuilt<'_> {
    fn takes(&mut self, line: &str, section: DigestSection) -> bool {
        let list_heading = regex!(concat!(
            r"^\*\*(?:Pending authorization|Blocked|Backlog):\*\* (\d+)",
            r"(?: records (?:awaiting a grant|hit their retry ceiling",
            r"|with no stage label))?$",
        ));
        if let Some(found) = list_heading.captures(line) {
            self.rows_left = found[1].parse().unwrap_or_default();
            return true;
        }
        if regex!(r"^- #\d+: ").is_match(line) && key_of(line).is_none() {
            let is_announced = self.rows_left > 0;
            let is_ours = match &self.receipts {
                Some(receipts) => {
                    receipts.contains(receipt(line).as_str()) || self.coming.contains(line)
                }
                None => is_announced,
            };
            // A run that died between two parts may have left rows under the funnel's heading.
            let is_ours = is_ours
                && (is_announced
                    || matches!(section, DigestSection::Review | DigestSection::Funnel));
            self.rows_left = self.rows_left.saturating_sub(is_ours.into());
            return is_ours;
        }
        match section {
            DigestSection::Preamble => regex!(concat!(
                r"^(# Tidy GitHub-Triage Digest|Last updated: \d{4}-\S+",
                r"|\*\*Not read:\*\* the \w+ scope, whose rows are kept\..*)$",
            ))
            .is_match(line),
            DigestSection::Funnel => self.takes_from_funnel(line),
            _ => false,
        }
    }

    fn takes_from_funnel(&mut self, line: &str) -> bool {
        let is_table_heading =
            ["| Transition | Median | Sample size |", "| Origin | Rate |"].contains(&line);
        let is_rule = self.is_in_own_table && regex!(r"^(\|---)+\|$").is_match(line);
        self.is_in_own_table = is_table_heading;
        let figures = regex!(
            r"(?x)^( \|\ (Shaping|Grant
            |Build)\ latency\ \(\w+\ →\ \w+\)\ \|\ [\d.]+\ \w+\ \|\ \d+\ \|
                   | \|\ (human|capture|dispatch|\w+-health)\ \|\ \d+%\ \(\d+/\d+\)\ \|
                   | Retry\ rate:\ \d+%\ \(\d+/\d+\ across\ sampled\ records\)
                   | Wontfix\ rate\ by\ origin: )$"
        );
        is_table_heading || is_rule || figures.is_match(line)
    }
}

/// `coming_lists` are the lists that will be written in place of those in the text.
pub fn parse(text: &str, coming_lists: &str) -> Digest {
    let receipts: HashSet<&str> = text
        .lines()
        .filter_map(markers::read_digest_receipts)
        .flatten()
        .collect();
    let mut rebuilt = Rebuilt {
        receipts: Some(receipts).filter(|receipts| !receipts.is_empty()),
        coming: coming_lists.lines().collect(),
        rows_left: 0,
        is_in_own_table: false,
    };
    let mut digest = Digest::default();
    let mut section = DigestSection::Preamble;
    let mut fence = Fence::default();
    let mut seen_rows = HashSet::new();
    let mut follows_own_line = true;
    let lines: Vec<&str> = text.split_terminator('\n').collect();
    for (at, &written) in lines.iter().enumerate() {
        let line = written.trim_end();
        if markers::is_digest_line(line) {
            continue;
        }
        let is_code = fence.takes_if_closed(line, &lines[at + 1..]);
        if !is_code && line.starts_with("## ") && key_of(line).is_none() {
            let own = [
                (APPLIED, DigestSection::Applied),
                (MUTATED, DigestSection::Mutated),
                (REVIEW, DigestSection::Review),
                (FUNNEL, DigestSection::Funnel),
            ];
            section = own
                .into_iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(line))
                .map_or(DigestSection::Other, |(_, it)| it);
            if section != DigestSection::Other {
                follows_own_line = true;
                continue;
            }
        }
        if !is_code && rebuilt.takes(line, section) {
            follows_own_line = true;
            continue;
        }
        let row = if section == DigestSection::Review {
            keyed(line)
        } else {
            line.to_owned()
        };
        let key = if is_code { None } else { key_of(&row) };
        let is_done_row = matches!(section, DigestSection::Applied | DigestSection::Mutated)
            && regex!(r"^- .* — .* — \d{4}-\S+$").is_match(line);
        // Repeated rows are dropped, because a run that died between two parts leaves some in both.
        let identity = key.or((is_done_row && !is_code).then_some(line));
        if identity.is_some_and(|identity| !seen_rows.insert(identity.to_owned())) {
            continue;
        }
        let part = match section {
            _ if key.is_some() => &mut digest.review,
            DigestSection::Preamble => &mut digest.preamble,
            DigestSection::Applied => &mut digest.applied,
            DigestSection::Mutated => &mut digest.mutated,
            DigestSection::Review => &mut digest.review,
            DigestSection::Funnel => &mut digest.funnel_notes,
            DigestSection::Other => &mut digest.appendix,
        };
        // Blank lines around rebuilt lines are dropped, because they are rebuilt too.
        if line.is_empty()
            && part
                .last()
                .is_none_or(|last| follows_own_line && last.trim().is_empty())
        {
            continue;
        }
        follows_own_line &= line.is_empty();
        part.push(if identity.is_some() {
            row.clone()
        } else {
            written.to_owned()
        });
    }
    let Digest {
        preamble,
        applied,
        mutated,
        review,
        funnel_notes,
        appendix,
    } = &mut digest;
    for part in [preamble, applied, mutated, review, funnel_notes, appendix] {
        while part.pop_if(|last| last.trim().is_empty()).is_some() {}
    }
    digest
}
