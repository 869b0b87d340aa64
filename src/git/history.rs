//! Files and their history. Each question takes one process, however many files it is about.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::Timestamp;

use super::Git;
use super::layout::unix_time;
use crate::domain::snapshot::LoggedCommit;

const HEADER: &str = "--format=%x01%H %ct %B";
/// The batch size that is worth a git process of its own.
const COMMITS_PER_PROCESS: usize = 200;

/// A commit, and the paths among those asked about that it changed.
pub struct Touch {
    pub commit: LoggedCommit,
    pub paths: Vec<String>,
}

impl Git {
    fn listed(&self, args: &[&str]) -> Result<BTreeSet<String>> {
        self.run(args).entries()
    }

    /// Returns the tracked and untracked files, without those that are ignored or deleted.
    pub fn paths(&self) -> Result<BTreeSet<String>> {
        let deleted = self.listed(&["ls-files", "-z", "--deleted"])?;
        Ok(&self.listed(&[
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])? - &deleted)
    }

    /// The files under the given paths that differ from HEAD, in the index or on disk.
    pub fn uncommitted(&self, under: &[&str]) -> Result<BTreeSet<String>> {
        let status = [
            "--literal-pathspecs",
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--",
        ];
        let changed = self.listed(&[&status, under].concat())?;
        // Status does not see edits to files marked assume-unchanged or skip-worktree.
        let index = self.listed(
            &[
                &["--literal-pathspecs", "ls-files", "-v", "-z", "--"],
                under,
            ]
            .concat(),
        )?;
        let unwatched = index
            .iter()
            .filter(|entry| entry.starts_with(|tag: char| tag == 'S' || tag.is_lowercase()))
            .filter_map(|entry| entry.get(2..));
        Ok(changed
            .iter()
            .filter_map(|entry| entry.get(3..))
            .chain(unwatched)
            .map(str::to_owned)
            .collect())
    }

    /// Returns the commits that `tip` leads to, back to `since`, newest first.
    pub fn log(&self, tip: &str, since: Timestamp) -> Result<Vec<LoggedCommit>> {
        let since = format!("--max-age={}", since.as_second().max(0));
        let listed = self
            .run(&[
                "log",
                "-z",
                "--no-patch",
                "--no-notes",
                HEADER,
                &since,
                tip,
                "--",
            ])
            .text()?;
        Ok(parse_touches(&listed)
            .into_iter()
            .map(|touch| touch.commit)
            .collect())
    }

    /// Returns the ids of the commits that `tip` leads to, without merges, newest first.
    pub fn commits(&self, tip: &str) -> Result<Vec<String>> {
        self.run(&["rev-list", "--no-merges", tip, "--"]).lines()
    }

    /// The commit that a branch had at that time.
    pub fn tip_at(&self, tip: &str, time: Timestamp) -> Option<String> {
        let before = format!("--min-age={}", time.as_second().max(0));
        let found = self.run(&["rev-list", "-1", "--first-parent", &before, tip, "--"]);
        found.line().filter(|it| !it.is_empty())
    }

    /// Returns the tags that are named like a final version and were made by `until`, oldest first.
    /// With `with_commit`, it returns only those that contain that commit.
    pub fn releases(
        &self,
        with_commit: Option<&str>,
        until: Timestamp,
    ) -> Vec<(Timestamp, String)> {
        let mut args = vec![
            "for-each-ref",
            "--sort=creatordate",
            "--format=%(creatordate:unix) %(refname:strip=2)",
        ];
        args.extend(with_commit.into_iter().flat_map(|it| ["--contains", it]));
        args.push("refs/tags");
        let release = |line: String| {
            let (seconds, name) = line.split_once(' ')?;
            let at = Timestamp::from_second(seconds.parse().ok()?).ok()?;
            let is_version = crate::text::regex!(r"^[A-Za-z_-]*\d+(\.\d+)+$").is_match(name);
            (is_version && at <= until).then(|| (at, name.to_owned()))
        };
        let lines = self.run(&args).lines().unwrap_or_default();
        lines.into_iter().filter_map(release).collect()
    }

    /// Those of the commits that changed anything under the paths, in the order given.
    ///
    /// This runs `diff-tree` in parallel, because `git log PATH` compares each tree twice and uses
    /// only one core.
    pub fn touches(
        &self,
        commits: &[&str],
        options: &[&str],
        under: &[&str],
    ) -> Result<Vec<Touch>> {
        let fixed = [
            "--literal-pathspecs",
            "diff-tree",
            "--stdin",
            "-r",
            "-z",
            "--root",
            "--no-renames",
            "--name-only",
            HEADER,
        ];
        let args = [&fixed, options, &["--"], under].concat();
        let shares = std::thread::available_parallelism()
            .map_or(1, usize::from)
            .min(commits.len().div_ceil(COMMITS_PER_PROCESS));
        let share = |first: usize| {
            let own = commits.iter().skip(first).step_by(shares);
            self.run(&args).input_lines(own).text()
        };
        let listings: Vec<String> = std::thread::scope(|threads| {
            let running: Vec<_> = (0..shares)
                .map(|first| threads.spawn(move || share(first)))
                .collect();
            running
                .into_iter()
                .map(|reader| reader.join().expect("reading git does not panic"))
                .collect::<Result<_>>()
        })?;
        let mut by_sha: BTreeMap<String, Touch> = listings
            .iter()
            .flat_map(|listed| parse_touches(listed))
            .map(|touch| (touch.commit.sha.clone(), touch))
            .collect();
        Ok(commits
            .iter()
            .filter_map(|sha| by_sha.remove(*sha))
            .collect())
    }

    /// Where each path that was ever renamed has ended up.
    pub fn renames(&self, from: &str) -> Result<BTreeMap<String, String>> {
        let listed = self
            .run(&[
                "log",
                "-z",
                "--find-renames",
                "--diff-filter=R",
                "--name-status",
                "--format=",
                from,
                "--",
            ])
            .text()?;
        let fields: Vec<&str> = listed.split_terminator('\0').collect();
        let mut renames = BTreeMap::<String, String>::new();
        // The log is newest first, so a file's later renames are known by the time its first is
        // read.
        for [_, old, new] in fields.as_chunks::<3>().0 {
            let last = renames
                .get(*new)
                .cloned()
                .unwrap_or_else(|| (*new).to_owned());
            renames.entry((*old).to_owned()).or_insert(last);
        }
        Ok(renames)
    }

    /// The branch's own line of commits, newest first.
    pub fn mainline(&self, tip: &str) -> Result<Vec<(Timestamp, String)>> {
        let listed = self
            .run(&["rev-list", "--first-parent", "--timestamp", tip, "--"])
            .text()?;
        Ok(listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(at, sha)| (unix_time(at), sha.to_owned()))
            .collect())
    }

    pub fn contributors(&self, from: &str) -> Result<usize> {
        Ok(self
            .run(&["shortlog", "--summary", from, "--"])
            .text()?
            .lines()
            .filter(|line| !line.ends_with("[bot]"))
            .count())
    }
}

fn parse_touches(listed: &str) -> Vec<Touch> {
    let mut touches: Vec<Touch> = Vec::new();
    for field in listed
        .split_terminator('\0')
        .map(|field| field.trim_start_matches('\n'))
        .filter(|field| !field.is_empty())
    {
        match field
            .strip_prefix('\x01')
            .map(|header| header.splitn(3, ' ').collect::<Vec<_>>())
            .as_deref()
        {
            Some([sha, at, message]) => {
                touches.push(Touch {
                    commit: LoggedCommit {
                        sha: (*sha).to_owned(),
                        at: unix_time(at),
                        message: (*message).to_owned(),
                    },
                    paths: Vec::new(),
                });
            }
            _ => {
                if let Some(touch) = touches.last_mut() {
                    touch.paths.push(field.to_owned());
                }
            }
        }
    }
    touches
}
