//! The demo project: a real git repository and the GitHub side that goes with it, aged relative to
//! today.

mod past;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use crate::config::Environment;
use crate::domain::usage;
use crate::git::Invocation;
use crate::platform::RealPath;
use crate::sandbox::world::{Person, World, now};
use crate::text::regex;

/// A reserved name, so that nothing of the demo can lead to a real repository.
pub const HOST: &str = "github.example";

#[derive(Clone, Copy, PartialEq)]
pub enum DemoKind {
    /// A project with no settings, and a history to learn from.
    Ordinary,
    /// One with routes, work records, claims and planning files.
    Conventions,
}

impl DemoKind {
    /// What stands in for a model's answers.
    pub fn recorded_answers(self) -> BTreeMap<String, Value> {
        let recorded = match self {
            Self::Ordinary => include_str!("../../../assets/demo/readings.toml"),
            Self::Conventions => "",
        };
        toml::from_str(recorded).expect("the demo's answers are TOML")
    }

    fn later(self) -> Option<Later> {
        let text = include_str!("../../../assets/demo/later.toml");
        (self == Self::Ordinary).then(|| toml::from_str(text).expect("it is TOML"))
    }

    /// What an agent would give to `propose`.
    pub fn proposals(self) -> Option<Value> {
        Some(self.later()?.agent)
    }

    pub fn pass_a_week(self, world: &mut World) {
        for LaterComment {
            number,
            author,
            body,
        } in self.later().into_iter().flat_map(|it| it.comments)
        {
            let comment = world.new_comment(author, &body);
            world
                .ticket(number)
                .expect("the demo has it")
                .comments
                .push(comment);
        }
    }
}

#[derive(Deserialize)]
struct Later {
    agent: Value,
    comments: Vec<LaterComment>,
}

#[derive(Deserialize)]
struct LaterComment {
    number: u64,
    author: Person,
    body: String,
}

/// What one demo adds to the history that they share.
#[derive(Deserialize)]
struct Additions {
    #[serde(default)]
    first_files: BTreeMap<String, String>,
    #[serde(default)]
    commit: Vec<Commit>,
}

#[derive(Deserialize)]
struct History {
    commit: Vec<Commit>,
    /// Ref, and the commit that it points at.
    refs: BTreeMap<String, String>,
    /// Branches that track one of the same name on the remote.
    tracking: Vec<String>,
    worktree: Vec<Worktree>,
}

#[derive(Deserialize)]
struct Commit {
    name: String,
    #[serde(default)]
    parents: Vec<String>,
    days_ago: i64,
    message: String,
    #[serde(default)]
    files: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Worktree {
    folder: String,
    branch: String,
    #[serde(default)]
    untracked: BTreeMap<String, String>,
    #[serde(default)]
    deleted: bool,
}

pub struct Project {
    pub root: PathBuf,
    pub world: World,
}

fn days_before(today: Timestamp, days: i64) -> Timestamp {
    today - SignedDuration::from_hours(24 * days + 1)
}

/// `{{12d}}` is the date twelve days ago, and `{{-12d}}` the one in twelve days.
fn with_dates(text: &str, today: Timestamp) -> String {
    let date = |found: &regex::Captures| {
        days_before(today, found[1].parse().unwrap_or(0))
            .strftime("%F")
            .to_string()
    };
    regex!(r"\{\{(-?\d+)d\}\}")
        .replace_all(text, date)
        .into_owned()
}

impl Project {
    pub fn create(kind: DemoKind, dir: &Path) -> Result<Self> {
        Self::create_as_of(kind, dir, now())
    }

    /// The same `today` gives the same commits.
    pub fn create_as_of(kind: DemoKind, dir: &Path, today: Timestamp) -> Result<Self> {
        if dir
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some())
        {
            return Err(usage!(
                "{} is not empty; give --dir a new or empty folder",
                dir.display()
            ));
        }
        std::fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let root = dir.real_path()?;
        let shared = include_str!("../../../assets/demo/history.toml");
        let own = match kind {
            DemoKind::Ordinary => include_str!("../../../assets/demo/ordinary.toml"),
            DemoKind::Conventions => include_str!("../../../assets/demo/conventions.toml"),
        };
        let mut history: History = toml::from_str(&with_dates(shared, today))?;
        let mut own: toml::Table = with_dates(own, today).parse()?;
        let additions: Additions = own.remove("git").context("no git table")?.try_into()?;
        history.commit[0].files.extend(additions.first_files);
        history.commit.extend(additions.commit);
        let mut world = serde_json::to_value(own)?;
        if kind == DemoKind::Ordinary {
            past::add_to(&mut world)?;
        }
        let shas = build_repository(
            &root,
            &history,
            world["repo"].as_str().unwrap_or_default(),
            today,
        )?;
        resolve(&mut world, &shas, today);
        std::fs::create_dir_all(private(&root))?;
        std::fs::write(
            private(&root).join("world.json"),
            serde_json::to_string_pretty(&world)?,
        )?;
        Ok(Self {
            root,
            world: serde_json::from_value(world)?,
        })
    }

    pub fn environment(&self, sandbox_url: &str) -> Environment {
        environment(&private(&self.root), sandbox_url)
    }
}

/// Nothing of the user's own settings, tokens or data is used or touched.
pub fn environment(home: &Path, sandbox_url: &str) -> Environment {
    let home = home.display().to_string();
    let folders = ["HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"]
        .map(|name| (name, home.as_str()));
    let github = [
        ("GH_HOST", HOST),
        ("GITHUB_API_URL", sandbox_url),
        ("GH_TOKEN", "demo"),
        ("TIDEWATCH_WRITE_INTERVAL_MS", "60"),
    ];
    folders.into_iter().chain(github).collect()
}

fn private(root: &Path) -> PathBuf {
    root.join(".git").join("demo")
}

/// Replaces `12d` by a time and `@name` by a commit.
fn resolve(value: &mut Value, shas: &BTreeMap<String, String>, today: Timestamp) {
    match value {
        Value::Array(values) => {
            for value in values {
                resolve(value, shas, today);
            }
        }
        Value::Object(fields) => {
            for value in fields.values_mut() {
                resolve(value, shas, today);
            }
        }
        Value::String(text) => {
            let time = text
                .strip_suffix('d')
                .and_then(|days| days.parse().ok())
                .map(|days| days_before(today, days).to_string());
            if let Some(resolved) = time.or_else(|| shas.get(text.strip_prefix('@')?).cloned()) {
                *text = resolved;
            }
        }
        _ => {}
    }
}

/// Gives each commit's id by its name.
fn build_repository(
    root: &Path,
    history: &History,
    repo: &str,
    today: Timestamp,
) -> Result<BTreeMap<String, String>> {
    let git = |args: &[&str]| Invocation::new(root, args);
    git(&["init", "--quiet", "--template=", "--initial-branch=main"]).bytes()?;
    let mut config = format!(
        "[user]\nname = Demo\nemail = demo@{HOST}\n[commit]\ngpgsign = false\n[core]\n\
         autocrlf = false\nhooksPath = .git/hooks\n\
         [remote \"origin\"]\nurl = https://{HOST}/{repo}.git\n\
         fetch = +refs/heads/*:refs/remotes/origin/*\n"
    );
    for branch in &history.tracking {
        writeln!(
            config,
            "[branch \"{branch}\"]\nremote = origin\nmerge = refs/heads/{branch}"
        )?;
    }
    let config_file = root.join(".git").join("config");
    std::fs::write(
        &config_file,
        std::fs::read_to_string(&config_file)? + &config,
    )?;

    let mark = |name: &str| {
        history
            .commit
            .iter()
            .position(|commit| commit.name == name)
            .map(|index| index + 1)
            .with_context(|| format!("no commit {name}"))
    };
    let mut stream = String::new();
    for commit in &history.commit {
        let at = days_before(today, commit.days_ago).as_second();
        let message = &commit.message;
        writeln!(
            stream,
            "commit refs/demo/{}\nmark :{}\ncommitter Demo <demo@{HOST}> {at} +0000\ndata {}\n\
             {message}",
            commit.name,
            mark(&commit.name)?,
            message.len()
        )?;
        for (parent, keyword) in commit.parents.iter().zip(["from", "merge"]) {
            writeln!(stream, "{keyword} :{}", mark(parent)?)?;
        }
        for (path, text) in &commit.files {
            writeln!(
                stream,
                "M 100644 inline {path}\ndata {}\n{text}",
                text.len()
            )?;
        }
        writeln!(stream, "get-mark :{}", mark(&commit.name)?)?;
    }
    for (name, commit) in &history.refs {
        writeln!(stream, "reset refs/{name}\nfrom :{}", mark(commit)?)?;
    }
    let shas = git(&["fast-import", "--quiet"]).input(stream).text()?;
    git(&["reset", "--quiet", "--hard"]).bytes()?;

    for worktree in &history.worktree {
        git(&[
            "worktree",
            "add",
            "--quiet",
            &worktree.folder,
            &worktree.branch,
        ])
        .bytes()?;
        let folder = root.join(&worktree.folder);
        for (path, text) in &worktree.untracked {
            std::fs::write(folder.join(path), text)?;
        }
        if worktree.deleted {
            std::fs::remove_dir_all(folder)?;
        }
    }
    Ok(history
        .commit
        .iter()
        .map(|commit| commit.name.clone())
        .zip(shas.lines().map(str::to_owned))
        .collect())
}
