//! Several repositories as one. Each keeps its own cache, journal and runs, and one that fails does
//! not stop the others.

use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use crate::config::Config;
use crate::domain::run::{Run, RunId};
use crate::domain::usage;
use crate::engine::{Engine, Options, Outcome, Prepared, Reporter, Request};
use crate::github::{Client, Endpoint, Hosts};
use crate::plan::History;

/// Never empty.
#[derive(Clone)]
pub struct Fleet(pub Vec<Arc<Engine>>);

/// Runs that are ready, and why the other repositories have none.
#[derive(Default)]
pub struct Batch {
    runs: Vec<(Arc<Engine>, Prepared)>,
    pub failures: Vec<anyhow::Error>,
}

impl Batch {
    pub fn runs(&self) -> Vec<Run> {
        self.runs
            .iter()
            .map(|(_, prepared)| prepared.run.clone())
            .collect()
    }

    /// An `Err` means that no run began.
    pub async fn execute(
        mut self,
        cancel: &CancellationToken,
        report: Reporter<'_>,
    ) -> Result<(Vec<Run>, Vec<anyhow::Error>)> {
        let mut runs = Vec::new();
        let is_alone = self.runs.len() + self.failures.len() == 1;
        for (engine, prepared) in self.runs {
            let failure = match engine.execute(prepared, cancel, report).await {
                Ok(Outcome { run, halted }) => {
                    runs.push(run);
                    halted
                }
                Err(error) if is_alone => return Err(error),
                Err(error) => Some(error),
            };
            self.failures.extend(failure.map(|error| {
                if is_alone {
                    error
                } else {
                    error.context(engine.name())
                }
            }));
        }
        Ok((runs, self.failures))
    }
}

impl Fleet {
    /// With no names, the one repository that the options lead to.
    pub fn open(options: &Options, names: &[String]) -> Result<Self> {
        let mut engines: Vec<Arc<Engine>> = Vec::new();
        for repo in names
            .iter()
            .cloned()
            .map(Some)
            .chain(names.is_empty().then(|| options.repo.clone()))
        {
            let mut engine = Engine::open(Options {
                repo,
                ..options.clone()
            })?;
            if names.len() > 1 {
                // A checkout can be of only one of them.
                engine.workspace.notices.clear();
            }
            match engines.iter().find(|other| other.is_called(&engine.name())) {
                Some(other) if other.store.path() != engine.store.path() => {
                    return Err(usage!(
                        "{} is named on two hosts; open them one at a time",
                        engine.name()
                    ));
                }
                Some(_) => {}
                None => engines.push(Arc::new(engine)),
            }
        }
        Ok(Self(engines))
    }

    /// The repositories of `[HOST/]OWNER` that are neither archived nor forks.
    pub async fn names_in(options: &Options, owner: &str) -> Result<Vec<String>> {
        if options.offline {
            return Err(usage!(
                "--org needs GitHub to list the repositories; name them with -R, or in github.repos"
            ));
        }
        let any = Hosts::new(&options.environment).parse_name(&format!("{owner}/-"), "--org")?;
        let endpoint = Endpoint::new(&any.host, &options.environment)?;
        let host = any.host.clone();
        let settings = Config::personal(
            &options.environment,
            options.config_file.as_deref(),
            &options.assignments,
        )?
        .settings();
        let names = Client::new(
            endpoint.clone(),
            endpoint.token(&options.environment)?,
            any,
            &settings.github,
            options.budgets.of(&host, &options.clock),
        )?
        .owners_repositories()
        .await?;
        if names.is_empty() {
            return Err(usage!(
                "{owner} has no repository that this token can see, other than forks and archives"
            ));
        }
        Ok(names.iter().map(|name| format!("{host}/{name}")).collect())
    }

    pub fn is_many(&self) -> bool {
        self.0.len() > 1
    }

    pub fn of(&self, repo: &str) -> Result<&Arc<Engine>> {
        let found = self
            .0
            .iter()
            .find(|engine| !self.is_many() || engine.is_called(repo));
        found.with_context(|| format!("{repo} is not among the open repositories"))
    }

    /// Just that repository.
    pub fn only(&self, repo: &str) -> Result<Self> {
        Ok(Self(vec![self.of(repo)?.clone()]))
    }

    /// With `is_locked`, for runs that follow at once.
    pub async fn prepare(&self, request: Request, is_locked: bool) -> Result<Batch> {
        let mut batch = Batch::default();
        let stamp = Timestamp::now();
        if matches!(request, Request::Undo { .. }) && !self.is_many() {
            self.0[0].find_store().await?;
        }
        for (engine, request) in self.share_out(request)? {
            match if is_locked {
                engine.prepare_locked(request).await
            } else {
                engine.prepare(request).await
            } {
                Ok(mut prepared) => {
                    prepared.run.batch = prepared.run.batch.or(Some(stamp));
                    batch.runs.push((engine.clone(), prepared));
                }
                Err(error) if self.is_many() => batch.failures.push(error.context(engine.name())),
                Err(error) => return Err(error),
            }
        }
        Ok(batch)
    }

    fn share_out(&self, request: Request) -> Result<Vec<(&Arc<Engine>, Request)>> {
        Ok(match request {
            request if !self.is_many() => vec![(&self.0[0], request)],
            Request::Apply {
                orders,
                scanned_at,
                scopes,
            } => {
                let share = |engine: &Engine| {
                    orders
                        .iter()
                        .filter(|order| engine.is_called(&order.subject.repo))
                        .cloned()
                        .collect::<Vec<_>>()
                };
                let shares = self
                    .0
                    .iter()
                    .map(|engine| (engine, share(engine)))
                    .filter(|(_, orders)| !orders.is_empty());
                shares
                    .map(|(engine, orders)| {
                        (
                            engine,
                            Request::Apply {
                                orders,
                                scanned_at,
                                scopes: scopes.clone(),
                            },
                        )
                    })
                    .collect()
            }
            Request::Undo { run: None, items } if items.is_empty() => {
                let last = self.last_batch(|runs| History::new(runs).last_undoable())?;
                anyhow::ensure!(
                    !last.is_empty(),
                    "there is nothing to undo; `tidewatch runs` lists past runs"
                );
                last.into_iter()
                    .map(|(engine, run)| {
                        (
                            engine,
                            Request::Undo {
                                run: Some(run),
                                items: Vec::new(),
                            },
                        )
                    })
                    .collect()
            }
            _ => {
                return Err(usage!(
                    "runs and their items belong to one repository; name just that one with -R"
                ));
            }
        })
    }

    /// Of the run that is picked in each repository, the newest and those of its batch.
    pub fn last_batch(
        &self,
        pick: impl Fn(&[Run]) -> Option<&Run>,
    ) -> Result<Vec<(&Arc<Engine>, RunId)>> {
        let mut picked = Vec::new();
        for engine in &self.0 {
            picked.extend(
                pick(&engine.store.runs()?)
                    .map(|run| (run.batch.unwrap_or(run.started_at), engine, run.id)),
            );
        }
        let newest = picked.iter().map(|(stamp, ..)| *stamp).max();
        Ok(picked
            .into_iter()
            .filter(|(stamp, ..)| Some(*stamp) == newest)
            .map(|(_, engine, run)| (engine, run))
            .collect())
    }
}
