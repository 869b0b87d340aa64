//! The local clone, through git's command line. Only plumbing formats are read, so the user's
//! config cannot bend them.

mod clone_settings;
mod commit;
mod condition;
mod entry;
mod guard;
mod history;
mod invocation;
mod layout;
mod lineage;
mod objects;
mod patches;
mod pins;
mod plain_refs;
mod pull_checkout;
mod remotes;
mod removal;
mod trial_merge;
#[cfg(test)]
pub mod untouched;
mod writes;

pub use entry::operation_in_progress;
pub use invocation::Invocation;
pub use pull_checkout::PullBranch;
pub use remotes::Remote;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, anyhow, bail};

use crate::text::{fit, regex};
use crate::trash::Trash;
use clone_settings::CloneSettings;

const NEEDED_VERSION: (u32, u32) = (2, 40);
/// The oldest git that is accepted. Below `NEEDED_VERSION`, everything works except the trial
/// merges that find a branch's changes on the default branch.
const USABLE_VERSION: (u32, u32) = (2, 36);

#[derive(Clone, Debug)]
pub struct Git {
    /// The top of the current worktree.
    pub root: PathBuf,
    /// The `.git` folder that all worktrees share.
    pub common_dir: PathBuf,
    /// Whether `root` is a bare repository, which has branches but no files.
    pub is_bare: bool,
    /// The default branch, once it is known. Only there are the checkout's files trusted.
    trusted_branch: Arc<Mutex<Option<String>>>,
    /// The settings that say how the clone was made. They are read once, on first use.
    clone_settings: Arc<OnceLock<CloneSettings>>,
}

impl Git {
    /// Finds the repository that holds `dir`. Returns `None` outside a repository, or without git.
    pub fn discover(dir: &Path) -> Result<Option<Self>> {
        let places = [
            "rev-parse",
            "--path-format=absolute",
            "--git-common-dir",
            "--show-toplevel",
        ];
        let Ok(output) = Invocation::new(dir, &places).output() else {
            return Ok(None);
        };
        let answer = crate::text::decode_output(&output.stdout);
        let complaint = crate::text::decode_output(&output.stderr);
        match answer.lines().collect::<Vec<_>>()[..] {
            [common_dir, root] if output.status.success() => Ok(Some(Self {
                root: root.into(),
                common_dir: common_dir.into(),
                is_bare: false,
                trusted_branch: Arc::default(),
                clone_settings: Arc::default(),
            })),
            [common_dir] if complaint.contains("must be run in a work tree") => {
                Self::without_worktree(common_dir)
            }
            _ if complaint.contains("not a git repository") => Ok(None),
            _ => {
                Self::check_version(dir)?;
                Err(anyhow!("git: {}", fit(&complaint, 400)))
            }
        }
    }

    /// In a bare repository, the worktree of its HEAD's branch stands in for the checkout, if there
    /// is one.
    fn without_worktree(common_dir: &str) -> Result<Option<Self>> {
        let bare = Self {
            root: common_dir.into(),
            common_dir: common_dir.into(),
            is_bare: true,
            trusted_branch: Arc::default(),
            clone_settings: Arc::default(),
        };
        Self::check_version(&bare.root)?;
        let branch = bare.current_branch();
        let mut worktrees = bare.worktrees()?.into_iter();
        Ok(Some(
            match worktrees
                .find(|worktree| !worktree.missing && branch.is_some() && worktree.branch == branch)
            {
                Some(worktree) => Self {
                    root: worktree.path.into(),
                    is_bare: false,
                    ..bare
                },
                None => bare,
            },
        ))
    }

    /// Refuses a git that is too old to use, and gives a warning for one that lacks only a little.
    pub fn check_version(dir: &Path) -> Result<Option<String>> {
        // Every repository of a console has the same git.
        static VERSION: OnceLock<String> = OnceLock::new();
        let said = match VERSION.get() {
            Some(said) => said,
            None => {
                let said = Invocation::new(dir, &["--version"]).text()?;
                VERSION.get_or_init(|| said)
            }
        };
        let numbers = regex!(r"(\d+)\.(\d+)").captures(said);
        let Some(version) =
            numbers.and_then(|found| found[1].parse().ok().zip(found[2].parse().ok()))
        else {
            return Ok(None);
        };
        let (major, minor) = NEEDED_VERSION;
        let problem = format!(
            "tidewatch needs git {major}.{minor} or later, and this is {}",
            said.trim()
        );
        if version < USABLE_VERSION {
            bail!("{problem}; upgrade it");
        }
        let effect = "so a branch whose changes are already on the default branch is not found";
        Ok((version < NEEDED_VERSION).then(|| format!("{problem}, {effect}.")))
    }

    pub fn trash(&self) -> Trash {
        Trash::in_git_folder(&self.common_dir)
    }

    pub fn trust_branch(&self, default_branch: Option<String>) {
        *self.trusted_branch.lock().expect("no holder panics") = default_branch;
    }

    pub fn run(&self, args: &[&str]) -> Invocation {
        let mut invocation = Invocation::new(&self.root, args);
        if !guard::is_inert(invocation.subcommand()) {
            let trusted = self
                .trusted_branch
                .lock()
                .expect("no holder panics")
                .clone();
            invocation.is_trusted = trusted.is_some() && trusted == self.current_branch();
        }
        invocation
    }

    /// Builds a command that reaches a remote. It fails rather than ask for a passphrase behind the
    /// console.
    fn run_remote(&self, args: &[&str]) -> Invocation {
        self.run(args).env("SSH_ASKPASS_REQUIRE", "force")
    }

    /// Returns the commit that a branch has on the remote, or an empty string if there is no such
    /// branch.
    pub fn remote_tip(&self, remote: &str, branch: &str) -> Result<String> {
        let name = format!("refs/heads/{branch}");
        let listed = self
            .run_remote(&["ls-remote", "--", remote, &name])
            .text()?;
        Ok(listed
            .lines()
            .find_map(|line| line.strip_suffix(&name)?.strip_suffix('\t'))
            .unwrap_or_default()
            .to_owned())
    }

    pub fn version(&self) -> Result<String> {
        Ok(self.run(&["--version"]).text()?.trim().to_owned())
    }

    /// Returns the checked-out branch, or `None` on a detached HEAD.
    pub fn current_branch(&self) -> Option<String> {
        if let Some(name) = self.plain_head() {
            return Some(name);
        }
        self.run(&["symbolic-ref", "--quiet", "HEAD"])
            .line()?
            .strip_prefix("refs/heads/")
            .map(str::to_owned)
    }

    /// Returns the checked-out commit, or `None` on a branch that has none yet.
    pub fn head(&self) -> Option<String> {
        match self.plain_head() {
            Some(branch) => self.tip(&format!("refs/heads/{branch}")),
            None => self.resolve("HEAD"),
        }
    }

    /// The commit that a ref or other name stands for.
    pub fn resolve(&self, name: &str) -> Option<String> {
        self.run(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .line()
    }

    fn merge_base(&self, base: &str, head: &str) -> Option<String> {
        self.run(&["merge-base", "--end-of-options", base, head])
            .line()
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        older == newer
            || self
                .run(&["merge-base", "--is-ancestor", older, newer])
                .bytes()
                .is_ok()
    }

    /// Returns a file as the commit has it, cut after `limit` bytes.
    pub fn file_at(&self, commit: &str, path: &str, limit: u64) -> Option<Vec<u8>> {
        self.run(&["cat-file", "blob", &format!("{commit}:{path}")])
            .first_bytes(limit)
    }

    /// Returns the entries of the clone's own config whose key matches the pattern, in file order.
    fn local_config(&self, pattern: &str) -> Vec<(String, String)> {
        // Git fails when no key matches, so a failure counts as no entries.
        let listed = self
            .run(&["config", "--null", "--local", "--get-regexp", pattern])
            .text()
            .unwrap_or_default();
        listed.split_terminator('\0').map(key_and_value).collect()
    }
}

/// Splits an entry of `git config --null`. A key without a value is true.
fn key_and_value(entry: &str) -> (String, String) {
    let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
    (key.to_owned(), value.to_owned())
}
