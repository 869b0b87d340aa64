//! The built-in checks. They read the diff and run none of it.

use std::collections::HashSet;

use super::files::{is_code, is_machine_made, is_test};
use crate::domain::review::{Bucket, Certainty, Change, ChangedFile, DiffLine, ReviewFinding};
use crate::text::{leaked, regex};

pub const SOURCE: &str = "built-in checks";
const BRANCHES_WORTH_A_TEST: isize = 5;
/// Longer lines are data or minified, and are searched only for credentials.
const LONGEST_LINE: usize = 1000;

/// The texts of a finding: the problem, its cost and its fix.
type Words<'a> = [&'a str; 3];

/// A line of a file's diff, with the facts that the checks need about it.
struct CodeLine<'a> {
    diff: DiffLine<'a>,
    /// The line's code without comments, and with its strings emptied.
    bare: String,
    is_in_test: bool,
}

struct File<'a> {
    file: &'a ChangedFile,
    lines: Vec<CodeLine<'a>>,
}

impl<'a> File<'a> {
    fn new(file: &'a ChangedFile) -> Self {
        let is_code = is_code(&file.path);
        let is_test_file = is_test(&file.path);
        let comment = if regex!(r"\.(py|rb|sh|bash|exs?)$").is_match(&file.path) {
            regex!(r"#.*")
        } else {
            regex!(r"//.*|/\*.*|^\s*\* .*")
        };
        // In Rust a single quote may open a lifetime.
        let strings = if file.path.ends_with(".rs") {
            regex!(r#""(\\.|[^"\\])*"|'(\\.|[^'\\])'"#)
        } else {
            regex!(r#""(\\.|[^"\\])*"|'(\\.|[^'\\])*'|`[^`]*`"#)
        };
        let mut is_in_test = is_test_file;
        let line = |diff: DiffLine<'a>| {
            let text = if is_code && diff.text.len() <= LONGEST_LINE {
                diff.text
            } else {
                ""
            };
            // In a Rust file, everything from the first test to the end counts as test code.
            let opens_tests = text.contains("test")
                && regex!(r"#\[(\w+::)?test\b|\bmod tests? \{").is_match(text);
            is_in_test = opens_tests || is_in_test;
            let emptied = strings.replace_all(text, "\"\"");
            CodeLine {
                diff,
                bare: comment.replace(&emptied, "").trim().to_owned(),
                is_in_test,
            }
        };
        Self {
            file,
            lines: file.lines().map(line).collect(),
        }
    }

    fn finding(
        &self,
        line: &DiffLine,
        bucket: Bucket,
        confidence: Certainty,
        words: Words,
    ) -> ReviewFinding {
        let [problem, cost, fix] = words.map(str::to_owned);
        let (line, side) = line.place();
        ReviewFinding {
            bucket,
            confidence,
            path: self.file.path.clone(),
            line,
            side,
            problem,
            cost,
            fix,
            sources: vec![SOURCE.to_owned()],
            ..ReviewFinding::default()
        }
    }

    fn changed(&self, change: Change) -> impl Iterator<Item = (usize, &CodeLine<'a>)> {
        self.lines
            .iter()
            .enumerate()
            .filter(move |(_, line)| line.diff.change == change)
    }
}

pub fn run(files: &[ChangedFile]) -> Vec<ReviewFinding> {
    let files: Vec<File> = files
        .iter()
        .filter(|file| !is_machine_made(file))
        .map(File::new)
        .collect();
    let removed: HashSet<&str> = files
        .iter()
        .flat_map(|file| file.changed(Change::Removed))
        .map(|(_, line)| line.diff.text.trim())
        .collect();
    let mut found = Vec::new();
    for file in &files {
        let kept: Vec<&CodeLine> = file
            .lines
            .iter()
            .filter(|line| line.diff.change != Change::Removed)
            .collect();
        for (at, line) in kept
            .iter()
            .enumerate()
            .filter(|(_, line)| line.diff.change == Change::Added)
        {
            let around = (
                at.checked_sub(1).map(|at| kept[at]),
                kept.get(at + 1).copied(),
            );
            // A line that only moved brings in nothing new, so it is checked only for credentials.
            let is_new = !removed.contains(line.diff.text.trim());
            if let Some(leak) = credential(file, line, around.1) {
                found.push(leak);
            } else if is_new {
                found.extend(on_line(file, line, around));
            }
        }
        found.extend(conflicts(file).chain(destructive_migration(file)));
    }
    found.extend(
        deleted_tests(&files)
            .into_iter()
            .chain(untested_branches(&files)),
    );
    found
}

fn credential(file: &File, line: &CodeLine, next: Option<&CodeLine>) -> Option<ReviewFinding> {
    let what = leaked(line.diff.text, next.map_or("", |next| next.diff.text))?;
    let words = [
        &format!("{what} is committed here"),
        "Anyone who can read the history can use it",
        "Revoke it, take it out, and read it from the environment or a secret store",
    ];
    let confidence = if line.is_in_test {
        Certainty::Unsure
    } else {
        Certainty::Sure
    };
    Some(file.finding(&line.diff, Bucket::Critical, confidence, words))
}

fn on_line(
    file: &File,
    line: &CodeLine,
    (above, below): (Option<&CodeLine>, Option<&CodeLine>),
) -> Option<ReviewFinding> {
    let text = line.diff.text;
    let bare = line.bare.as_str();
    let is_conditional = above.is_some_and(|above| above.bare.starts_with("if "));
    let disables = regex!(concat!(
        r"^#\[ignore\b|\b(it|test|describe|context|suite)\.(skip|only)\(",
        r"|^(xit|xdescribe|fit|fdescribe)\(\x22",
        r"|^@(pytest\.mark\.skip|unittest\.skip|Disabled|Ignore)\b",
    ));
    let (bucket, confidence, words) = if bare.is_empty() {
        return None;
    } else if disables.is_match(bare) || (bare.starts_with("t.Skip") && !is_conditional) {
        (
            Bucket::Critical,
            Certainty::Unsure,
            [
                "A test is disabled or singled out here",
                "What no longer runs can break unnoticed",
                "Let it run, or say why it cannot",
            ],
        )
    } else if line.is_in_test {
        return None;
    } else if regex!(r"\bdbg!\(|^debugger;?$|^breakpoint\(\)$|\bpdb\.set_trace\(\)|^binding\.pry$")
        .is_match(bare)
    {
        (
            Bucket::Important,
            Certainty::Sure,
            [
                "A debugging aid is left in",
                "It would print or halt in production",
                "Remove it",
            ],
        )
    } else if swallows_error(line, below) {
        (
            Bucket::Important,
            Certainty::Unsure,
            [
                "An error is swallowed by an empty handler",
                "A failure would go unseen",
                "Handle it, pass it on, or say why it is safe to ignore",
            ],
        )
    } else {
        (
            Bucket::Critical,
            Certainty::Unsure,
            danger(text, bare, &file.file.path)?,
        )
    };
    Some(file.finding(&line.diff, bucket, confidence, words))
}

/// Whether the line opens an empty error handler. It looks at the text with its comments, since a
/// comment in the handler shows that ignoring the error is intended.
fn swallows_error(line: &CodeLine, below: Option<&CodeLine>) -> bool {
    let text = line.diff.text.trim();
    let next = below.map_or("", |below| below.diff.text.trim());
    let opens =
        regex!(r"(\bcatch\s*(\([\w\s.|:]*\))?|^if err != nil|^Err\(_\) =>)\s*\{(\s*\},?)?$");
    (opens.is_match(text)
        && (text.contains('{') && text.trim_end_matches(',').ends_with('}') || next == "}"))
        || (regex!(r"^except( \w*Exception( as \w+)?)?:( pass)?$").is_match(text)
            && (text.ends_with("pass") || next == "pass"))
}

fn danger(text: &str, bare: &str, path: &str) -> Option<Words<'static>> {
    let interpolates = || {
        regex!(concat!(
            r#"\$\{|#\{|\bf["'].*\{|format!\(.*\{|["']\s*\+\s*[A-Za-z_]"#,
            r#"|["']\s*%\s*[(A-Za-z_]|["']\.format\(|Sprintf\(|\$[a-z_]\w*.*""#,
        ))
        .is_match(text)
    };
    let is_sql = || {
        regex!(concat!(
            r#"["'`]\s*(SELECT\s.+\sFROM\s|INSERT INTO\s|UPDATE\s.+\sSET\s|DELETE FROM\s)"#,
            r#"|(?i)["'`]\s*(select\s.+\sfrom|delete from)\s\w+\swhere\s"#,
        ))
        .is_match(text)
            && !bare.contains("sql\"\"")
    };
    let is_shell = || {
        regex!(concat!(
            r#"\b(os\.system|os\.popen|execSync|shell_exec|system)\("#,
            r#"|(^|[^.\w]|child_process\.)exec\(|shell\s*=\s*True"#,
        ))
        .is_match(bare)
            || regex!(r#""-c"\)?\s*[,.]"#).is_match(text)
    };
    let is_markup = regex!(concat!(
        r#"\.(inner|outer)HTML\s*\+?=\s*[^=\s"]"#,
        r#"|dangerouslySetInnerHTML\s*=\s*\{\{?\s*(__html:\s*)?[^"\s{_]"#,
    ))
    .is_match(bare)
        || (bare.contains("innerHTML") && bare.contains('=') && interpolates());
    let is_eval = !path.ends_with(".rs")
        && regex!(r#"(^|[^.\w])eval\(\s*[^")\s]"#).is_match(bare)
        && !regex!(r"\b(def|function|func|fn) eval").is_match(bare);
    let skips_tls = regex!(concat!(
        r"\bverify\s*=\s*False|rejectUnauthorized\s*:\s*false",
        r"|InsecureSkipVerify\s*[:=]\s*true",
        r"|danger_accept_invalid_(certs|hostnames)\(true\)|=\s*ssl\.CERT_NONE",
        r"|VERIFYPEER,\s*(0|false)",
    ));
    Some(if is_sql() && interpolates() {
        [
            "An SQL statement is built by interpolation",
            "A crafted value could read or change any data",
            "Pass the values as bound parameters",
        ]
    } else if is_shell() && interpolates() {
        [
            "A shell command is built by interpolation",
            "A crafted value could run any command",
            "Pass the arguments as a list, without a shell",
        ]
    } else if is_markup {
        [
            "A value is written as raw HTML",
            "A crafted value could run script in the page",
            "Set it as text, or sanitise it",
        ]
    } else if is_eval {
        [
            "A value is given to eval",
            "A crafted value could run any code",
            "Parse it instead",
        ]
    } else if skips_tls.is_match(bare) {
        [
            "TLS verification is turned off",
            "Anyone on the network could pose as the server",
            "Leave it on, and trust the certificate instead",
        ]
    } else {
        return None;
    })
}

fn conflicts(file: &File) -> impl Iterator<Item = ReviewFinding> {
    let mut is_open = false;
    let is_marker = |text: &str, marker: &str| {
        text.strip_prefix(marker)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    file.changed(Change::Added).filter_map(move |(_, line)| {
        let opens = is_marker(line.diff.text, "<<<<<<<");
        let closes = is_marker(line.diff.text, ">>>>>>>");
        let is_first = opens || (closes && !is_open);
        is_open = opens || (is_open && !closes);
        is_first.then(|| {
            file.finding(
                &line.diff,
                Bucket::Critical,
                Certainty::Sure,
                [
                    "A merge conflict marker is committed",
                    "The file is broken as it stands",
                    "Finish the merge",
                ],
            )
        })
    })
}

fn destructive_migration(file: &File) -> Vec<ReviewFinding> {
    let path = &file.file.path;
    let is_forward = regex!(r"(?i)migrat|(^|/)alembic/").is_match(path)
        && !regex!(r"(?i)(^|[/._-])(down|rollback|undo|revert)[._/-]|\.md$").is_match(path)
        && !is_test(path);
    if !is_forward {
        return Vec::new();
    }
    let direction = regex!(concat!(
        r"(?i)(?:def |function |async |fn |void |exports\.|--.*\W|^\s*)(up|down)",
        r"(?:grade)?\s*(?:[(=:]|$)",
    ));
    let destruction = regex!(r"(?i)\b(drop[ _]?(table|column)|truncate\s+(table|\w+\s*;))");
    let words = [
        "This migration destroys data",
        "It cannot be brought back once the migration has run",
        "Stop using it first and drop it in a later release, with a backup",
    ];
    let mut found = Vec::new();
    let mut is_down = false;
    for CodeLine { diff, .. } in &file.lines {
        if diff.change == Change::Removed {
            continue;
        }
        if let Some(named) = direction.captures(diff.text) {
            is_down = named[1].eq_ignore_ascii_case("down");
        }
        let destroys =
            destruction.is_match(diff.text) && !regex!(r"^\s*(--|#|//)").is_match(diff.text);
        if destroys && !is_down && diff.change == Change::Added {
            found.push(file.finding(diff, Bucket::Critical, Certainty::Unsure, words));
        }
    }
    found
}

fn defines_test(line: &CodeLine) -> bool {
    regex!(
        r#"^#\[(\w+::)?test\b|^(async )?def test|^func Test|^@Test\b|^(it|test)\(""|^TEST(_F)?\("#
    )
    .is_match(&line.bare)
}

/// Returns the sum of `count` over the added lines, minus its sum over the removed lines.
fn growth(files: &[File], count: impl Fn(&CodeLine) -> usize) -> isize {
    let total = |change| {
        files
            .iter()
            .flat_map(|file| file.changed(change))
            .map(|(_, line)| count(line))
            .sum::<usize>() as isize
    };
    total(Change::Added) - total(Change::Removed)
}

/// Finds tests that were deleted while their code stays. Tests that move, are merged into a table
/// or are deleted with their code do not count.
fn deleted_tests(files: &[File]) -> Vec<ReviewFinding> {
    let lines = |change| {
        files
            .iter()
            .flat_map(move |file| file.changed(change).map(|(_, line)| line))
    };
    let words = |line: &'_ CodeLine| {
        line.bare
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let definition =
        regex!(r"\b(?:fn|def|func|function|class|struct|enum|trait|mod|macro_rules!) (\w+)");
    let defined = |change| {
        lines(change)
            .filter(|line| !line.is_in_test)
            .filter_map(|line| Some(definition.captures(&line.bare)?[1].to_owned()))
            .collect::<HashSet<_>>()
    };
    let gone = &defined(Change::Removed) - &defined(Change::Added);
    let tested: HashSet<String> = lines(Change::Removed)
        .filter(|line| line.is_in_test)
        .flat_map(words)
        .collect();
    let test_lines = |change| {
        lines(change)
            .filter(|line| line.is_in_test && !line.bare.is_empty())
            .count()
    };
    let was_reworked = 2 * test_lines(Change::Added) >= test_lines(Change::Removed);
    let loses_code = files
        .iter()
        .any(|file| file.file.is_deleted && is_code(&file.file.path) && !is_test(&file.file.path))
        || !gone.is_disjoint(&tested);
    if growth(files, |line| defines_test(line).into()) >= 0 || was_reworked || loses_code {
        return Vec::new();
    }
    let losers = files
        .iter()
        .filter(|file| growth(std::slice::from_ref(file), |line| defines_test(line).into()) < 0);
    let words = [
        "A test is deleted while the code that it covers stays",
        "That code can now break unnoticed",
        "Keep the test, or say what covers this now",
    ];
    losers
        .filter_map(|file| {
            let (_, line) = file
                .changed(Change::Removed)
                .find(|(_, line)| defines_test(line))?;
            Some(file.finding(&line.diff, Bucket::Critical, Certainty::Unsure, words))
        })
        .collect()
}

fn untested_branches(files: &[File]) -> Option<ReviewFinding> {
    let touches_tests = files
        .iter()
        .flat_map(|file| &file.lines)
        .any(|line| line.is_in_test && line.diff.change != Change::Header);
    let branches = |line: &CodeLine| {
        if line.bare.starts_with("impl") {
            return 0;
        }
        regex!(r"\b(if|elif|elsif|unless|case|match|while|for|catch|except)\b[ (]")
            .find_iter(&line.bare)
            .count()
    };
    let new = growth(files, branches);
    if touches_tests || new < BRANCHES_WORTH_A_TEST {
        return None;
    }
    let file = files
        .iter()
        .max_by_key(|file| growth(std::slice::from_ref(file), branches))?;
    let (_, line) = file
        .changed(Change::Added)
        .find(|(_, line)| branches(line) > 0)?;
    let words = [
        &format!("The change adds {new} branches, and no test changes"),
        "A mistake in any of them would go unnoticed",
        "Add tests for the new cases",
    ];
    Some(file.finding(&line.diff, Bucket::Important, Certainty::Unsure, words))
}
