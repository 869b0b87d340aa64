//! The local clone, through git's command line. Only plumbing formats are read, so the user's config cannot bend them.

mod commit;
mod condition;
mod entry;
mod history;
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
mod writes;

pub use entry::operation_in_progress;
pub use pull_checkout::PullBranch;
pub use remotes::Remote;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};

use crate::text::{fit, regex};
use crate::trash::Trash;

const NEEDED_VERSION: (u32, u32) = (2, 40);
/// From here on all works but the trial merges that find a branch's changes on the default branch.
const USABLE_VERSION: (u32, u32) = (2, 36);

#[derive(Clone, Debug)]
pub struct Git {
    /// The top of the current worktree.
    pub root: PathBuf,
    /// The `.git` folder that all worktrees share.
    pub common_dir: PathBuf,
    /// `root` is no worktree, so there are branches and no files.
    pub is_bare: bool,
}

/// One git process.
pub struct Invocation {
    command: Command,
    /// All that the log says of the arguments, since the others may hold an address or someone's text.
    subcommand: String,
    input: Vec<u8>,
    in_foreground: bool,
}

impl Invocation {
    pub fn new(dir: &Path, args: &[&str]) -> Self {
        let mut command = Command::new("git");
        command
            .arg("-C")
            .arg(dir)
            .args([
                "-c",
                "core.quotePath=false",
                "-c",
                "log.showSignature=false",
                "-c",
                "color.ui=never",
            ])
            .args(args);
        command.envs([
            ("LC_ALL", "C"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
        ]);
        // Set when tidewatch is run from a hook; they would point every call at one worktree.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"] {
            command.env_remove(variable);
        }
        Self {
            command,
            subcommand: args.first().copied().unwrap_or_default().to_owned(),
            input: Vec::new(),
            in_foreground: false,
        }
    }

    /// For a command that may ask something on the terminal, such as a passphrase.
    pub fn in_foreground(self) -> Self {
        Self {
            in_foreground: true,
            ..self
        }
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    fn output(mut self) -> std::io::Result<Output> {
        let started_at = Instant::now();
        let output = self.run_to_end();
        let exit = output.as_ref().ok().and_then(|output| output.status.code());
        let ms = started_at.elapsed().as_millis();
        tracing::info!(command = %self.subcommand, exit, ms, "git");
        output
    }

    fn run_to_end(&mut self) -> std::io::Result<Output> {
        // In a group of its own, git finishes its write when Ctrl-C reaches tidewatch.
        if !self.in_foreground {
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut self.command, 0);
        }
        let mut child = self
            .command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut stdin = child.stdin.take().expect("it is piped");
        std::thread::scope(|scope| {
            // If git stops reading, its exit status tells why.
            scope.spawn(move || stdin.write_all(&self.input).ok());
            child.wait_with_output()
        })
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        let output = self
            .output()
            .context("cannot run git; install it and put it on the PATH")?;
        if !output.status.success() {
            let said = if output.stderr.is_empty() {
                &output.stdout
            } else {
                &output.stderr
            };
            bail!("git: {}", fit(&String::from_utf8_lossy(said), 400));
        }
        Ok(output.stdout)
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// The answer to a question that may have none.
    pub fn line(self) -> Option<String> {
        self.text()
            .ok()
            .map(|text| text.trim_end_matches(['\n', '\r']).to_owned())
            .filter(|line| !line.is_empty())
    }
}

impl Git {
    /// `None` outside a repository, or without git.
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
        let answer = String::from_utf8_lossy(&output.stdout);
        let complaint = String::from_utf8_lossy(&output.stderr);
        match answer.lines().collect::<Vec<_>>()[..] {
            [common_dir, root] if output.status.success() => Ok(Some(Self {
                root: root.into(),
                common_dir: common_dir.into(),
                is_bare: false,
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

    /// In a bare repository, the worktree of its HEAD's branch stands in for the checkout, if there is one.
    fn without_worktree(common_dir: &str) -> Result<Option<Self>> {
        let bare = Self {
            root: common_dir.into(),
            common_dir: common_dir.into(),
            is_bare: true,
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
        let said = Invocation::new(dir, &["--version"]).text()?;
        let numbers = regex!(r"(\d+)\.(\d+)").captures(&said);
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

    pub fn run(&self, args: &[&str]) -> Invocation {
        Invocation::new(&self.root, args)
    }

    /// For a command that reaches a remote. It fails rather than ask for a passphrase behind the console.
    fn run_remote(&self, args: &[&str]) -> Invocation {
        self.run(args).env("SSH_ASKPASS_REQUIRE", "force")
    }

    /// Empty if the remote has no such branch.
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

    /// `None` on a detached HEAD.
    pub fn current_branch(&self) -> Option<String> {
        if let Some(name) = self.plain_head() {
            return Some(name);
        }
        self.run(&["symbolic-ref", "--quiet", "HEAD"])
            .line()?
            .strip_prefix("refs/heads/")
            .map(str::to_owned)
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

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        older == newer
            || self
                .run(&["merge-base", "--is-ancestor", older, newer])
                .bytes()
                .is_ok()
    }

    pub fn file_at(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        self.run(&["cat-file", "blob", &format!("{commit}:{path}")])
            .bytes()
            .ok()
    }

    /// Config entries whose key matches the pattern, in file order.
    fn config(&self, scope: &[&str], pattern: &str) -> Vec<(String, String)> {
        // Finding nothing is a failure to git.
        let listed = self
            .run(&[&["config", "--null"], scope, &["--get-regexp", pattern]].concat())
            .text()
            .unwrap_or_default();
        let entry = |entry: &str| {
            entry
                .split_once('\n')
                .map_or((entry.to_owned(), "true".to_owned()), |(key, value)| {
                    (key.to_owned(), value.to_owned())
                })
        };
        listed.split_terminator('\0').map(entry).collect()
    }
}
