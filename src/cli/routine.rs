//! `routine create`: schedules `auto` with a workflow, a systemd timer or a crontab line.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::args::NewRoutine;
use super::output::{print, warn};
use super::{Ending, Start};
use crate::domain::usage;
use crate::engine::{Engine, Options};
use crate::platform::RealPath;
use crate::text::regex;

/// Returns a `PATH` for the scheduled command. The scheduler's own may lack git, or gh, which
/// supplies the token.
fn search_path(engine: &Engine) -> String {
    let all = std::env::split_paths(engine.environment().get("PATH").unwrap_or_default());
    let needed = all.filter(|folder| {
        folder.is_absolute() && ["git", "gh"].iter().any(|name| folder.join(name).is_file())
    });
    needed
        .map(|folder| format!("{}:", folder.display()))
        .collect::<String>()
        + "/usr/bin:/bin"
}

fn local_command(start: &Start, routine: &NewRoutine) -> Result<Vec<String>> {
    let absolute = |path: &Path| anyhow::Ok(path.real_path()?.display().to_string());
    let mut words = vec![
        absolute(&std::env::current_exe()?)?,
        "-C".to_owned(),
        absolute(&start.options.dir)?,
    ];
    if let Some(file) = &start.options.config_file {
        words.extend(["--config".to_owned(), absolute(file)?]);
    }
    words.extend(
        start
            .options
            .assignments
            .iter()
            .flat_map(|assignment| ["--set".to_owned(), assignment.clone()]),
    );
    let repos = start
        .repos
        .iter()
        .map(String::as_str)
        .chain(if start.repos.is_empty() {
            start.options.environment.get("GH_REPO")
        } else {
            None
        });
    words.extend(
        repos
            .flat_map(|repo| ["-R", repo])
            .chain(routine.variant.arguments().iter().copied())
            .map(str::to_owned),
    );
    match words.iter().find(|word| word.contains(char::is_control)) {
        Some(word) => Err(usage!(
            "{word:?} holds a control character, which a schedule cannot; use another folder or \
             value"
        )),
        None => Ok(words),
    }
}

/// Whether a git address may hold a secret. A user name counts as one over http, where tokens are
/// put in its place, but not over ssh.
fn holds_credentials(source: &str) -> bool {
    let has_login =
        regex!(r"(?i)^\s*(?:[\w+]*https?://[^/]*|(?:[\w+]+://)?[^/@:]*:[^/@]*)@").is_match(source);
    has_login || source.contains('?') || crate::text::has_secret(source)
}

pub fn create(start: &Start, routine: &NewRoutine) -> Result<Ending> {
    let is_workflow = !routine.cron && !routine.systemd;
    if routine.source.as_deref().is_some_and(holds_credentials) {
        return Err(usage!(
            "--source holds a password, a token or a query, which the workflow would publish; give \
             the address without it"
        ));
    }
    // A workflow lives in this checkout, whichever repositories it serves.
    let repo = if is_workflow {
        None
    } else {
        start.repos.first().cloned()
    };
    let engine = Engine::open(Options {
        repo,
        ..start.options.clone()
    })?;
    let name = routine.variant.name();
    if is_workflow && !start.options.assignments.is_empty() {
        return Err(usage!(
            "a workflow takes no --set; put the setting in .tidewatch.toml on the default branch"
        ));
    }
    let config = engine.rules()?.config;
    let tidy = config.settings().tidy;
    for setting in config
        .effective()
        .iter()
        .filter(|it| it.key.starts_with("tidy.") && it.origin.contains("TIDEWATCH_"))
    {
        warn(&format!(
            "warning: the schedule will not have {}; put {} in .tidewatch.toml.",
            setting.origin, setting.key
        ));
    }
    if !tidy.auto {
        warn(&format!("warning: {}", super::auto::OPT_IN));
    }
    if routine.cron {
        print(
            &routine
                .variant
                .cron_line(&local_command(start, routine)?, &search_path(&engine)),
        )?;
        warn("Add this line with `crontab -e`. Its hours are in cron's time zone.");
        if cfg!(target_os = "macos") {
            warn(
                "cron cannot read gh's token from the keychain. Run `gh auth login \
                 --insecure-storage`, or set GH_TOKEN in the crontab.",
            );
        }
        return Ok(Ending::Done);
    }
    let (files, next_step) = if routine.systemd {
        let config = engine
            .environment()
            .config_home()
            .context("there is no home folder; set HOME")?;
        let stem = format!(
            "tidewatch-{}-{name}",
            crate::conventions::records::file::slug(&engine.name())
        );
        let paths =
            ["service", "timer"].map(|kind| config.join(format!("systemd/user/{stem}.{kind}")));
        let units = routine
            .variant
            .systemd_units(&local_command(start, routine)?, &search_path(&engine));
        (
            paths.into_iter().zip(units).collect(),
            format!("Start it with `systemctl --user enable --now {stem}.timer`."),
        )
    } else {
        let root = engine.checkout().ok_or_else(|| {
            usage!("a workflow is written into a checkout; run this in one, or use --cron")
        })?;
        if let Some(link) = [".github", ".github/workflows"]
            .iter()
            .find(|folder| !routine.dry_run && root.join(folder).is_symlink())
        {
            return Err(usage!(
                "{link} is a link, which is not followed; use --dry-run and save the workflow \
                 yourself"
            ));
        }
        let mut repos = Vec::from_iter(
            crate::engine::Fleet::open(&start.options, &start.repos)?
                .0
                .iter()
                .map(|it| it.name()),
        );
        repos.retain(|repo| start.repos.len() > 1 || *repo != engine.name());
        let steps = [
            Some("Commit it to the default branch."),
            routine.source.is_none().then_some(
                "Set the repository variable TIDEWATCH_SOURCE to tidewatch's git address.",
            ),
            (!repos.is_empty())
                .then_some("Set the secret TIDEWATCH_TOKEN to a token for those repositories."),
        ];
        let workflow = routine
            .variant
            .workflow(routine.source.as_deref(), &repos, tidy.autonomy);
        (
            vec![(root.join(format!(".github/workflows/{name}.yml")), workflow)],
            Vec::from_iter(steps.into_iter().flatten()).join(" "),
        )
    };
    if routine.dry_run {
        return files
            .iter()
            .try_for_each(|(path, text)| print(&format!("# {}\n{text}", path.display())))
            .map(|()| Ending::Done);
    }
    write_new(&files)?;
    print(&format!("{next_step}\n")).map(|()| Ending::Done)
}

fn write_new(files: &[(PathBuf, String)]) -> Result<()> {
    let taken = |path: &Path| {
        usage!(
            "{} exists, and is never overwritten; remove it first, or use --dry-run",
            path.display()
        )
    };
    if let Some((path, _)) = files
        .iter()
        .find(|(path, _)| path.symlink_metadata().is_ok())
    {
        return Err(taken(path));
    }
    for (path, text) in files {
        let created = std::fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| std::fs::File::create_new(path));
        match created.and_then(|mut file| file.write_all(text.as_bytes())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(taken(path)),
            outcome => outcome.with_context(|| format!("cannot write {}", path.display()))?,
        }
        print(&format!("Wrote {}.\n", path.display()))?;
    }
    Ok(())
}
