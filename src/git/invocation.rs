//! One git process, with no more of the user's environment and settings than it needs.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail};

use super::guard;
use crate::config::{GITHUB_TOKENS, OWN_SECRETS};
use crate::text::fit;

const USUAL_SETTINGS: [&str; 4] = [
    "core.quotePath=false",
    "core.fsmonitor=false",
    "log.showSignature=false",
    "color.ui=never",
];
/// Only these subcommands get GitHub's token, which the user's credential helper may need.
const REMOTE: [&str; 3] = ["fetch", "ls-remote", "push"];

pub struct Invocation {
    dir: PathBuf,
    args: Vec<String>,
    variables: Vec<(String, OsString)>,
    input: Vec<u8>,
    in_foreground: bool,
    /// The files of `dir` are known to be the project's own, so its hooks and filters may run.
    pub(super) is_trusted: bool,
}

impl Invocation {
    pub fn new(dir: &Path, args: &[&str]) -> Self {
        Self {
            dir: dir.to_owned(),
            args: args.iter().map(ToString::to_string).collect(),
            variables: Vec::new(),
            input: Vec::new(),
            in_foreground: false,
            is_trusted: false,
        }
    }

    /// Keeps git in the terminal's process group, for a command that may ask something there, such
    /// as a passphrase.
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

    /// Sets git's standard input to these entries, one to a line.
    pub fn input_lines(self, lines: impl IntoIterator<Item = impl Display>) -> Self {
        let text: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
        self.input(text)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables
            .push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Returns git's subcommand. It is the only argument that is logged, since the others may hold
    /// an address or someone's text.
    pub(super) fn subcommand(&self) -> &str {
        let mut args = self.args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            match arg {
                "-c" | "--git-dir" | "--work-tree" => _ = args.next(),
                "--literal-pathspecs" => {}
                option
                    if option.starts_with("--git-dir=") || option.starts_with("--work-tree=") => {}
                subcommand => return subcommand,
            }
        }
        ""
    }

    fn command(&self) -> Result<Command> {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.dir);
        command.args(USUAL_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        if !self.is_trusted && !guard::is_inert(self.subcommand()) {
            // Unlike `-c`, `--config-env` works whatever characters a filter's name has.
            let overrides = guard::overrides(&self.dir, self.subcommand())?;
            for ((key, value), number) in overrides.into_iter().zip(0..) {
                let variable = format!("TIDEWATCH_GIT_SETTING_{number}");
                command
                    .arg(format!("--config-env={key}={variable}"))
                    .env(variable, value);
            }
        }
        command.args(&self.args).envs([
            ("LC_ALL", "C"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
        ]);
        // These are set when tidewatch is run from a hook, and would point every call at one
        // worktree.
        let mut withheld = vec!["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];
        withheld.extend(OWN_SECRETS);
        if !REMOTE.contains(&self.subcommand()) {
            withheld.extend(GITHUB_TOKENS);
        }
        for variable in withheld {
            command.env_remove(variable);
        }
        command.envs(self.variables.iter().cloned());
        // In a process group of its own, git finishes its write when Ctrl-C reaches tidewatch.
        if !self.in_foreground {
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
        }
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Ok(command)
    }

    pub(super) fn output(self) -> Result<Output> {
        let started_at = Instant::now();
        #[cfg(not(test))]
        let output = self.run_to_end();
        #[cfg(test)]
        let output = super::untouched::answer(
            &self.dir,
            || {
                format!(
                    "{:?}",
                    (&self.args, &self.variables, &self.input, self.is_trusted)
                )
            },
            || self.run_to_end(),
        );
        let exit = output.as_ref().ok().and_then(|output| output.status.code());
        let ms = started_at.elapsed().as_millis();
        tracing::info!(command = %self.subcommand(), exit, ms, "git");
        output
    }

    fn run_to_end(&self) -> Result<Output> {
        let spawned = self.command()?.spawn();
        let mut child = spawned.context("cannot run git; install it and put it on the PATH")?;
        let mut stdin = child.stdin.take().expect("it is piped");
        if self.input.is_empty() {
            drop(stdin);
            return Ok(child.wait_with_output()?);
        }
        std::thread::scope(|scope| {
            // If git stops reading, its exit status tells why.
            scope.spawn(move || stdin.write_all(&self.input).ok());
            Ok(child.wait_with_output()?)
        })
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if !output.status.success() {
            let said = if output.stderr.is_empty() {
                &output.stdout
            } else {
                &output.stderr
            };
            bail!("git: {}", fit(&crate::text::decode_output(said), 400));
        }
        Ok(output.stdout)
    }

    /// Returns at most `limit` bytes of git's output, or `None` if git fails before printing that
    /// many.
    pub fn first_bytes(self, limit: u64) -> Option<Vec<u8>> {
        let mut child = self.command().ok()?.stdin(Stdio::null()).spawn().ok()?;
        let mut bytes = Vec::new();
        child
            .stdout
            .take()?
            .take(limit)
            .read_to_end(&mut bytes)
            .ok()?;
        // With its output closed, git stops by itself.
        let exit = child.wait().ok()?;
        tracing::info!(command = %self.subcommand(), exit = exit.code(), "git");
        (exit.success() || bytes.len() as u64 == limit).then_some(bytes)
    }

    pub fn text(self) -> Result<String> {
        Ok(crate::text::decode_output(&self.bytes()?).into_owned())
    }

    pub fn lines(self) -> Result<Vec<String>> {
        Ok(self.text()?.lines().map(str::to_owned).collect())
    }

    /// Returns the NUL-terminated entries that git prints with `-z`.
    pub fn entries<T: FromIterator<String>>(self) -> Result<T> {
        Ok(self
            .text()?
            .split_terminator('\0')
            .map(str::to_owned)
            .collect())
    }

    /// Returns git's output without its final line break, or `None` if git fails or prints nothing.
    pub fn line(self) -> Option<String> {
        self.text()
            .ok()
            .map(|text| text.trim_end_matches(['\n', '\r']).to_owned())
            .filter(|line| !line.is_empty())
    }
}
