//! What a review bot has found, without its markup. The forms are those of CodeRabbit and Copilot.

use super::Prose;
use crate::text::{capitalised, regex};

/// A finding that a bot lists in its review's body, because it has no line in the diff or is minor.
#[derive(Debug, PartialEq)]
pub struct ListedFinding {
    /// The finding's place, as `path:line`.
    pub place: String,
    pub text: String,
}

impl Prose<'_> {
    /// The severity that a bot's comment opens with, and the words after it.
    pub fn severity_and_finding(&self) -> (Option<String>, &str) {
        let text = self.text().trim_start();
        // The tag is a line of italic words, such as `_Potential issue_ | _Major_`, or a badge.
        let tag = regex!(
            r"(?x) ^ (?: [^\n]* \| \ * )? _ [^\w\n]* ([A-Za-z][A-Za-z\ ]{1,22}) _ \ * (?: \r?\n
            | $ )
            | ^ (?: \*\* )? (?: <sub> )* !\[ (\w+) [^\]\n]* \] \( [^)\n]* \) (?: </sub> )*"
        );
        match tag.captures(text) {
            Some(found) => {
                let name = found
                    .get(1)
                    .or(found.get(2))
                    .map(|it| capitalised(it.as_str()));
                (name, text[found.get_match().end()..].trim_start())
            }
            None => (None, text),
        }
    }

    pub fn listed_findings(&self) -> Vec<ListedFinding> {
        let mut findings: Vec<ListedFinding> = Vec::new();
        let mut path = String::new();
        // These track how many folded sections are open, and the depths at which the list and its
        // current finding began.
        let (mut depth, mut list_depth, mut finding_depth) = (0_usize, None, None);
        for line in self
            .body
            .lines()
            .map(|it| it.trim_start_matches('>').trim())
        {
            depth = (depth + line.matches("<details").count())
                .saturating_sub(line.matches("</details>").count());
            list_depth.take_if(|it| depth < *it);
            finding_depth.take_if(|it| depth < *it);
            if let Some(title) = regex!(r"<summary>(.+?) \(\d+\)</summary>").captures(line) {
                if regex!(r"(?i)outside diff|nitpick|suppressed").is_match(&title[1])
                    && list_depth.is_none()
                {
                    list_depth = Some(depth);
                }
                title[1].clone_into(&mut path);
                continue;
            }
            let start = regex!(r"^`(\d+(?:-\d+)?)`: *(.*)|^\*\*(\S+:\d+)\*\*$").captures(line);
            if let Some(start) = start.filter(|_| list_depth.is_some()) {
                finding_depth = Some(depth);
                findings.push(match start.get(3) {
                    Some(place) => ListedFinding {
                        place: place.as_str().to_owned(),
                        text: String::new(),
                    },
                    None => ListedFinding {
                        place: format!("{path}:{}", &start[1]),
                        text: start[2].to_owned(),
                    },
                });
            } else if let Some(finding) = findings.last_mut()
                && finding_depth == Some(depth)
                && !line.starts_with('<')
                && line != "---"
            {
                finding.text.extend(["\n", line]);
            }
        }
        for finding in &mut findings {
            finding.text = finding.text.trim().to_owned();
        }
        findings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bot_s_severity_is_parted_from_its_finding() {
        for (body, severity, finding) in [
            (
                "_⚠️ Potential issue_ | _🟠 Major_\n\n**Leak.**",
                Some("Major"),
                "**Leak.**",
            ),
            (
                "![medium](https://x.example/m.svg)\n\nRename it.",
                Some("Medium"),
                "Rename it.",
            ),
            ("Use `_x_` here.", None, "Use `_x_` here."),
        ] {
            let prose = Prose::of(body);
            assert_eq!(
                prose.severity_and_finding(),
                (severity.map(str::to_owned), finding)
            );
        }
    }

    #[test]
    fn findings_are_taken_from_the_lists_of_a_review_and_from_nothing_else() {
        let body = "> <details>\n> <summary>⚠️ Outside diff range comments \
            (2)</summary><blockquote>\n> <details>\n\
            > <summary>src/a.rs (2)</summary><blockquote>\n> `10-12`: **Leak.**\n> It stays open.\n\
            > <details>\n> <summary>Prompt</summary>\n> Boilerplate\n> </details>\n> ---\n\
            > `30`: **Typo.**\n\
            > </blockquote></details>\n> </blockquote></details>\n\
            <details>\n<summary>Additional comments (1)</summary>\n`5`: LGTM\n</details>\n\
            <details>\n<summary>Comments suppressed due to low confidence (1)</summary>\n\n\
            **b.py:7**\n* Unused.\n</details>\nAn advertisement";
        let found = Prose::of(body).listed_findings();
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| (it.place.as_str(), it.text.as_str()))),
            [
                ("src/a.rs:10-12", "**Leak.**\nIt stays open."),
                ("src/a.rs:30", "**Typo.**"),
                ("b.py:7", "* Unused.")
            ]
        );
    }
}
