//! Which repositories a command works on.

use std::sync::Arc;

use anyhow::Result;

use super::Ending;
use super::output::{print, warn, warn_of_failure};
use crate::config::Config;
use crate::domain::item::Scope;
use crate::domain::usage;
use crate::engine::{Engine, Fleet, Options};
use crate::report::Format;

pub struct Start {
    pub options: Options,
    /// The repositories that were named. If there are none, the checkout's repository is used.
    pub repos: Vec<String>,
}

impl Start {
    pub async fn new(
        options: Options,
        mut repos: Vec<String>,
        owner: Option<&str>,
        my_repos: bool,
    ) -> Result<Self> {
        if let Some(owner) = owner {
            repos.extend(Fleet::names_in(&options, owner).await?);
        }
        let has_none = repos.is_empty() && options.environment.get("GH_REPO").is_none();
        if my_repos || has_none {
            let listed = Config::personal(
                &options.environment,
                options.config_file.as_deref(),
                &options.assignments,
            )
            .map(|config| config.settings().github.repos);
            match listed {
                Ok(listed) if my_repos && listed.is_empty() => {
                    return Err(usage!(
                        "--my-repos needs github.repos = [\"OWNER/NAME\"] in your config.toml"
                    ));
                }
                Ok(listed)
                    if !listed.is_empty()
                        && (my_repos || crate::git::Git::discover(&options.dir)?.is_none()) =>
                {
                    repos.extend(listed)
                }
                Err(error) if my_repos => return Err(error),
                _ => {}
            }
        }
        Ok(Self { options, repos })
    }

    /// Opens the repositories, and warns of each run that was interrupted.
    pub fn open(&self) -> Result<Fleet> {
        let fleet = Fleet::open(&self.options, &self.repos)?;
        for engine in &fleet.0 {
            let name = if fleet.is_many() {
                format!("{}: ", engine.name())
            } else {
                String::new()
            };
            for notice in engine.interrupted()? {
                warn(&format!(
                    "warning: {name}{notice}. `tidewatch resume` goes on with it; `tidewatch \
                     resume --roll-back` gives it up."
                ));
            }
        }
        Ok(fleet)
    }

    pub fn one(&self) -> Result<Options> {
        match &self.repos[..] {
            [] | [_] => Ok(Options {
                repo: self.repos.first().cloned(),
                ..self.options.clone()
            }),
            _ => Err(usage!(
                "this works on one repository at a time; name it with a single -R"
            )),
        }
    }

    pub fn open_one(&self) -> Result<Arc<Engine>> {
        self.one()?;
        Ok(self.open()?.0.remove(0))
    }

    /// Runs the command on each repository in turn, even if an earlier one failed. `synced` lists
    /// the scopes that the command syncs.
    pub async fn on_each(
        &self,
        synced: &[Scope],
        format: Format,
        command: impl AsyncFn(&Engine) -> Result<Ending>,
    ) -> Result<Ending> {
        let fleet = self.open()?;
        let mut ending = Ending::Done;
        if !fleet.is_many() {
            return command(&fleet.0[0]).await;
        }
        super::scan::fill_empty_queues(&fleet, synced).await;
        for engine in &fleet.0 {
            if format != Format::Json {
                print(&format!("# {}\n\n", engine.name()))?;
            }
            let outcome = command(engine)
                .await
                .inspect_err(|error| warn_of_failure(engine, error));
            if !matches!(outcome, Ok(Ending::Done)) {
                ending = Ending::Incomplete;
            }
        }
        Ok(ending)
    }
}
