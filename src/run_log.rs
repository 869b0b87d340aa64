//! An unattended run's folder: its decision log and staged items, and the archive of old ones.
//! Nothing is overwritten.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::domain::action::Action;
use crate::domain::item::Item;
use crate::domain::run::{Run, Task};
use crate::text::{inert, one_line};

const STAMP: &str = "%Y-%m-%dT%H%M%S";
const LOG: &str = "decisions.md";
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

pub struct RunLog {
    pub folder: PathBuf,
    /// The time of the run, and when that was by this machine's clock.
    began: (Timestamp, std::time::Instant),
}

fn append(path: &Path, text: &str) -> Result<()> {
    let file = File::options().create(true).append(true).open(path);
    file.and_then(|mut file| {
        file.write_all(text.as_bytes())
            .and_then(|()| file.sync_data())
    })
    .with_context(|| format!("cannot write {}", path.display()))
}

/// Keeps the folder out of every commit, wherever it is.
fn ignore(folder: &Path) -> Result<()> {
    let path = folder.join(".gitignore");
    if path.symlink_metadata().is_ok() {
        Ok(())
    } else {
        append(&path, "*\n")
    }
}

impl RunLog {
    /// `settings` open the log, as names and values.
    pub fn standalone(root: &Path, now: Timestamp, settings: &[(&str, String)]) -> Result<Self> {
        let create = || {
            fs::create_dir_all(root)?;
            for at in (0..).map(|later| now + SignedDuration::from_secs(later)) {
                let name = format!("{}-tidy-standalone", at.strftime(STAMP));
                if root.join("archive").join(&name).exists() {
                    continue;
                }
                match fs::create_dir(root.join(&name)) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                    outcome => return outcome.map(|()| root.join(name)),
                }
            }
            unreachable!("some second is free")
        };
        let folder = create()
            .with_context(|| format!("cannot create a run's folder in {}", root.display()))?;
        ignore(&folder)?;
        Self::within(folder, now, settings)
    }

    pub fn within(folder: PathBuf, now: Timestamp, settings: &[(&str, String)]) -> Result<Self> {
        let log = Self {
            folder,
            began: (now, std::time::Instant::now()),
        };
        let path = log.folder.join(LOG);
        let staged = log.folder.join("staged");
        fs::create_dir_all(&staged)
            .with_context(|| format!("cannot create {}", staged.display()))?;
        let listed: String = settings
            .iter()
            .map(|(name, value)| format!("- {name}: {value}\n"))
            .collect();
        let heading = format!(
            "# Auto-Decision Log — pipeline {}\n\nPipeline config snapshot:\n{listed}",
            log.id()
        );
        let is_new = !path.metadata().is_ok_and(|log| log.len() > 0);
        append(
            &path,
            &format!("{}\n## /tidy\n", if is_new { &heading } else { "" }),
        )
        .map(|()| log)
    }

    pub fn id(&self) -> String {
        self.folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    fn line(&self, status: &str, what: &str, reversibility: &str, more: &str) -> String {
        let time = (self.began.0 + self.began.1.elapsed()).strftime("%T");
        format!(
            "- {status} {time} — {}\n",
            one_line(&format!("{what}. Reversibility: {reversibility}.{more}"))
        )
    }

    pub fn stage<'a>(&self, items: impl Iterator<Item = &'a Item>) -> Result<()> {
        let mut lines = String::new();
        let mut numbers = std::collections::HashMap::<String, usize>::new();
        for item in items {
            let name = loop {
                let number = numbers.entry(item.action.kind().to_string()).or_default();
                *number += 1;
                let name = format!("staged/tidy-{}-{number}.md", item.action.kind());
                if self.folder.join(&name).symlink_metadata().is_err() {
                    break name;
                }
            };
            let evidence = [&item.reason]
                .into_iter()
                .chain(item.evidence.iter().map(|evidence| &evidence.text));
            let text = format!(
                "# {}\n\n- Item: {}\n- Action: {}\n\n## Evidence\n{}",
                inert(&format!(
                    "{}: {}",
                    item.subject.target.name(),
                    item.subject.title
                )),
                inert(&item.id),
                inert(&item.summary()),
                evidence
                    .map(|line| format!("- {}\n", inert(line)))
                    .collect::<String>()
            );
            fs::write(self.folder.join(&name), text)
                .with_context(|| format!("cannot write {name} in {}", self.folder.display()))?;
            let what = format!("Tidy: {} {}", item.summary(), item.subject.target.name());
            lines += &self.line("STAGED", &what, "high", &format!(" Stage path: {name}."));
        }
        append(&self.folder.join(LOG), &lines)
    }

    pub fn record(&self, run: &Run) -> Result<()> {
        let line = |task: &Task| {
            let done = format!("{} {}", task.summary(), task.order.subject.target.name());
            let what = run
                .evidence_for(task)
                .map_or(format!("Tidy: {done}"), |it| {
                    format!("Evidence tier: {done}; {it}")
                });
            let undo = format!(" Undo: run {}, item {}.", run.id, task.order.id);
            let (reversibility, undo) = match task.order.action {
                _ if !task.may_have_written() => ("high", ""),
                Action::Close { .. } | Action::Resolve { .. } => ("low", undo.as_str()),
                _ => ("med", undo.as_str()),
            };
            match task.problem() {
                Some(problem) => self.line(
                    "FAILED",
                    &format!("{what}: {}", problem.trim_end_matches('.')),
                    reversibility,
                    undo,
                ),
                None => self.line("AUTO", &what, reversibility, undo),
            }
        };
        append(
            &self.folder.join(LOG),
            &run.tasks.iter().map(line).collect::<String>(),
        )
    }

    pub fn keep_journal(&self, journal: &str) -> Result<()> {
        append(&self.folder.join("journal.json"), journal)
    }

    /// Gives why any old run was left where it is.
    pub fn archive_old_runs(&self) -> Vec<anyhow::Error> {
        let root = self.folder.parent().unwrap_or(&self.folder);
        let entries = fs::read_dir(root).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut names: Vec<String> = folders
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        let old = names
            .iter()
            .filter(|name| name.ends_with("-standalone"))
            .filter_map(|name| {
                let at = Offset::UTC
                    .to_timestamp(jiff::civil::DateTime::strptime(STAMP, name.get(..17)?).ok()?)
                    .ok()?;
                Some((name, self.began.0.duration_since(at))).filter(|(_, age)| *age > KEPT_FOR)
            });
        old.filter_map(|(name, age)| {
            self.archive(root, name, age)
                .with_context(|| format!("{name} was not archived"))
                .err()
        })
        .collect()
    }

    fn archive(&self, root: &Path, name: &str, age: SignedDuration) -> Result<()> {
        let archive = root.join("archive");
        let index_name = format!("index-{}.md", &name[..7]);
        fs::create_dir_all(&archive)?;
        let index = archive.join(&index_name);
        let is_link = |path: &Path| path.is_symlink();
        anyhow::ensure!(
            !is_link(&archive) && !is_link(&index),
            "the archive is behind a link, which is not followed"
        );
        anyhow::ensure!(
            !archive.join(name).exists(),
            "the archive already has a run of that name"
        );
        ignore(&archive)?;
        let read = |path: &Path| match fs::read(path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ if is_link(path) => Ok(String::new()),
            found => Ok(crate::text::decode_output(&found.unwrap_or_default()).into_owned()),
        };
        let heading = format!("## {name}");
        if read(&index)?.lines().all(|line| line != heading) {
            append(
                &index,
                &format!(
                    "\n{heading}\n{}\n",
                    read(&root.join(name).join(LOG))?.trim_end()
                ),
            )?;
        }
        fs::rename(root.join(name), archive.join(name))?;
        let what = format!(
            "Archival: compacted {name} (age: {} days) into {index_name}",
            age.as_hours() / 24
        );
        append(
            &self.folder.join(LOG),
            &self.line("AUTO", &what, "high", ""),
        )
    }
}
