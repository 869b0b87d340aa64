//! Seeded pull requests with one review thread each, for which it is known whether a commit changed
//! the flagged lines.

use std::fmt::Write;

use serde_json::{Value, json};

use super::*;

const DAY: i64 = 86_400;
const OPENED: i64 = 1_770_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    Fix,
    Revert,
    Unrelated,
    Move,
    Indent,
    Rename,
    MoveToOtherFile,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rewrite {
    None,
    Rebase,
    Squash,
    /// The flagged line is the base's, which changes it; the pull request is then rebased.
    BaseChangesIt,
}

#[derive(Clone)]
struct Files {
    path: &'static str,
    lines: Vec<String>,
    other: Vec<String>,
}

pub struct Case {
    pub description: String,
    /// The commit that changed the flagged lines for good.
    pub truth: Option<String>,
    /// No commit of such a history removes the lines, so the evidence may name the head instead.
    pub is_squashed: bool,
}

fn edit(files: &mut Files, edit: Edit, lot: &mut fastrand::Rng) {
    let at = files.lines.iter().position(|line| line.contains("flagged"));
    let replace = |files: &mut Files, from, to| {
        files
            .lines
            .iter_mut()
            .for_each(|line| *line = line.replace(from, to))
    };
    match (edit, at) {
        (Edit::Fix, _) => replace(files, "flagged(old)", "flagged(new)"),
        (Edit::Revert, _) => replace(files, "flagged(new)", "flagged(old)"),
        (Edit::Indent, _) => files.lines.iter_mut().for_each(|line| line.insert(0, '\t')),
        (Edit::Rename, _) => files.path = "renamed.rs",
        (Edit::Move, Some(at)) => {
            let line = files.lines.remove(at);
            files.lines.insert(lot.usize(..files.lines.len()), line);
        }
        (Edit::MoveToOtherFile, Some(at)) => files.other.push(files.lines.remove(at)),
        _ => files.lines.insert(
            lot.usize(..files.lines.len()),
            format!("unrelated({});", lot.u32(..)),
        ),
    }
}

/// A checkout that has every commit, the world's pull requests, and the truth about each.
pub fn generate(count: usize, seed: u64) -> (Machine, Value, Vec<Case>) {
    let machine = Machine::checkout();
    let mut lot = fastrand::Rng::with_seed(seed);
    let mut stream = String::new();
    let mut marks = 0;
    let mut commit = |files: &Files, parent: Option<usize>, at: i64| {
        marks += 1;
        let from = parent
            .map(|parent| format!("from :{parent}\n"))
            .unwrap_or_default();
        _ = write!(
            stream,
            "commit refs/kept/{marks}\nmark :{marks}\ncommitter T <t@example.com> {at} +0000\n\
             data {}\n{marks}\n{from}deleteall\n",
            marks.to_string().len()
        );
        for (path, text) in [
            (files.path, files.lines.join("\n")),
            ("other.rs", files.other.join("\n")),
        ] {
            _ = write!(
                stream,
                "M 100644 inline {path}\ndata {}\n{text}\n",
                text.len()
            );
        }
        _ = writeln!(stream, "get-mark :{marks}");
        (marks, at)
    };
    let mut drafts = Vec::new();
    for _ in 0..count {
        let rewrite = [
            Rewrite::None,
            Rewrite::None,
            Rewrite::Rebase,
            Rewrite::Rebase,
            Rewrite::Squash,
            Rewrite::Squash,
            Rewrite::BaseChangesIt,
        ][lot.usize(..7)];
        let usual = [
            Edit::Fix,
            Edit::Fix,
            Edit::Fix,
            Edit::Revert,
            Edit::Unrelated,
            Edit::Move,
            Edit::Indent,
            Edit::Rename,
            Edit::MoveToOtherFile,
        ];
        let edits: Vec<Edit> = (0..lot.usize(1..5))
            .map(|_| {
                if rewrite == Rewrite::BaseChangesIt {
                    Edit::Unrelated
                } else {
                    usual[lot.usize(..usual.len())]
                }
            })
            .collect();
        let mut base = Files {
            path: "code.rs",
            lines: (0..30).map(|n| format!("statement({n});")).collect(),
            other: vec!["other();".to_owned()],
        };
        let at = lot.usize(3..25);
        let mut opened = base.clone();
        opened
            .lines
            .splice(at..at, ["added();".to_owned(), "flagged(old);".to_owned()]);
        let sign = if rewrite == Rewrite::BaseChangesIt {
            base.lines.insert(at, "flagged(old);".to_owned());
            ' '
        } else {
            '+'
        };
        let hunk = format!(
            "@@ -{at},2 +{at},4 @@\n {}\n+added();\n{sign}flagged(old);",
            base.lines[at - 1]
        );
        let mut root = commit(&base, None, OPENED - DAY).0;
        let first = commit(&opened, Some(root), OPENED);
        let mut states = vec![opened];
        for &each in &edits {
            states.push(states[states.len() - 1].clone());
            edit(states.last_mut().unwrap(), each, &mut lot);
        }
        let is_fixed = |files: &Files| {
            files
                .lines
                .iter()
                .chain(&files.other)
                .all(|line| !line.contains("flagged(old)"))
        };
        let mut fix = states
            .iter()
            .rposition(|files| !is_fixed(files))
            .map(|last| last + 1)
            .filter(|&at| at < states.len());
        if rewrite != Rewrite::None {
            for files in states.iter_mut().chain([&mut base]) {
                files.lines.insert(0, "from_the_base();".to_owned());
                edit(
                    files,
                    if rewrite == Rewrite::BaseChangesIt {
                        Edit::Fix
                    } else {
                        Edit::Indent
                    },
                    &mut lot,
                );
            }
            root = commit(&base, Some(root), OPENED + 2 * DAY).0;
        }
        if rewrite == Rewrite::Squash {
            states = states.split_off(states.len() - 1);
            fix = fix.map(|_| 0);
        }
        let mut commits = Vec::from_iter((rewrite == Rewrite::None).then_some(first));
        for files in &states[commits.len()..] {
            commits.push(commit(
                files,
                Some(commits.last().map_or(root, |(mark, _)| *mark)),
                OPENED + 3 * DAY + commits.len() as i64,
            ));
        }
        let paths = [states[states.len() - 1].path, "other.rs"];
        drafts.push((
            format!("{edits:?}, {rewrite:?}"),
            root,
            first.0,
            commits,
            fix,
            hunk,
            at + 2,
            paths,
        ));
    }
    machine.write("../stream", stream);
    let input = std::fs::File::open(machine.home.path().join("stream")).unwrap();
    let listed = Ran::of(
        machine
            .command("git", &["fast-import", "--quiet"])
            .stdin(input)
            .output()
            .unwrap(),
    )
    .exits(0)
    .out;
    let shas: Vec<&str> = [""].into_iter().chain(listed.lines()).collect();
    let time = |seconds| jiff::Timestamp::from_second(seconds).unwrap();
    let (pulls, cases): (Vec<Value>, Vec<Case>) = drafts
        .into_iter()
        .zip(1..)
        .map(
            |((description, root, first, commits, fix, hunk, line, paths), number)| {
                let comments = [
                    json!({ "author": { "login": "mira", "association": "MEMBER" },
                "body": "Please change this.", "created_at": time(OPENED + DAY) }),
                ];
                let pull = json!({
                    "number": number, "title": description, "head": format!("topic-{number}"),
                    "created_at": time(OPENED),
                    "base_sha": shas[root], "head_sha": shas[commits[commits.len() - 1].0],
                    "files": paths.map(|path| json!({ "path": path })),
                    "commits": commits.iter().map(|(mark, at)| json!({ "sha": shas[*mark],
                        "message": "Work", "committed_at": time(*at) })).collect::<Value>(),
                    "threads": [{ "path": "code.rs", "original_line": line, "outdated": true,
                        "diff_hunk": hunk, "original_commit": shas[first], "comments": comments }],
                });
                (
                    pull,
                    Case {
                        is_squashed: description.ends_with("Squash"),
                        description,
                        truth: fix.map(|at| shas[commits[at].0].to_owned()),
                    },
                )
            },
        )
        .unzip();
    (machine, json!({ "pulls": pulls }), cases)
}

#[derive(Debug, Default)]
pub struct Score {
    pub changed: usize,
    pub found: usize,
    /// Evidence where there is none, or of another commit.
    pub wrong: Vec<String>,
}

/// With a checkout and a GitHub that has no file contents, or through the API alone.
pub fn score(count: usize, seed: u64, with_checkout: bool) -> Score {
    let (clone, world, cases) = generate(count, seed);
    let mut machine =
        Machine::empty().serving_files_of(world, (!with_checkout).then_some(&clone.dir));
    machine.dir = if with_checkout {
        clone.dir.clone()
    } else {
        machine.dir.clone()
    };
    let mut score = Score::default();
    for item in list(&machine.scan(&["--scope", "threads"])["items"]) {
        let case = &cases[item["subject"]["number"].as_u64().unwrap() as usize - 1];
        let said = item["details"]["commit"].as_str();
        score.changed += usize::from(case.truth.is_some());
        let has_evidence = item["details"]["addressed"] == true;
        let is_right = case.truth.is_some()
            && (said == case.truth.as_deref() || (said.is_none() && case.is_squashed));
        score.found += usize::from(has_evidence && is_right);
        if has_evidence && !is_right {
            score.wrong.push(case.description.clone());
        }
    }
    score
}
