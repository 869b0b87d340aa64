//! The command line's front: the only place that reads the process's environment or prints.

mod args;
mod auto;
mod desk;
mod doctor;
mod habits;
mod inspect;
mod mcp;
mod output;
mod reference;
mod review;
mod routine;
mod runs;
mod scan;
mod search;
mod start;
mod trash;

use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::config::Environment;
use crate::domain::UsageError;
use crate::domain::item::Scope;
use crate::engine::{Fleet, Options, Request};
use crate::report::Format;
use crate::sandbox::Sandbox;
use crate::sandbox::demo::{DemoKind, Project};
use crate::sandbox::world::World;
use crate::{github, log, tui};
use args::{Cli, CliCommand, Routine};
use output::{print, warn};
use start::Start;

/// Whether a command did everything that it was asked to do.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Done,
    Incomplete,
}

impl Ending {
    fn done_if(done: bool) -> Self {
        if done { Self::Done } else { Self::Incomplete }
    }

    /// Returns this ending if there are no failures. Otherwise it prints all but the last, and
    /// returns the last as the error, which decides the exit status.
    fn or_failures(self, mut failures: Vec<anyhow::Error>) -> Result<Self> {
        let last = failures.pop();
        for error in &failures {
            warn(&format!("error: {}", github::explain(error)));
        }
        last.map_or(Ok(self), Err)
    }
}

pub fn run() -> ExitCode {
    match dispatch(Cli::read()) {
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

fn dispatch(
    Cli {
        command,
        pull,
        global,
    }: Cli,
) -> Result<Ending> {
    let environment: Environment = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .collect();
    // The runtime is never dropped, because a sync may still be using it after the console has
    // quit.
    let runtime = std::mem::ManuallyDrop::new(
        tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()?,
    );
    let format = global.format.unwrap_or_default();
    let wants_console = global.format.is_none()
        && std::io::stdin().is_terminal()
        && std::io::stdout().is_terminal();
    let options = Options {
        dir: global.dir,
        repo: None,
        fallback_repo: None,
        offline: global.offline,
        is_unattended: false,
        is_told_to_read: false,
        answered_judge: Default::default(),
        recorded_answers: None,
        now: global.now,
        budgets: Default::default(),
        clock: Default::default(),
        config_file: global.config,
        assignments: global
            .set
            .into_iter()
            .chain(global.ascii.then(|| "console.ascii=true".to_owned()))
            .collect(),
        environment,
    };
    let console_or_scan = |start: Start, tour: Option<tui::Tour>| {
        if wants_console {
            let fleet = Fleet::open(&start.options, &start.repos)?;
            for line in tui::run(fleet, pull, tour, runtime.handle())? {
                warn(&line);
            }
            Ok(Ending::Done)
        } else if pull.is_some() {
            let scopes = [Scope::Threads.to_string()];
            runtime.block_on(scan::scan(&start, &scopes, pull, None, true, format))
        } else {
            runtime.block_on(scan::scan(&start, &[], None, None, false, format))
        }
    };
    let opens_console =
        wants_console && matches!(command, None | Some(CliCommand::Demo { apply: false, .. }));
    let is_stderr_free = !opens_console || !std::io::stderr().is_terminal();
    let start_log = |environment: &Environment| {
        let folder = environment.folders().ok().map(|folders| folders.cache);
        log::start(folder.as_deref(), global.verbose && is_stderr_free);
    };
    let start = |options: Options| {
        start_log(&options.environment);
        runtime.block_on(Start::new(
            options,
            global.repo,
            global.org.as_deref(),
            global.my_repos,
        ))
    };
    match command {
        None => console_or_scan(start(options)?, None),
        Some(CliCommand::Demo {
            dir,
            apply,
            conventions,
        }) => {
            let kind = if conventions {
                DemoKind::Conventions
            } else {
                DemoKind::Ordinary
            };
            let scratch = tempfile::Builder::new()
                .prefix("tidewatch-demo-")
                .tempdir()?;
            let project =
                Project::create(kind, &dir.unwrap_or_else(|| scratch.path().join("ferry")))?;
            let sandbox = Sandbox::start(project.world.clone(), Some(project.root.clone()))?;
            let options = Options {
                dir: project.root.clone(),
                environment: project
                    .environment(&sandbox.url)
                    .on_terminal_of(&options.environment),
                recorded_answers: Some(kind.recorded_answers().into()),
                ..options
            };
            start_log(&options.environment);
            let start = Start {
                options,
                repos: Vec::new(),
            };
            if apply {
                runtime.block_on(runs::apply(
                    start,
                    None,
                    &["all".to_owned()],
                    &[],
                    false,
                    format,
                ))
            } else {
                if let Some(proposals) = kind.proposals().filter(|_| wants_console) {
                    runtime.block_on(desk::stage(&*start.open_one()?, proposals))?;
                }
                // The sandbox stops when it is dropped. The tour is dropped when its tips are
                // dismissed, so it must not be the sandbox's only owner.
                let sandbox = std::rc::Rc::new(sandbox);
                let github = sandbox.clone();
                let tour = tui::Tour::new(move || kind.pass_a_week(&mut github.server().world));
                console_or_scan(start, Some(tour))
            }
        }
        Some(CliCommand::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tidewatch", &mut script);
            print(&crate::text::decode_output(&script)).map(|()| Ending::Done)
        }
        Some(CliCommand::Skill { install: false }) => print(desk::SKILL).map(|()| Ending::Done),
        Some(CliCommand::Skill { install: true }) => desk::install_skill(&options.environment),
        Some(CliCommand::Man) => print(&reference::man_page()?).map(|()| Ending::Done),
        Some(CliCommand::Schema { of }) => {
            output::print_json(&reference::schema(of)).map(|()| Ending::Done)
        }
        Some(CliCommand::Sandbox { world, git }) => serve(&world, git),
        Some(CliCommand::DemoProject { folder }) => {
            Project::create(DemoKind::Conventions, &folder).map(|_| Ending::Done)
        }
        Some(command) => runtime.block_on(on_repositories(command, start(options)?, format)),
    }
}

async fn on_repositories(command: CliCommand, mut start: Start, format: Format) -> Result<Ending> {
    match command {
        CliCommand::Sync => {
            start
                .on_each(&Scope::all(), format, async |engine| {
                    scan::sync(engine, format).await
                })
                .await
        }
        CliCommand::Scan {
            scope,
            all,
            filter,
            read,
        } => {
            start.options.is_told_to_read = read;
            scan::scan(&start, &scope, None, filter.as_deref(), all, format).await
        }
        CliCommand::Apply {
            plan,
            approve,
            scope,
            dry_run,
        } => runs::apply(start, plan.as_deref(), &approve, &scope, dry_run, format).await,
        CliCommand::Auto {
            scope,
            dry_run,
            notify_command,
        } => {
            start.options.assignments.extend(
                notify_command.map(|line| format!("notify.command={}", toml::Value::from(line))),
            );
            auto::auto(start, &scope, dry_run, format).await
        }
        CliCommand::Routine(Routine::Create(new)) => routine::create(&start, &new),
        CliCommand::Undo {
            run,
            journal,
            item,
            dry_run,
        } => {
            let run = journal
                .map(|path| runs::import(&start, &path))
                .transpose()?
                .or(run);
            runs::carry_out(
                &start.open()?,
                Request::Undo { run, items: item },
                dry_run,
                format,
            )
            .await
        }
        CliCommand::Resume { roll_back } => runs::resume(&start, roll_back, format).await,
        CliCommand::Verify { run } => runs::verify(&start, run, format).await,
        CliCommand::Runs { run: Some(run) } => inspect::run(&*start.open_one()?, run, format),
        CliCommand::Runs { run: None } => {
            start
                .on_each(&[], format, async |engine| inspect::runs(engine, format))
                .await
        }
        CliCommand::Search { words, limit } => search::run(&start, &words, limit, format).await,
        CliCommand::Show { number } => desk::show(&*start.open_one()?, number, format).await,
        CliCommand::Propose { file } => desk::propose(&start, &file, format).await,
        CliCommand::Mcp => mcp::serve(start).await,
        CliCommand::Similar { numbers } => habits::similar(&start, &numbers, format).await,
        CliCommand::Backtest { model, sample, day } => {
            start
                .on_each(&[], format, async |engine| {
                    habits::backtest(engine, model.then_some(sample.into()), day, format).await
                })
                .await
        }
        CliCommand::Report { pull: Some(pull) } => {
            scan::report(&*start.open_one()?, Some(pull), format).await
        }
        CliCommand::Report { pull: None } => {
            start
                .on_each(&[], format, async |engine| {
                    scan::report(engine, None, format).await
                })
                .await
        }
        CliCommand::Review {
            pull,
            sarif,
            post,
            body,
            closed,
        } => review::review(start, pull, &sarif, post, body, closed, format).await,
        CliCommand::Checkout { pull } => {
            let done = start.open_one()?.check_out(pull).await?;
            print(&format!("{}\n", crate::text::one_line(&done))).map(|()| Ending::Done)
        }
        CliCommand::Sweep { pull, folder } => {
            review::sweep(start, &pull, folder.as_deref(), format).await
        }
        CliCommand::Trash { empty } => trash::trash(&*start.open_one()?, empty, format),
        CliCommand::Doctor { report } => doctor::doctor(start.one()?, report, format).await,
        CliCommand::Config => inspect::config(start.one()?, format),
        CliCommand::Demo { .. }
        | CliCommand::Completions { .. }
        | CliCommand::Man
        | CliCommand::Skill { .. }
        | CliCommand::Schema { .. }
        | CliCommand::Sandbox { .. }
        | CliCommand::DemoProject { .. } => {
            unreachable!("they need no repository")
        }
    }
}

fn serve(world: &Path, git: Option<std::path::PathBuf>) -> Result<Ending> {
    let bytes = std::fs::read(world)?;
    let mut worlds: Vec<World> = if bytes.starts_with(b"[") {
        serde_json::from_slice(&bytes)?
    } else {
        vec![serde_json::from_slice(&bytes)?]
    };
    let sandbox = Sandbox::start(worlds.pop().unwrap_or_default(), git)?;
    sandbox.server().others = worlds.into_iter().map(World::with_ids).collect();
    print(&format!("{}\n", sandbox.url))?;
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink())?;
    Ok(Ending::Done)
}
