//! All that a machine has on its disk, for comparing before and after.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Machine;

/// What runs leave in the git folder by design: their own data, new objects, and the record of
/// their commits.
fn is_bookkeeping(in_git: &str) -> bool {
    let folders = [
        "tidewatch/",
        "objects/",
        "info/",
        "logs/refs/remotes/",
        "refs/heads/",
        "refs/tags/",
    ];
    let files = [
        "index",
        "logs/HEAD",
        "logs/refs/heads/main",
        "COMMIT_EDITMSG",
        "config",
        "packed-refs",
    ];
    folders.iter().any(|folder| in_git.starts_with(folder)) || files.contains(&in_git)
}

/// The mode and content of every file below a folder, by path.
pub fn files_below(top: &Path) -> BTreeMap<String, (u32, Vec<u8>)> {
    let mut files = BTreeMap::new();
    for found in walkdir::WalkDir::new(top).into_iter().map(Result::unwrap) {
        let path = found.path();
        let metadata = found.path().symlink_metadata().unwrap();
        let content = match std::fs::read_link(path) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) if metadata.is_file() => std::fs::read(path).unwrap(),
            Err(_) => continue,
        };
        files.insert(
            path.strip_prefix(top).unwrap().display().to_string(),
            (metadata.mode(), content),
        );
    }
    files
}

impl Machine {
    /// Every file of every worktree and entry, every ref but the tip of `main`, the index, and
    /// every setting.
    pub fn disk_picture(&self) -> BTreeMap<String, String> {
        let mut picture = BTreeMap::new();
        for (path, (mode, content)) in files_below(self.home.path()) {
            let is_own_data = ["cache/", "data/", "plan.json"]
                .iter()
                .any(|own| path.starts_with(own));
            if !is_own_data
                && !path
                    .strip_prefix("my work/.git/")
                    .is_some_and(is_bookkeeping)
            {
                picture.insert(path, format!("{mode:o} {}", content.escape_ascii()));
            }
        }
        let refs = self.git("for-each-ref --format=%(refname):%(objectname)");
        let listings = [
            refs,
            self.git("config --local --list"),
            self.git("ls-files --stage"),
        ];
        let lines = listings.iter().flat_map(|listing| listing.lines());
        picture.extend(
            lines
                .filter(|line| !line.starts_with("refs/heads/main:"))
                .map(|line| (line.to_owned(), String::new())),
        );
        picture
    }

    #[track_caller]
    pub fn assert_disk_is(&self, before: &BTreeMap<String, String>) {
        let now = self.disk_picture();
        let differing: Vec<&String> = before
            .keys()
            .chain(now.keys())
            .filter(|key| before.get(*key) != now.get(*key))
            .collect();
        assert!(differing.is_empty(), "these differ: {differing:#?}");
    }

    /// Drops every object that nothing keeps.
    pub fn collect_garbage(&self) {
        self.git("prune --expire=now");
    }

    /// Runs a shell line in the working folder.
    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        let mut command = self.command("sh", &["-ec", line]);
        let date = "2025-11-22T09:00:00Z";
        command.envs([
            ("GIT_AUTHOR_DATE", date),
            ("GIT_COMMITTER_DATE", date),
            ("GIT_EDITOR", "true"),
        ]);
        command.envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|name| (name, "Tester")));
        command.envs(
            ["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"].map(|name| (name, "tester@example.com")),
        );
        super::Ran::of(command.output().unwrap())
            .exits(0)
            .out
            .trim_end()
            .to_owned()
    }

    /// Runs tidewatch in at most that much address space for data.
    pub fn run_within(&self, bytes: usize, args: &[&str]) -> super::Ran {
        let line = format!("ulimit -d {}; exec \"$0\" \"$@\"", bytes >> 10);
        super::Ran::of(
            self.command("sh", &[&["-c", &line, super::BINARY], args].concat())
                .output()
                .unwrap(),
        )
    }
}
