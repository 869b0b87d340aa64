//! Keeps git from running a program that a checked-out pull request supplies or changes.
//!
//! Off the default branch, the files of a worktree may be a stranger's. Git starts programs from
//! there as hooks, and through any setting that names a relative path or is included from the tree.

use std::path::Path;

use anyhow::{Result, bail};
use path_clean::PathClean;

use super::Invocation;
use crate::platform::RealPath;
use crate::text::regex;

/// These subcommands start no other program, with the arguments that tidewatch gives them.
const INERT: &[&str] = &[
    "--version",
    "cat-file",
    "check-ignore",
    "check-ref-format",
    "config",
    "diff-tree",
    "for-each-ref",
    "log",
    "ls-files",
    "ls-tree",
    "merge-base",
    "mktree",
    "remote",
    "rev-list",
    "rev-parse",
    "shortlog",
    "symbolic-ref",
    "var",
];
/// These subcommands start hooks, filters and merge drivers, and nothing else.
const LOCAL: &[&str] = &[
    "add",
    "diff-index",
    "hash-object",
    "merge-tree",
    "read-tree",
    "reset",
    "rm",
    "status",
    "switch",
    "update-index",
    "update-ref",
    "worktree",
    "write-tree",
];
/// These subcommands store files, so skipping a filter would put uncleaned content in a commit.
const STORING: &[&str] = &["add", "commit"];

pub(super) type Setting = (String, String);

pub(super) fn is_inert(subcommand: &str) -> bool {
    INERT.contains(&subcommand)
}

fn setting(key: &str, value: &str) -> Setting {
    (key.to_owned(), value.to_owned())
}

/// Returns the settings that make the subcommand safe to run. Fails if a program that it needs is
/// in the working tree.
pub(super) fn overrides(worktree: &Path, subcommand: &str) -> Result<Vec<Setting>> {
    // All hooks are turned off, because even one in git's own folder usually runs the project's
    // scripts.
    let mut all = vec![setting("core.hooksPath", "/dev/null")];
    let tree = WorkingTree(worktree);
    let listing = ["config", "--list", "--null", "--show-origin"];
    let listed = Invocation::new(worktree, &listing).text()?;
    let mut fields = listed.split_terminator('\0');
    while let Some((origin, entry)) = fields.next().zip(fields.next()) {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, ""));
        let is_set_by_tree = origin
            .strip_prefix("file:")
            .is_some_and(|it| tree.holds(it));
        let is_suspect = || is_set_by_tree || tree.is_named_in(value);
        let (owner, variable) = key.rsplit_once('.').unwrap_or_default();
        match (key.split('.').next().unwrap_or_default(), variable) {
            ("filter", "clean" | "smudge" | "process") if is_suspect() => {
                let is_required = STORING.contains(&subcommand).to_string();
                all.extend([
                    setting(key, ""),
                    setting(&format!("{owner}.required"), &is_required),
                ]);
            }
            ("filter", "clean" | "smudge" | "process") => all.push(setting(key, &tree.away(value))),
            ("merge", "driver") => all.push(setting(key, "git merge-file %A %O %B")),
            ("hook", "command") => all.push(setting(&format!("{owner}.event"), "")),
            _ if LOCAL.contains(&subcommand) || is_harmless(key) => {}
            _ if is_set_by_tree || (names_a_program(key) && tree.is_named_in(value)) => bail!(
                "git's setting {key} rests on a file of this checkout, which a pull request can \
                 change; move that file out of it, or do this with git yourself"
            ),
            _ => {}
        }
    }
    Ok(all)
}

/// Whether the setting is of a kind that projects share through an included file, and that starts
/// no program here.
fn is_harmless(key: &str) -> bool {
    regex!(concat!(
        r"^((alias|blame|color|diff|filter|include|includeif|merge|pretty|rebase)\.",
        r"|commit\.template$|core\.(autocrlf|eol|fsmonitor|hookspath|whitespace)$)",
    ))
    .is_match(key)
}

fn names_a_program(key: &str) -> bool {
    regex!(r"(command|program|helper|askpass|gitproxy|uploadpack|receivepack|cmd)$").is_match(key)
}

struct WorkingTree<'a>(&'a Path);

impl WorkingTree<'_> {
    /// Whether a commit could put a file at the path.
    fn holds(&self, path: &str) -> bool {
        let is_inside = |root: &Path, place: &Path| {
            place
                .strip_prefix(root)
                .is_ok_and(|rest| !rest.starts_with(".git"))
        };
        let place = self.0.join(path);
        let resolved = self.0.real_path().ok().zip(place.real_path().ok());
        // A bare repository has no tree.
        self.0.join(".git").exists()
            && (is_inside(self.0, &place.clean())
                || resolved.is_some_and(|(root, place)| is_inside(&root, &place)))
    }

    /// Whether a word of the command is a file of the tree, or leads to one.
    fn is_named_in(&self, command: &str) -> bool {
        let mut words = command.split(|c: char| c.is_whitespace() || "!\"'=;|&()<>".contains(c));
        let is_path = |word: &str| {
            word.starts_with("./") || Path::new(word).is_absolute() || self.0.join(word).is_file()
        };
        command.contains("--show-toplevel")
            || command.contains(&format!("{}/", self.0.display())) && !command.contains("/.git/")
            || words.any(|word| is_path(word) && self.holds(word))
    }

    /// Rewrites a filter's command to start outside the tree, because `python -m`, `npx` and the
    /// like run code from the current folder.
    fn away(&self, command: &str) -> String {
        let program = command.split_whitespace().next().unwrap_or_default();
        let is_own_script = command
            .split_whitespace()
            .any(|word| Path::new(word).is_relative() && self.0.join(word).is_file());
        // LFS needs the worktree, and takes no program from it.
        if command.is_empty() || program == "git-lfs" || is_own_script {
            return command.to_owned();
        }
        format!(
            "cd \"$(git rev-parse --absolute-git-dir)\" && export GIT_DIR=\"$PWD\" && {command}"
        )
    }
}
