//! Which repository is meant, and whether the checkout belongs to it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};

use crate::conventions::records::documents::HOME_PLANS;
use crate::disk::Disk;
use crate::domain::snapshot::Content;
use crate::domain::ticket::{RepoName, RepoNames, Repository};
use crate::domain::usage;
use crate::engine::Options;
use crate::engine::load::committed::CommittedFiles;
use crate::git::{Git, Remote};
use crate::github::Hosts;
use crate::platform::RealPath;
use crate::store::{Register, Registration};
use crate::text::digest;

pub const NO_REMOTE: &str = "this checkout has no remote on a known GitHub host; pass -R \
    OWNER/NAME, or set GH_HOST for an Enterprise server";

/// The repository and, where there is one, its checkout.
pub struct Workspace {
    /// The name as it was asked for: `owner/name`, or the folder's name for a checkout with no
    /// GitHub remote.
    asked_name: String,
    pub repo: Option<RepoName>,
    /// The register of repository names on this repository's host.
    pub register: Option<Register>,
    /// The repository's entry in the register. It is `None` until the name has been synced.
    registration: Mutex<Option<Registration>>,
    pub git: Option<Git>,
    pub committed: CommittedFiles,
    /// The remote that stands for the repository.
    pub remote: Option<String>,
    /// The `owner/name` of each GitHub remote, by the remote's name.
    remotes: BTreeMap<String, String>,
    /// The repository's folder, relative to the cache folder. Unless the repository was renamed, it
    /// has the same path under the data folder.
    pub folder: PathBuf,
    pub notices: Vec<String>,
    home: Option<PathBuf>,
}

impl Workspace {
    pub fn registration(&self) -> Option<Registration> {
        self.registration.lock().expect("no holder panics").clone()
    }

    pub fn set_registration(&self, registration: Registration) {
        *self.registration.lock().expect("no holder panics") = Some(registration);
    }

    /// Returns the repository's present and former names. Unless it was renamed, the present name
    /// keeps the letter case that it was asked for in, as the ids of stored decisions do.
    pub fn names(&self) -> RepoNames {
        match self.registration() {
            Some(known) if !known.names.former.is_empty() => known.names,
            _ => RepoNames {
                present: self.asked_name.clone(),
                former: Vec::new(),
            },
        }
    }

    pub fn name(&self) -> String {
        self.names().present
    }

    /// Where the store is, if the name has been synced.
    pub fn home_folder(&self) -> Option<PathBuf> {
        Some(self.register.as_ref()?.folder(&self.registration()?.home))
    }

    /// Returns the notices for the operator about this repository, including one if it was renamed.
    pub fn notices(&self) -> Vec<String> {
        let mut notices = self.notices.clone();
        let name = self.name();
        if !name.eq_ignore_ascii_case(&self.asked_name) {
            notices.push(format!(
                "{} is now called {name}. Use the new name in your remotes and commands.",
                self.asked_name
            ));
        }
        notices
    }

    /// Fails if `found` is another repository that has taken this one's former name, because this
    /// one's journal must not apply to it.
    pub fn ensure_is(&self, found: &Repository) -> Result<()> {
        let name = self.name();
        let is_other = self.registration().is_some_and(|it| it.id != found.id);
        anyhow::ensure!(
            !is_other || name.eq_ignore_ascii_case(&self.asked_name),
            "{} is now another repository; the one that it was is called {name}, so pass -R {name}",
            self.asked_name
        );
        Ok(())
    }

    /// Returns the `owner/name` of each remote, with former names replaced by the present one.
    pub fn remotes(&self) -> BTreeMap<String, String> {
        let names = self.names();
        let mut remotes = self.remotes.clone();
        for repo in remotes.values_mut() {
            if !names.former.is_empty() && names.include(repo) {
                repo.clone_from(&names.present);
            }
        }
        remotes
    }

    pub fn has_github(&self) -> bool {
        self.repo.is_some()
    }

    /// Gives access to the files of `git`'s checkout, which for an old run may not be the current
    /// one.
    pub fn disk(&self, git: &Git) -> Disk {
        let home_plans = self.home.as_ref().map(|home| home.join(&HOME_PLANS[2..]));
        Disk::new(&git.root, git.trash()).with_outside(HOME_PLANS, home_plans)
    }

    /// Where a regular file of the checkout is, for an editor.
    pub fn path_in_checkout(&self, path: &str) -> Result<PathBuf> {
        let git = self
            .git
            .as_ref()
            .context("there is no checkout of this repository here")?;
        match self.disk(git).read(path)? {
            None | Some(Content::Symlink { .. }) => {
                anyhow::bail!("the checkout has no file {path}; check out its branch first")
            }
            Some(_) => Ok(git.root.join(path)),
        }
    }

    /// Returns the default branch as GitHub names it. The clone decides instead if GitHub names
    /// none, or if the clone has no remote and no branch of that name.
    pub fn default_branch(&self, repository: Option<&Repository>) -> Option<String> {
        let named = repository
            .and_then(|repository| repository.default_branch.as_ref())
            .map(|head| head.name.clone());
        let Some(git) = &self.git else { return named };
        let remote = self.remote.as_deref();
        named
            .filter(|name| remote.is_some() || !git.tips(name, remote).is_empty())
            .or_else(|| git.default_branch(remote))
    }

    /// Returns the branch whose settings count. As a last resort, a clone with no remote uses its
    /// current branch, which cannot be a stranger's pull request because nothing was fetched.
    pub fn rules_branch(&self, repository: Option<&Repository>) -> Option<String> {
        self.default_branch(repository).or_else(|| {
            let git = self.git.as_ref()?;
            let remote = self.remote.as_deref();
            let usual = ["main", "master", "trunk"]
                .into_iter()
                .find(|name| !git.tips(name, remote).is_empty());
            match usual {
                Some(name) => Some(name.to_owned()),
                None if remote.is_none() => git.current_branch(),
                None => None,
            }
        })
    }

    /// Returns the checkout's `.claude-tweaks` folder, unless it is a symbolic link, which a
    /// repository could point anywhere.
    pub fn tweaks_folder(&self) -> Option<PathBuf> {
        Some(self.git.as_ref()?.root.join(".claude-tweaks"))
            .filter(|folder| folder.is_dir() && !folder.is_symlink())
    }

    /// Where the digest is kept if there is no GitHub to keep it.
    pub fn digest_path(&self) -> Option<String> {
        let folder = if self.tweaks_folder().is_some() {
            ".claude-tweaks"
        } else {
            ".tidewatch"
        };
        (self.git.is_some() && !self.has_github()).then(|| format!("{folder}/tidy-digest.md"))
    }
}

fn host_folder(repo: &RepoName) -> String {
    repo.host.replace(':', "_").to_lowercase()
}

pub fn locate(options: &Options) -> Result<Workspace> {
    if !options.dir.is_dir() {
        return Err(usage!(
            "{} is not a folder; check -C",
            options.dir.display()
        ));
    }
    let hosts = Hosts::new(&options.environment);
    let mut git = Git::discover(&options.dir)?;
    let all_remotes = git.as_ref().map(Git::remotes).unwrap_or_default();
    let on_github: Vec<(&Remote, RepoName)> = all_remotes
        .iter()
        .filter_map(|remote| {
            Some((
                remote,
                remote.urls.iter().find_map(|url| hosts.parse_remote(url))?,
            ))
        })
        .collect();
    let from_remotes = on_github
        .first()
        .map(|(remote, repo)| match remote.resolved.as_deref() {
            None | Some("base") => Ok(repo.clone()),
            Some(chosen) => hosts.parse_name(
                &format!("{}/{chosen}", repo.host),
                "gh's default repository",
            ),
        });
    let named = |text: Option<&str>, origin| text.map(|text| hosts.parse_name(text, origin));
    let asked = named(options.repo.as_deref(), "-R")
        .or_else(|| named(options.environment.get("GH_REPO"), "GH_REPO"))
        .transpose()?;
    let from_remotes = from_remotes.transpose()?;
    let fallback = options
        .fallback_repo
        .as_deref()
        .and_then(|name| hosts.parse_name(name, "the plan's repository").ok());
    let repo = asked.or(from_remotes.clone()).or(fallback);

    let data_folder = options.environment.folders()?.data;
    let register = repo
        .as_ref()
        .map(|repo| Register::new(data_folder.join(host_folder(repo))));
    let registration = match register.as_ref().zip(repo.as_ref()) {
        Some((register, repo)) => register.get(&repo.to_string())?,
        None => None,
    };
    let is_the_repo = |other: &RepoName| {
        let is_former_name = |known: &Registration| known.names.include(&other.to_string());
        repo.as_ref().is_some_and(|repo| {
            repo.same_as(other)
                || (repo.host == other.host && registration.as_ref().is_some_and(is_former_name))
        })
    };
    let matching = on_github.iter().find(|(_, other)| is_the_repo(other));
    let mut notices = Vec::new();
    if let Some(git) = &git {
        notices.extend(Git::check_version(&git.root)?);
    }
    if let Some((repo, own)) = repo
        .as_ref()
        .zip(from_remotes)
        .filter(|(_, own)| matching.is_none() && !is_the_repo(own))
    {
        notices.push(format!(
            "This checkout is of {own}, not {repo}, so its branches, files and \
                settings are left out."
        ));
        git = None;
    }
    let (name, folder) = match (&repo, &git) {
        (Some(repo), _) => (
            repo.to_string(),
            [&host_folder(repo), &repo.owner, &repo.name]
                .iter()
                .map(|part| part.to_lowercase())
                .collect(),
        ),
        (None, Some(git)) => {
            notices.push(format!("Only local findings are shown: {NO_REMOTE}."));
            let shared = git.common_dir.real_path()?;
            let top = if shared.ends_with(".git") {
                shared.parent().unwrap_or(&shared)
            } else {
                &shared
            };
            let name = top
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            (
                name,
                PathBuf::from("local").join(&digest([shared.as_os_str().as_encoded_bytes()])[..16]),
            )
        }
        (None, None) => {
            return Err(usage!(
                "this is not a git checkout; run tidewatch in one, name a repository with -R \
                 OWNER/NAME, or try `tidewatch demo`"
            ));
        }
    };
    let remote = matching
        .map(|(remote, _)| *remote)
        .or(all_remotes.first())
        .map(|remote| remote.name.clone());
    let remotes = on_github
        .iter()
        .map(|(remote, repo)| (remote.name.clone(), repo.to_string()))
        .collect();
    Ok(Workspace {
        asked_name: name,
        repo,
        register,
        committed: CommittedFiles::default(),
        registration: Mutex::new(registration),
        git,
        remote,
        remotes,
        folder,
        notices,
        home: options.environment.home(),
    })
}
