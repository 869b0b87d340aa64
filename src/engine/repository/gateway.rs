//! The GitHub client. It is created on first use, because finding a token may mean running `gh`.

use std::sync::OnceLock;

use anyhow::{Result, bail};

use crate::clock::Clock;
use crate::config::Environment;
use crate::domain::settings::GithubSettings;
use crate::domain::ticket::RepoName;
use crate::engine::Options;
use crate::engine::repository::workspace::NO_REMOTE;
use crate::github::{self, Budgets, Client, Endpoint};

pub struct Gateway {
    /// The repository and its API endpoint, or `None` without a GitHub remote.
    target: Option<(RepoName, Endpoint)>,
    is_offline: bool,
    environment: Environment,
    settings: GithubSettings,
    budgets: Budgets,
    clock: Clock,
    client: OnceLock<github::Result<Client>>,
}

impl Gateway {
    pub fn new(
        repo: Option<&RepoName>,
        options: &Options,
        settings: GithubSettings,
    ) -> Result<Self> {
        let target = match repo {
            Some(repo) => Some((
                repo.clone(),
                Endpoint::new(&repo.host, &options.environment)?,
            )),
            None => None,
        };
        Ok(Self {
            target,
            is_offline: options.offline,
            environment: options.environment.clone(),
            settings,
            budgets: options.budgets.clone(),
            clock: options.clock.clone(),
            client: OnceLock::new(),
        })
    }

    pub fn client(&self) -> Result<&Client> {
        let Some((repo, endpoint)) = &self.target else {
            bail!(NO_REMOTE)
        };
        if self.is_offline {
            return Err(github::Error::Offline.into());
        }
        let connect = || {
            let token = endpoint.token(&self.environment)?;
            let budget = self.budgets.of(&repo.host, &self.clock);
            Client::new(
                endpoint.clone(),
                token,
                repo.clone(),
                &self.settings,
                budget,
            )
        };
        Ok(self
            .client
            .get_or_init(connect)
            .as_ref()
            .map_err(Clone::clone)?)
    }
}
