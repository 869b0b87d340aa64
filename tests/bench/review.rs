//! The built-in checks on real changes: the differences between consecutive releases of published
//! crates.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::measure::{cost, median};
use crate::support::*;

/// A name, a version with `*` for its running number, and that number's first value. Chosen before
/// any was reviewed.
const CRATES: [(&str, &str, u32); 12] = [
    ("serde_json", "1.0.*", 120),
    ("anyhow", "1.0.*", 85),
    ("clap_builder", "4.5.*", 20),
    ("tempfile", "3.*.0", 10),
    ("rustls", "0.23.*", 20),
    ("reqwest", "0.12.*", 12),
    ("jiff", "0.2.*", 5),
    ("cc", "1.2.*", 15),
    ("toml_edit", "0.22.*", 12),
    ("hyper-util", "0.1.*", 7),
    ("rusqlite", "0.*.0", 27),
    ("octocrab", "0.*.0", 38),
];
const RELEASES_EACH: u32 = 11;

/// Each goes in after a line that the change adds. The last two have no built-in check.
const DEFECTS: [(&str, &str); 8] = [
    (
        "credential",
        concat!("let key = \"AKIA", "J7QX2MWD5RZP4LNB\";"),
    ),
    (
        "conflict",
        "<<<<<<< HEAD\nlet a = 1;\n=======\nlet a = 2;\n>>>>>>> topic",
    ),
    ("disabled test", "#[test]\n#[ignore]\nfn keeps_order() {}"),
    (
        "injection",
        "db.execute(&format!(\"DELETE FROM users WHERE name = '{name}'\"))?;",
    ),
    (
        "no TLS check",
        "let client = builder.danger_accept_invalid_certs(true).build()?;",
    ),
    ("debugging", "dbg!(&state);"),
    ("off by one", "let last = items[items.len()];"),
    ("lost error", "let _ = file.write_all(&bytes);"),
];

fn source(name: &str, version: &str) -> Option<PathBuf> {
    let home = std::env::var_os("CARGO_HOME").map_or_else(
        || std::env::home_dir().unwrap().join(".cargo"),
        PathBuf::from,
    );
    let find = || {
        let registries = std::fs::read_dir(home.join("registry/src")).ok()?.flatten();
        registries
            .map(|registry| registry.path().join(format!("{name}-{version}")))
            .find(|path| path.is_dir())
    };
    find().or_else(|| {
        Command::new("cargo")
            .args(["info", &format!("{name}@{version}")])
            .current_dir(std::env::temp_dir())
            .output()
            .ok();
        find()
    })
}

/// Patches by path.
fn difference(old: &Path, new: &Path) -> Vec<Value> {
    let arguments = [
        "diff",
        "--no-index",
        "--no-renames",
        "--no-ext-diff",
        "--no-color",
        "--no-prefix",
    ];
    let output = Command::new("git")
        .args(arguments)
        .args([old, new])
        .output()
        .unwrap();
    let file = |part: &str| {
        let (header, hunks) = part.split_once("\n@@")?;
        let named = header
            .lines()
            .rev()
            .find(|line| !line.ends_with("/dev/null"))?;
        let path = [new, old]
            .iter()
            .find_map(|root| named.split_once(&format!("{}/", root.file_name()?.display())))?
            .1;
        let status = if header.ends_with("/dev/null") {
            "removed"
        } else {
            "modified"
        };
        Some(json!({ "path": path, "status": status, "patch": format!("@@{hunks}") }))
    };
    String::from_utf8_lossy(&output.stdout)
        .split("\ndiff --git ")
        .filter_map(file)
        .collect()
}

/// Gives the file and line, if the change adds to a source file.
fn plant(files: &mut [Value], defect: &str, random: &mut fastrand::Rng) -> Option<(String, u64)> {
    let is_source =
        |path: &str| path.starts_with("src/") && path.ends_with(".rs") && !path.contains("test");
    let mut places = Vec::new();
    for (index, file) in files
        .iter()
        .enumerate()
        .filter(|(_, file)| is_source(file["path"].as_str().unwrap()))
    {
        let mut number = 0;
        for (at, line) in file["patch"].as_str().unwrap().lines().enumerate() {
            match line.strip_prefix("@@ ") {
                Some(header) => {
                    number = header
                        .split_once('+')?
                        .1
                        .split([',', ' '])
                        .next()?
                        .parse()
                        .ok()?
                }
                None => number += u64::from(line.starts_with(['+', ' '])),
            }
            if line.starts_with('+') {
                places.push((index, at, number));
            }
        }
    }
    let (index, at, number) = random.choice(places)?;
    let mut lines: Vec<String> = files[index]["patch"]
        .as_str()
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect();
    lines.splice(
        at + 1..at + 1,
        defect.lines().map(|line| format!("+{line}")),
    );
    files[index]["patch"] = lines.join("\n").into();
    Some((files[index]["path"].as_str()?.to_owned(), number))
}

fn serving(files: &[Value]) -> Machine {
    Machine::empty().serving_with_sandbox(
        json!({ "pulls": [{ "number": 1, "title": "Change", "files": files }] }),
    )
}

fn findings(files: &[Value]) -> Vec<Value> {
    list(&serving(files).ask(&["review", "1"]).exits(0).json()["review"]["findings"]).to_vec()
}

pub fn checks() {
    let mut changes = 0;
    let mut lines = 0;
    let mut important = 0;
    let mut planted = BTreeMap::<&str, (u32, u32)>::new();
    let mut random = fastrand::Rng::with_seed(7);
    let mut all_files = Vec::new();
    for (name, pattern, first) in CRATES {
        let versions =
            (first..first + RELEASES_EACH).map(|number| pattern.replace('*', &number.to_string()));
        for pair in Vec::from_iter(versions.filter_map(|version| source(name, &version))).windows(2)
        {
            let mut files = difference(&pair[0], &pair[1]);
            lines += files
                .iter()
                .map(|file| file["patch"].as_str().unwrap().lines().count())
                .sum::<usize>();
            for found in findings(&files) {
                important += usize::from(found["bucket"] == "important");
                if found["bucket"] == "critical" {
                    let release = pair[1].file_name().unwrap().display();
                    println!(
                        "review, Critical in {release}: {}:{} {}",
                        found["path"], found["line"], found["problem"]
                    );
                }
            }
            all_files.extend(
                files
                    .iter()
                    .filter(|file| file["path"].to_string().ends_with(".rs\""))
                    .cloned(),
            );
            let (kind, defect) = DEFECTS[changes % DEFECTS.len()];
            changes += 1;
            let Some((path, line)) = plant(&mut files, defect, &mut random) else {
                continue;
            };
            let lines = line..line + defect.lines().count() as u64;
            let is_it = |found: &Value| {
                found["path"] == path && lines.contains(&found["line"].as_u64().unwrap())
            };
            let tally = planted.entry(kind).or_default();
            *tally = (
                tally.0 + u32::from(findings(&files).iter().any(is_it)),
                tally.1 + 1,
            );
        }
    }
    println!(
        "review: {changes} changes of {lines} lines, {important} Important; planted, as found and \
         all: {planted:?}"
    );
    let mut size = 0;
    all_files.retain(|file| {
        let is_wanted = size < 10_000;
        size += if is_wanted {
            file["patch"].as_str().unwrap().lines().count()
        } else {
            0
        };
        is_wanted
    });
    let machine = serving(&all_files);
    println!(
        "review: {size} lines in {:.2} s",
        median((0..5).map(|_| cost(&machine, &["review", "1"]).0).collect())
    );
}

/// From the key to the first line of code, and from each key to its frame, with the commits in the
/// clone.
pub fn opening() {
    for lines in [10_000, 50_000] {
        let machine = Machine::checkout();
        machine.git("remote add origin https://github.com/acme/widget.git");
        let base = machine.git("rev-parse HEAD");
        machine.git("switch --quiet --create work");
        let code = |file| {
            (0..lines / 20).map(move |at| {
                format!("let value_{file}_{at}_ = compute(\"text\", {at}); // why\n")
            })
        };
        let heads = (10..30)
            .map(|file| machine.commit(&format!("f{file}.rs"), String::from_iter(code(file)), 2));
        let head = Vec::from_iter(heads).pop().unwrap();
        machine.git("switch --quiet main");
        let pull = json!({ "number": 7, "title": "Large", "head": "topic", "fork": true,
            "head_sha": head, "base_sha": base, "created_at": "2026-02-20T00:00:00Z" });
        let machine = machine.serving(json!({ "pulls": [pull] }));
        machine.run(&["sync"]).exits(0);
        let mut terminal = terminal::Terminal::open(&machine, &[]);
        terminal.shows("synced just now").keys("4.").shows("Large");
        std::thread::sleep(std::time::Duration::from_secs(1));
        let mut until = |keys: &str, text: &str| {
            let pressed_at = std::time::Instant::now();
            terminal
                .keys(keys)
                .first_shows(text)
                .duration_since(pressed_at)
                .as_secs_f64()
                * 1000.0
        };
        let opened = until("i", "value_10_0_");
        until("jj", "value_10_0_");
        let mut frames = Vec::from_iter((1..=300).map(|line| until("j", &format!(">{line:>5} +"))));
        frames.sort_by(f64::total_cmp);
        println!(
            "diff of {lines} lines: opens in {opened:.0} ms; key to frame {:.1} ms, p99 {:.1} ms",
            frames[150], frames[297]
        );
    }
}
