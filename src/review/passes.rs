//! A model's part in a review: one pass for each angle over each part of the diff, then a ruling on
//! what they found.

use std::cell::Cell;
use std::fmt::Write;

use futures_util::future::join_all;
use serde::Deserialize;

use super::files::{is_machine_made, is_test, sensitive_area};
use super::filtered::{FilteredTree, has_sensitive_name};
use crate::domain::review::{
    Bucket, Certainty, Change, ChangedFile, DiffLine, PullReview, ReviewFinding, Side, UnreadFile,
};
use crate::domain::ticket::Ticket;
use crate::llm::schema::{boolean, integer, list, object, one_of, text};
use crate::llm::{Llm, Prompt, Shape, Tier};
use crate::text::{fit, has_secret, regex};

const ANGLES: [(&str, &str); 4] = [
    (
        "correctness",
        "wrong results, missed edge cases, unhandled failures and races",
    ),
    (
        "tests",
        "behaviour that changes without a test, and tests that cannot fail",
    ),
    (
        "performance",
        "needless quadratic work, repeated queries and unbounded growth",
    ),
    (
        "security",
        "injection, missing authorisation, unsafe defaults and leaks",
    ),
];
const MOST_PARTS: usize = 40;
const FINDINGS_PER_PASS: usize = 8;
const RULED_AT_ONCE: usize = 12;

#[derive(Deserialize)]
struct Gathered {
    findings: Vec<Candidate>,
}

#[derive(Deserialize)]
struct Candidate {
    path: String,
    line: i64,
    deleted: bool,
    problem: String,
    cost: String,
    fix: String,
}

#[derive(Deserialize)]
struct Rulings {
    rulings: Vec<Decided>,
}

#[derive(Deserialize)]
struct Decided {
    candidate: i64,
    keep: bool,
    bucket: Bucket,
    confidence: Certainty,
    problem: String,
    cost: String,
    fix: String,
}

pub struct ModelPasses<'a> {
    pub llm: &'a Llm<'a>,
    pub ticket: &'a Ticket,
    pub tree: &'a FilteredTree,
    pub language: Option<&'a str>,
    /// This is called with the number of passes done and their total.
    pub progress: &'a dyn Fn(usize, usize),
}

fn numbered(line: &DiffLine) -> String {
    if line.change == Change::Header {
        "...\n".to_owned()
    } else {
        format!("{} {}{}\n", line.place().0, line.sign(), line.text)
    }
}

impl ModelPasses<'_> {
    /// Has the model review the files, and adds its findings to `review`. `files` are not redacted,
    /// so they may hold secrets.
    pub async fn add_to(&self, review: &mut PullReview, files: &[ChangedFile]) {
        let mut readable = Vec::new();
        for file in files
            .iter()
            .filter(|file| file.patch.as_ref().is_some_and(|patch| !patch.is_empty()))
        {
            let is_sensitive =
                has_sensitive_name(&file.path) || file.patch.as_deref().is_some_and(has_secret);
            let why = is_sensitive
                .then_some("filtered: it may hold a credential")
                .or(self.tree.withheld.get(&file.path).copied());
            match why.or(is_machine_made(file).then_some("generated")) {
                Some(why) => review.unread.push(UnreadFile {
                    path: file.path.clone(),
                    why: format!("not by the model: {why}"),
                }),
                None => readable.push(file),
            }
        }
        let parts = self.parts(&readable, &mut review.unread);
        let orientation = self.orientation(&readable);
        let angles = &ANGLES[..if readable.iter().any(|file| sensitive_area(file).is_some()) {
            4
        } else {
            3
        }];
        let done = Cell::new(0);
        let total = parts.len() * angles.len();
        let pass = async |(name, about): &(&str, &str), part: &String| {
            let input = format!("{orientation}\n# Diff\n{part}\nYour angle is {name}: {about}.");
            let candidate = object([
                ("path", text(300)),
                ("line", integer()),
                ("deleted", boolean()),
                ("problem", text(300)),
                ("cost", text(300)),
                ("fix", text(300)),
            ]);
            let shape = Shape::Json(object([("findings", list(candidate, FINDINGS_PER_PASS))]));
            let answer = self
                .llm
                .decide::<Gathered>(Prompt::new(
                    Tier::Cheap,
                    include_str!("../../assets/prompts/gather.md"),
                    &input,
                    shape,
                ))
                .await;
            done.set(done.get() + 1);
            (self.progress)(done.get(), total);
            answer
        };
        let mut candidates = Vec::new();
        for ((name, _), answers) in angles.iter().zip(
            join_all(
                angles
                    .iter()
                    .map(|angle| join_all(parts.iter().map(|part| pass(angle, part)))),
            )
            .await,
        ) {
            let source = format!("model ({name})");
            review.note_source(
                &source,
                answers.iter().find_map(|answer| answer.as_ref().err()),
            );
            for (at, candidate) in answers
                .into_iter()
                .flatten()
                .flat_map(|answer| answer.findings.into_iter().enumerate())
            {
                match self.grounded(candidate, &source, &readable) {
                    Some(finding) if at < FINDINGS_PER_PASS => candidates.push(finding),
                    _ => review.discarded += 1,
                }
            }
        }
        let mut ruled = self
            .rule(super::merged(candidates), &readable, "", review)
            .await;
        let is_critical = |finding: &ReviewFinding| finding.bucket == Bucket::Critical;
        if ruled
            .iter()
            .chain(&review.findings)
            .filter(|finding| is_critical(finding))
            .count()
            > super::USUAL_CRITICALS
        {
            let critical = ruled
                .extract_if(.., |finding| is_critical(finding))
                .collect();
            ruled.extend(
                self.rule(
                    critical,
                    &readable,
                    "These were ruled critical. Check each again; demote none just to have fewer.",
                    review,
                )
                .await,
            );
        }
        review.findings.extend(ruled);
        review.was_read_by_model = true;
    }

    fn parts(&self, files: &[&ChangedFile], unread: &mut Vec<UnreadFile>) -> Vec<String> {
        let room = self.llm.settings.prompt_bytes as usize * 2 / 3;
        let mut parts = Vec::<String>::new();
        for file in files {
            let heading = format!("\n## {}\n", file.path);
            let mut is_headed = false;
            for line in file.lines() {
                let text = numbered(&line);
                let is_full = parts
                    .last()
                    .is_none_or(|part| part.len() + heading.len() + text.len() > room);
                if text.len() > room || (is_full && parts.len() == MOST_PARTS) {
                    unread.push(UnreadFile {
                        path: file.path.clone(),
                        why: format!("not by the model from line {} on: oversized", line.new),
                    });
                    break;
                }
                if is_full {
                    parts.push(String::new());
                }
                parts.last_mut().expect("one was added").extend([
                    if is_full || !is_headed {
                        heading.as_str()
                    } else {
                        ""
                    },
                    &text,
                ]);
                is_headed = true;
            }
        }
        parts
    }

    /// Builds the context for every pass: the description and the changed tests, which show the
    /// intent, and a list of the files involved.
    fn orientation(&self, files: &[&ChangedFile]) -> String {
        let room = self.llm.settings.prompt_bytes as usize / 9;
        let cut = |text: String| text[..text.floor_char_boundary(room)].to_owned();
        let tests = files
            .iter()
            .filter(|file| is_test(&file.path))
            .flat_map(|file| {
                [format!("## {}\n", file.path)]
                    .into_iter()
                    .chain(file.lines().map(|line| numbered(&line)))
            });
        let mut map = String::new();
        for file in files.iter().take(50) {
            _ = writeln!(
                map,
                "- {}{}",
                file.path,
                sensitive_area(file)
                    .map(|area| format!(" (sensitive: {area})"))
                    .unwrap_or_default()
            );
        }
        let defined = files.iter().flat_map(|file| {
            regex!(r"\b(?:fn|def|func|function) (\w{4,})")
                .captures_iter(file.patch.as_deref().unwrap_or_default())
        });
        for name in defined
            .map(|found| format!("{}(", &found[1]))
            .collect::<std::collections::BTreeSet<_>>()
            .iter()
            .take(20)
        {
            let callers = self.tree.files.iter().filter(|(path, text)| {
                text.contains(name) && files.iter().all(|file| file.path != **path)
            });
            for (path, _) in callers.take(3) {
                _ = writeln!(map, "- {path} calls {name})");
            }
        }
        let description =
            crate::text::redacted(&format!("{}\n\n{}", self.ticket.title, self.ticket.body))
                .into_owned();
        format!(
            "# Description\n{}\n\n# Changed tests\n{}\n# Files\n{}",
            cut(description),
            cut(tests.take(2000).collect()),
            cut(map)
        )
    }

    fn grounded(
        &self,
        candidate: Candidate,
        source: &str,
        files: &[&ChangedFile],
    ) -> Option<ReviewFinding> {
        let line = u32::try_from(candidate.line).ok()?;
        let side = if candidate.deleted {
            Side::Left
        } else {
            Side::Right
        };
        let finding = ReviewFinding {
            path: candidate.path,
            line,
            side,
            problem: fit(&candidate.problem, 600),
            cost: fit(&candidate.cost, 600),
            fix: fit(&candidate.fix, 600),
            sources: vec![source.to_owned()],
            ..ReviewFinding::default()
        };
        (!finding.problem.is_empty() && self.code_at(&finding, files).is_some()).then_some(finding)
    }

    /// The lines around a finding, if its place exists.
    fn code_at(&self, finding: &ReviewFinding, files: &[&ChangedFile]) -> Option<String> {
        let in_diff = files
            .iter()
            .find(|file| file.path == finding.path)
            .and_then(|file| {
                let at = file
                    .lines()
                    .position(|line| line.is_at(finding.line, finding.side))?;
                Some(
                    file.lines()
                        .skip(at.saturating_sub(8))
                        .take(17)
                        .map(|line| numbered(&line))
                        .collect(),
                )
            });
        in_diff.or_else(|| {
            if finding.side != Side::Right {
                return None;
            }
            let text = self.tree.files.get(&finding.path)?;
            let at = (finding.line as usize).checked_sub(1)?;
            text.lines().nth(at)?;
            Some(
                text.lines()
                    .zip(1..)
                    .skip(at.saturating_sub(8))
                    .take(17)
                    .map(|(text, number): (_, u32)| format!("{number}  {text}\n"))
                    .collect(),
            )
        })
    }

    /// Asks the main model which candidates to keep. One that gets no ruling stays, marked as
    /// unsure.
    async fn rule(
        &self,
        candidates: Vec<ReviewFinding>,
        files: &[&ChangedFile],
        instruction: &str,
        review: &mut PullReview,
    ) -> Vec<ReviewFinding> {
        let room = self.llm.settings.prompt_bytes as usize / RULED_AT_ONCE;
        let ask = async |group: &[ReviewFinding]| {
            let mut input = format!("Pull request: {}\n", self.ticket.title);
            for (at, finding) in group.iter().enumerate() {
                let code = self.code_at(finding, files).unwrap_or_default();
                let code = &code[..code.floor_char_boundary(room)];
                _ = write!(
                    input,
                    "\n# Candidate {at}: {}:{}\n{} {} {}\n{code}",
                    finding.path, finding.line, finding.problem, finding.cost, finding.fix
                );
            }
            let task = format!(
                "{}{instruction} Write in {}.",
                include_str!("../../assets/prompts/rule.md"),
                self.language.unwrap_or("English")
            );
            let ruling = object([
                ("candidate", integer()),
                ("keep", boolean()),
                ("bucket", one_of(&["critical", "important", "optional"])),
                ("confidence", one_of(&["sure", "unsure"])),
                ("problem", text(300)),
                ("cost", text(300)),
                ("fix", text(300)),
            ]);
            self.llm
                .decide::<Rulings>(Prompt::new(
                    Tier::Main,
                    &task,
                    &input,
                    Shape::Json(object([("rulings", list(ruling, group.len()))])),
                ))
                .await
        };
        let answers = join_all(candidates.chunks(RULED_AT_ONCE).map(ask)).await;
        let mut kept = Vec::new();
        if !answers.is_empty() {
            review.note_source(
                if instruction.is_empty() {
                    "model (judging)"
                } else {
                    "model (second judging)"
                },
                answers.iter().find_map(|answer| answer.as_ref().err()),
            );
        }
        for (at, finding) in candidates.into_iter().enumerate() {
            let ruling = answers[at / RULED_AT_ONCE]
                .iter()
                .flat_map(|answer| &answer.rulings)
                .find(|ruling| ruling.candidate == (at % RULED_AT_ONCE) as i64);
            let finding = match ruling {
                Some(ruling) => {
                    let problem = Some(fit(&ruling.problem, 600))
                        .filter(|problem| !problem.is_empty())
                        .unwrap_or(finding.problem);
                    ReviewFinding {
                        bucket: ruling.bucket,
                        confidence: ruling.confidence,
                        problem,
                        cost: fit(&ruling.cost, 600),
                        fix: fit(&ruling.fix, 600),
                        ..finding
                    }
                }
                None => ReviewFinding {
                    confidence: Certainty::Unsure,
                    ..finding
                },
            };
            let has_cost = finding.bucket == Bucket::Critical
                || !regex!(r"(?i)^\W*(none|n/?a|no cost|nothing)?\W*$").is_match(&finding.cost);
            if has_cost && ruling.is_none_or(|ruling| ruling.keep) {
                kept.push(finding)
            } else {
                review.discarded += 1
            }
        }
        kept
    }
}
