//! The command line's front: the only place that reads the process's environment or prints.

mod args;
mod habits;
mod inspect;
mod output;
mod runs;
mod scan;

use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::config::Environment;
use crate::engine::{Engine, Options};
use crate::model::UsageError;
use crate::report::Format;
use crate::sandbox::Sandbox;
use crate::sandbox::demo::Project;
use crate::{github, tui};
use args::{Cli, Command};
use output::{print, warn};

/// Whether all that was asked for came about.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Done,
    Incomplete,
}

impl Ending {
    fn done_if(done: bool) -> Self {
        if done { Self::Done } else { Self::Incomplete }
    }
}

pub fn run() -> ExitCode {
    match dispatch(Cli::parse()) {
        Ok(Ending::Done) => ExitCode::SUCCESS,
        Ok(Ending::Incomplete) => ExitCode::from(1),
        Err(error) => {
            warn(&format!("error: {}", github::explain(&error)));
            ExitCode::from(match error.downcast_ref() {
                Some(github::Error::Unauthenticated(_)) => 4,
                Some(github::Error::Offline) => 2,
                _ if error.is::<UsageError>() => 2,
                _ => 1,
            })
        }
    }
}

fn dispatch(Cli { command, global }: Cli) -> Result<Ending> {
    let environment: Environment =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())).collect();
    // Never dropped: a sync may still be using it behind a console that has quit.
    let runtime = std::mem::ManuallyDrop::new(
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?,
    );
    let format = global.format.unwrap_or_default();
    let wants_console = global.format.is_none() && std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let look =
        tui::Look { ascii: global.ascii || !environment.is_utf8(), colour: environment.get("NO_COLOR").is_none() };
    let options = Options {
        dir: global.dir,
        repo: global.repo,
        fallback_repo: None,
        offline: global.offline,
        now: global.now,
        config_file: global.config,
        assignments: global.set.into_iter().chain(global.ascii.then(|| "console.ascii=true".to_owned())).collect(),
        environment,
    };
    let console_or_scan = |options| match wants_console {
        true => tui::run(Engine::open(options)?, look, runtime.handle()).map(|farewell| {
            farewell.iter().for_each(|line| warn(line));
            Ending::Done
        }),
        false => runtime.block_on(scan::scan(options, &[], false, format)),
    };
    match command {
        None => console_or_scan(options),
        Some(Command::Demo { dir, apply }) => {
            let scratch = tempfile::Builder::new().prefix("tidewatch-demo-").tempdir()?;
            let project = Project::create(&dir.unwrap_or_else(|| scratch.path().join("ferry")))?;
            let sandbox = Sandbox::start(project.world.clone(), Some(project.root.clone()))?;
            let options = Options {
                dir: project.root.clone(),
                repo: None,
                environment: project.environment(&sandbox.url),
                ..options
            };
            if apply {
                runtime.block_on(runs::apply(options, None, &["all".to_owned()], &[], false, format))
            } else {
                console_or_scan(options)
            }
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tidewatch", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| Ending::Done)
        }
        Some(Command::Sandbox { world, git }) => serve(&world, git),
        Some(Command::DemoProject { folder }) => Project::create(&folder).map(|_| Ending::Done),
        Some(command) => runtime.block_on(on_repository(command, options, format)),
    }
}

async fn on_repository(command: Command, options: Options, format: Format) -> Result<Ending> {
    match command {
        Command::Sync => scan::sync(options, format).await,
        Command::Scan { scope, all } => scan::scan(options, &scope, all, format).await,
        Command::Apply { plan, approve, scope, dry_run } => {
            runs::apply(options, plan.as_deref(), &approve, &scope, dry_run, format).await
        }
        Command::Undo { run, item, dry_run } => runs::undo(options, run, item, dry_run, format).await,
        Command::Resume { roll_back } => runs::resume(options, roll_back, format).await,
        Command::Verify { run } => runs::verify(options, run, format).await,
        Command::Runs { run } => inspect::runs(options, run, format),
        Command::Similar { numbers } => habits::similar(options, numbers, format).await,
        Command::Backtest => habits::backtest(options, format).await,
        Command::Doctor => inspect::doctor(options, format).await,
        Command::Config => inspect::config(options, format),
        Command::Demo { .. } | Command::Completions { .. } | Command::Sandbox { .. } | Command::DemoProject { .. } => {
            unreachable!("they need no repository")
        }
    }
}

/// Opens the repository, and says so if a run on it was interrupted.
fn open(options: Options) -> Result<Engine> {
    let engine = Engine::open(options)?;
    for notice in engine.interrupted()? {
        warn(&format!(
            "warning: {notice}. `tidewatch resume` goes on with it; `tidewatch resume --roll-back` gives it up."
        ));
    }
    Ok(engine)
}

fn serve(world: &Path, git: Option<std::path::PathBuf>) -> Result<Ending> {
    let sandbox = Sandbox::start(serde_json::from_slice(&std::fs::read(world)?)?, git)?;
    print(&format!("{}\n", sandbox.url))?;
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink())?;
    Ok(Ending::Done)
}
