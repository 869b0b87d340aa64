//! What an unattended run settles before it writes: its locks, how much it may do, and where its
//! log goes.

use std::path::{Path, PathBuf};

use crate::config::{MAX_DOCUMENT_BYTES, document_text, read_up_to};
use anyhow::{Result, anyhow};

use super::AutoRun;
use crate::auto::Mode;
use crate::domain::item::Scope;
use crate::domain::settings::{Aggressiveness, Autonomy};
use crate::domain::snapshot::Snapshot;
use crate::domain::usage;
use crate::run_log::RunLog;
use crate::store::RunLock;

fn pipeline_aggressiveness(folder: &Path) -> Result<Option<Aggressiveness>> {
    let path = folder.join("config.yml");
    let Ok(bytes) = read_up_to(&path, MAX_DOCUMENT_BYTES) else {
        return Ok(None);
    };
    let unfit = |why: &dyn std::fmt::Display| usage!("{}: {why}", path.display());
    let text = document_text(&bytes).map_err(|why| unfit(&why))?;
    let all: serde_json::Value = serde_saphyr::from_str(&text).map_err(|error| unfit(&error))?;
    let written = all["tidy-aggressiveness"]
        .as_str()
        .map(|word| word.trim().parse());
    written
        .transpose()
        .map_err(|_| unfit(&"tidy-aggressiveness must be conservative, moderate or aggressive"))
}

impl AutoRun<'_> {
    /// Takes the locks for an unattended run. Returns `None` while another one is at work on the
    /// repository or in the clone.
    pub(super) fn lock(&self) -> Result<Option<Vec<RunLock>>> {
        let mut folders = vec![self.engine.store.folder().join("auto")];
        if let Some(git) = &self.workspace.git {
            folders.push(git.common_dir.join("tidewatch"));
        }
        let lock = |folder: PathBuf| {
            std::fs::create_dir_all(&folder)
                .map_err(|error| anyhow!("cannot create {}: {error}", folder.display()))?;
            RunLock::try_acquire(&folder)
        };
        folders.into_iter().map(lock).collect()
    }

    pub(super) fn mode(&self, snapshot: &Snapshot) -> Result<Mode> {
        let settings = &snapshot.settings.tidy;
        let preferred = self
            .pipeline
            .as_deref()
            .map(pipeline_aggressiveness)
            .transpose()?
            .flatten();
        Ok(Mode {
            aggressiveness: preferred.unwrap_or(settings.aggressiveness),
            has_evidence_tier: self.has_digest() && settings.autonomy == Autonomy::EvidenceBased,
            is_throw_away: self.loader.options.environment.get("GITHUB_ACTIONS") == Some("true"),
            is_off_default_branch: self.pipeline.is_none() && self.is_off_default_branch(snapshot),
        })
    }

    fn is_off_default_branch(&self, snapshot: &Snapshot) -> bool {
        let default = self.workspace.rules_branch(snapshot.repository.as_deref());
        self.workspace
            .git
            .as_ref()
            .is_some_and(|git| git.is_bare || default.is_none() || git.current_branch() != default)
    }

    pub(super) fn open_log(&self, mode: Mode, snapshot: &Snapshot) -> Result<RunLog> {
        let tidy = &snapshot.settings.tidy;
        let settings = [
            ("auto-mode", "default-on".to_owned()),
            ("tidy-aggressiveness", mode.aggressiveness.to_string()),
            ("tidy-routine-autonomy", tidy.autonomy.to_string()),
            ("tidy-digest", tidy.digest.to_string()),
            (
                "scope",
                Vec::from_iter(self.scopes.iter().map(Scope::to_string)).join(","),
            ),
        ];
        match &self.pipeline {
            Some(folder) => RunLog::within(folder.clone(), snapshot.now, &settings),
            None => RunLog::standalone(&self.log_root(), snapshot.now, &settings),
        }
    }

    fn log_root(&self) -> PathBuf {
        let in_tweaks = self
            .workspace
            .tweaks_folder()
            .map(|folder| folder.join("pipelines"))
            .filter(|folder| !folder.is_symlink());
        let in_git = self
            .workspace
            .git
            .as_ref()
            .map(|git| git.common_dir.join("tidewatch").join("runs"));
        in_tweaks
            .or(in_git)
            .unwrap_or_else(|| self.engine.store.folder().join("runs"))
    }
}
