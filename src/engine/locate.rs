//! Which repository is meant, and whether the checkout belongs to it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::Options;
use crate::git::{Git, Remote};
use crate::github::Hosts;
use crate::model::{RepoName, usage};
use crate::text::digest;

pub const NO_REMOTE: &str = "this checkout has no remote on a known GitHub host; pass -R OWNER/NAME, or set GH_HOST for an Enterprise server";

pub struct Place {
    pub name: String,
    pub repo: Option<RepoName>,
    pub git: Option<Git>,
    pub remote: Option<String>,
    pub remotes: BTreeMap<String, String>,
    /// Its folder under the cache and data folders.
    pub folder: PathBuf,
    pub notices: Vec<String>,
}

pub fn locate(options: &Options) -> Result<Place> {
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

    let matching = on_github
        .iter()
        .find(|(_, other)| repo.as_ref().is_some_and(|repo| repo.same_as(other)));
    let mut notices = Vec::new();
    if let Some(git) = &git {
        notices.extend(Git::check_version(&git.root)?);
    }
    if let Some((repo, own)) = repo
        .as_ref()
        .zip(from_remotes)
        .filter(|(repo, own)| matching.is_none() && !repo.same_as(own))
    {
        notices
            .push(format!("This checkout is of {own}, not {repo}, so its branches, files and settings are left out."));
        git = None;
    }
    let (name, folder) = match (&repo, &git) {
        (Some(repo), _) => (
            repo.to_string(),
            [&repo.host.replace(':', "_"), &repo.owner, &repo.name]
                .iter()
                .map(|part| part.to_lowercase())
                .collect(),
        ),
        (None, Some(git)) => {
            notices.push(format!("Only local findings are shown: {NO_REMOTE}."));
            let shared = git.common_dir.canonicalize()?;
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
                "this is not a git checkout; run tidewatch in one, name a repository with -R OWNER/NAME, or try `tidewatch demo`"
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
    Ok(Place {
        name,
        repo,
        git,
        remote,
        remotes,
        folder,
        notices,
    })
}
