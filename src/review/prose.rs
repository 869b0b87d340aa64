//! Findings as a colleague would write them.

use crate::model::{Bucket, Certainty, ReviewFinding};
use crate::text::{defused, one_line, redacted, regex};

/// Outside code: no arrows, tildes, dashes, emoji or filler.
pub fn plain(text: &str) -> String {
    let clean = |part: &str| {
        let changes = [
            (
                regex!(
                    r"(?i)\b(great (job|work)|nice work|as an ai[^,.]*|it('s| is) worth noting( that)?|i hope this helps)\b[,.!:]? *"
                ),
                "",
            ),
            (regex!(r" *(-+>|=+>|[→⇒⟶➜➔]) *"), " to "),
            (regex!(r" *(<-+|[←⇐]) *"), " from "),
            (regex!(r"~ ?(\d)"), "about $1"),
            (regex!(r" *—+ *| +(–|--) +"), ", "),
            (
                regex!(
                    r"[~\u{2190}-\u{21ff}\u{2600}-\u{27bf}\u{2b00}-\u{2bff}\u{1f000}-\u{1faff}\u{fe0f}\u{200d}] ?"
                ),
                "",
            ),
        ];
        changes
            .into_iter()
            .fold(part.to_owned(), |text, (pattern, by)| {
                pattern.replace_all(&text, by).into_owned()
            })
    };
    let text = one_line(&redacted(text));
    let parts = text.split_inclusive('`').enumerate().map(|(at, part)| {
        if at % 2 == 0 {
            clean(part)
        } else {
            part.to_owned()
        }
    });
    parts.collect::<String>().trim().to_owned()
}

fn sentence(text: &str) -> String {
    let text = plain(text);
    let mut chars = text.trim_end_matches(['.', ' ']).chars();
    let whole: String = chars
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(chars)
        .collect();
    if whole.is_empty() || whole.ends_with(['?', '!', '。']) {
        whole
    } else {
        whole + "."
    }
}

impl ReviewFinding {
    /// A question, if there is doubt.
    pub fn statement(&self) -> String {
        let problem = sentence(&self.problem);
        if self.confidence == Certainty::Unsure && !problem.contains('?') {
            format!("{problem} Is that intended?")
        } else {
            problem
        }
    }

    pub fn draft(&self) -> String {
        let weight = match (self.bucket, self.confidence) {
            (Bucket::Critical, Certainty::Sure) => "This needs fixing before merge.",
            (Bucket::Critical, Certainty::Unsure) => "If not, this needs fixing before merge.",
            (Bucket::Important, Certainty::Sure) => "This is worth fixing.",
            (Bucket::Important, Certainty::Unsure) => "If not, it is worth fixing.",
            (Bucket::Optional, _) => "This is minor.",
        };
        let parts = [
            self.statement(),
            weight.to_owned(),
            sentence(&self.cost),
            sentence(&self.fix),
        ];
        self.text.clone().unwrap_or_else(|| {
            defused(
                &parts
                    .into_iter()
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        })
    }
}
