//! The command line. Scripts rely on these names.

use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand};
use jiff::Timestamp;

use crate::domain::run::RunId;
use crate::report::Format;

/// Triage a repository's issues, review threads and clutter in one reviewed batch.
///
/// With no command, opens the console for the checkout it is run in.
#[derive(Parser)]
#[command(
    name = "tidewatch",
    version,
    after_help = "Exit status: 0 done; 1 failed or not verified; 2 bad usage, settings or plan; 4 \
        not authenticated."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<CliCommand>,
    /// With no command: open at the threads of this pull request
    #[arg(long = "pr", value_name = "NUMBER", value_parser = number)]
    pub pull: Option<u64>,
    #[command(flatten)]
    pub global: Global,
}

impl Cli {
    /// Parses the process's arguments. The values of `-R` and `--set` add up across both sides of
    /// the command, where clap alone would keep only those after it.
    pub fn read() -> Self {
        let arguments: Vec<_> = std::env::args_os().collect();
        let mut cli = Self::parse_from(&arguments);
        let command = Self::command()
            .get_matches_from(&arguments)
            .subcommand_name()
            .map(std::ffi::OsString::from);
        let before = arguments
            .iter()
            .enumerate()
            .filter(|(_, argument)| Some(*argument) == command.as_ref());
        if let Some(first) = before
            .into_iter()
            .find_map(|(at, _)| Self::try_parse_from(&arguments[..at]).ok())
        {
            for (all, earlier) in [
                (&mut cli.global.repo, first.global.repo),
                (&mut cli.global.set, first.global.set),
            ] {
                if *all != earlier {
                    all.splice(0..0, earlier);
                }
            }
        }
        cli
    }
}

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Global {
    /// The repository, instead of the checkout's remote; repeat it for several
    #[arg(short = 'R', long, global = true, value_name = "[HOST/]OWNER/NAME",
        action = clap::ArgAction::Append)]
    pub repo: Vec<String>,
    /// Every repository of an organisation or user, but for forks and archives
    #[arg(long, global = true, value_name = "[HOST/]OWNER")]
    pub org: Option<String>,
    /// The repositories of your github.repos setting, which are also used outside a checkout
    #[arg(long, global = true)]
    pub my_repos: bool,
    /// Run as if started in DIR
    #[arg(
        short = 'C',
        global = true,
        value_name = "DIR",
        default_value = ".",
        hide_default_value = true
    )]
    pub dir: PathBuf,
    /// Use the cache and never the network
    #[arg(long, global = true)]
    pub offline: bool,
    /// The time that ages are measured from, such as 2026-03-02T09:00:00Z
    #[arg(long, global = true, value_name = "RFC3339", value_parser = crate::domain::parse_time)]
    pub now: Option<Timestamp>,
    /// How results are printed
    #[arg(long, global = true, value_enum, ignore_case = true)]
    pub format: Option<Format>,
    /// Your settings file, instead of ~/.config/tidewatch/config.toml
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Override one setting, such as tidy.close_stale=true
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Draw the console with ASCII only
    #[arg(long, global = true)]
    pub ascii: bool,
    /// Also print the log to stderr: each request, git call and step
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Open the console on a throw-away repository and a sandbox GitHub; needs no token or network
    Demo {
        /// Make the repository here and keep it
        #[arg(long = "dir", id = "demo_dir", value_name = "DIR")]
        dir: Option<PathBuf>,
        /// Approve all, apply and print the checklist, without a terminal
        #[arg(long)]
        apply: bool,
        /// A project with issue routes, work records, claims and planning files
        #[arg(long)]
        conventions: bool,
    },
    /// Refresh the cache
    Sync,
    /// Sync and print the items; never writes to the repository or GitHub
    Scan {
        /// Scan only these scopes; an unknown name lists them
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        scope: Vec<String>,
        /// Also list the rows with nothing to do
        #[arg(long)]
        all: bool,
        /// Only the rows that this console filter matches, folded or not
        #[arg(long, value_name = "FILTER", allow_hyphen_values = true)]
        filter: Option<String>,
        /// Have your model read the sitting's rows, or those of --filter; this sends it their
        /// conversations
        #[arg(long)]
        read: bool,
    },
    /// Run the approved items of a plan and print the checklist; does not prompt
    Apply {
        /// A plan from `scan --format json`, or - for standard input; a fresh scan if none is given
        plan: Option<PathBuf>,
        /// Approve these items too, or all that are marked for the batch
        #[arg(long, value_name = "all|ID,...", value_delimiter = ',')]
        approve: Vec<String>,
        /// Apply only items of these scopes, from a fresh scan
        #[arg(
            long,
            value_name = "A,B",
            value_delimiter = ',',
            conflicts_with = "plan"
        )]
        scope: Vec<String>,
        /// Print the exact writes and make none
        #[arg(long)]
        dry_run: bool,
    },
    /// List past runs, or show one
    Runs { run: Option<RunId> },
    /// Check a run again, by default the latest
    Verify { run: Option<RunId> },
    /// Settle interrupted and stuck actions, and go on with those that had not started
    Resume {
        /// Roll back what is half done and drop what has not started
        #[arg(long)]
        roll_back: bool,
    },
    /// Reverse a run, by default the last applied one not yet undone; does not prompt
    Undo {
        /// It may itself be an undo
        run: Option<RunId>,
        /// The journal.json of a run on another machine, such as a workflow's
        #[arg(long, value_name = "FILE", conflicts_with = "run")]
        journal: Option<PathBuf>,
        /// Reverse only this item
        #[arg(long, value_name = "ID")]
        item: Vec<String>,
        /// Print the exact writes and make none
        #[arg(long)]
        dry_run: bool,
    },
    /// List the worktrees, branches and files that runs have removed and undo can still bring back
    Trash {
        /// Delete them for good, without waiting for them to expire; does not prompt
        #[arg(long)]
        empty: bool,
    },
    /// Look for words in the titles, descriptions and comments of open issues and pull requests;
    /// best first
    Search {
        /// All must be there; quote a phrase, and add is:closed to look in closed ones too
        #[arg(value_name = "WORDS", required = true)]
        words: Vec<String>,
        /// The most results to print
        #[arg(long, default_value_t = 50)]
        limit: usize,
    },
    /// Print one issue or pull request whole: its status, conversation, leads, checks and open
    /// threads
    Show {
        #[arg(value_name = "NUMBER", value_parser = number)]
        number: u64,
    },
    /// Stage an agent's proposals, for you to approve in the console; writes nothing to GitHub
    Propose {
        /// JSON as `skill` describes it, or - for standard input
        file: PathBuf,
    },
    /// Serve the tools queue, show, search and propose to a coding agent, over standard input and
    /// output
    Mcp,
    /// Print the skill that teaches a coding agent to read and propose
    Skill {
        /// Write it where Claude Code and Codex look for skills
        #[arg(long)]
        install: bool,
    },
    /// The five most similar older issues of each issue given, or of every open one
    Similar {
        #[arg(value_name = "NUMBER", value_parser = number)]
        numbers: Vec<u64>,
    },
    /// What was done about a pull request's threads, and the questions that are still open
    Report {
        /// By default, every open pull request that has threads
        #[arg(value_name = "PR", value_parser = number)]
        pull: Option<u64>,
    },
    /// Review a pull request; writes nothing without --post
    Review {
        /// A number or an address; by default, the pull request of the checked-out branch
        #[arg(value_name = "PR")]
        pull: Option<String>,
        /// Take findings from this SARIF 2.1.0 file too
        #[arg(long, value_name = "FILE")]
        sarif: Vec<PathBuf>,
        /// Submit it as one review, after a preview; on a terminal, it asks first
        #[arg(long)]
        post: bool,
        /// The review's body, in your own words
        #[arg(long, value_name = "TEXT")]
        body: Option<String>,
        /// Go on although it is merged or closed
        #[arg(long)]
        closed: bool,
    },
    /// Check a pull request out; in a worktree beside the clone, if that has unsaved work
    Checkout {
        #[arg(value_name = "PR", value_parser = number)]
        pull: u64,
    },
    /// Classify the feedback on a pull request's spec.md, plan.md and tasks.md, and print a plan
    Sweep {
        /// A number or an address
        #[arg(value_name = "PR")]
        pull: String,
        /// The feature's folder for comments that are in none, if the pull request has several
        #[arg(long = "dir", id = "feature_dir", value_name = "DIR")]
        folder: Option<String>,
    },
    /// Tidy without a person: apply what is safe, stage the rest and update the digest; never
    /// prompts
    Auto {
        /// Only these scopes, instead of tidy's nine
        #[arg(long, value_name = "A,B", value_delimiter = ',')]
        scope: Vec<String>,
        /// Show what it would do, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// A shell line that gets the notification on its standard input
        #[arg(long, value_name = "COMMAND")]
        notify_command: Option<String>,
    },
    /// Schedule `auto`
    #[command(subcommand)]
    Routine(Routine),
    /// Score the recommendations against this repository's own history
    Backtest {
        /// Score your model beside the rules; sends it a sample of past issues and threads,
        /// outsiders' too
        #[arg(long)]
        model: bool,
        /// The most cases for each of the model's four tasks
        #[arg(long, value_name = "N", default_value_t = 20, requires = "model",
            value_parser = clap::value_parser!(u16).range(1..=500))]
        sample: u16,
        /// The day whose backlog the model sweeps; by default, two years ago
        #[arg(long, value_name = "YYYY-MM-DD", requires = "model", value_parser = day)]
        day: Option<Timestamp>,
    },
    /// Check the token, permissions, rate limit, git, settings, store, queries and real items;
    /// writes nothing
    Doctor {
        /// Print what a bug report needs, with no token, name, path or private text
        #[arg(long)]
        report: bool,
    },
    /// Print the effective settings, each with its origin
    Config,
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
    /// Print the JSON Schema of the settings or of a plan
    Schema { of: SchemaOf },
    /// For the project's own tests: serve a world file until standard input ends
    #[command(name = "__sandbox", hide = true)]
    Sandbox {
        world: PathBuf,
        #[arg(long)]
        git: Option<PathBuf>,
    },
    /// For the project's own tests: make the demo's repository and world file
    #[command(name = "__demo-project", hide = true)]
    DemoProject { folder: PathBuf },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum SchemaOf {
    Settings,
    Plan,
}

#[derive(Subcommand)]
pub enum Routine {
    /// Write a GitHub Actions workflow or a systemd timer, or print a crontab line; overwrites
    /// nothing
    Create(NewRoutine),
}

#[derive(Args)]
pub struct NewRoutine {
    /// What it tidies, and how often
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub variant: crate::auto::routine::Variant,
    /// Print a crontab line instead
    #[arg(long, conflicts_with_all = ["systemd", "source"])]
    pub cron: bool,
    /// Write a user timer instead
    #[arg(long, conflicts_with = "source")]
    pub systemd: bool,
    /// The git address that the workflow installs tidewatch from
    #[arg(long, value_name = "URL")]
    pub source: Option<String>,
    /// Print the files, and write none
    #[arg(long)]
    pub dry_run: bool,
}

fn number(text: &str) -> Result<u64, &'static str> {
    text.trim_start_matches('#')
        .parse()
        .map_err(|_| "write it like 12 or #12")
}

fn day(text: &str) -> Result<Timestamp, &'static str> {
    let start = format!("{text}T00:00:00Z");
    start.parse().map_err(|_| "write it like 2024-01-31")
}
