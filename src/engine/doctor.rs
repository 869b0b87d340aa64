//! A self-check that writes nothing to GitHub or to the repository.

use anyhow::{Result, anyhow, bail};

use super::Engine;
use crate::github::Client;
use crate::model::{Permission, Repository};
use crate::text::count;

/// One thing that was checked, and what was found or is wrong.
pub struct Health {
    pub name: &'static str,
    pub finding: Result<String>,
}

impl Engine {
    /// `for_console` is what the console makes of the settings.
    pub async fn doctor(&self, for_console: Result<()>) -> Vec<Health> {
        let mut found = vec![
            ("settings", for_console.and_then(|()| self.check_settings())),
            ("git", self.check_git()),
            ("store", self.check_store()),
            ("trash", self.check_trash()),
        ];
        if !self.has_github() {
            found.push((
                "github",
                Ok(format!("not checked: {}", super::workspace::NO_REMOTE)),
            ));
        } else if self.is_offline() {
            found.push(("github", Ok("not checked: --offline is set".to_owned())));
        } else {
            match self.sign_in().await {
                Err(error) => found.push(("token", Err(error))),
                Ok((client, repository)) => found.extend([
                    (
                        "token",
                        Ok(format!(
                            "{} on {}, from {}",
                            repository.viewer, client.endpoint.host, client.token_source
                        )),
                    ),
                    ("permissions", check_permission(&repository)),
                    ("rate limit", check_budget(client).await),
                    ("queries", check_queries(client, &repository).await),
                ]),
            }
        }
        found
            .into_iter()
            .map(|(name, finding)| Health { name, finding })
            .collect()
    }

    async fn sign_in(&self) -> Result<(&Client, Repository)> {
        let client = self.client()?;
        Ok((client, client.repository().await?))
    }

    fn check_settings(&self) -> Result<String> {
        let rules = self.rules()?;
        let set = rules
            .config
            .effective()
            .iter()
            .filter(|setting| setting.origin != "default")
            .count();
        Ok(format!(
            "valid, with {} changed from the default. {}",
            count(set, "setting"),
            rules.notices.join(" ")
        )
        .trim()
        .to_owned())
    }

    fn check_git(&self) -> Result<String> {
        let Some(git) = &self.workspace.git else {
            return Ok(
                "no checkout of this repository here, so there are no local findings".to_owned(),
            );
        };
        let snapshot = self.snapshot(&[crate::model::Scope::Git])?;
        if let Some(why) = snapshot.unread.values().next() {
            bail!("{why}");
        }
        Ok(format!(
            "{}, {} in {}",
            git.version()?,
            count(
                snapshot
                    .checkout
                    .map_or(0, |checkout| checkout.branches.len()),
                "branch"
            ),
            git.root.display()
        ))
    }

    fn check_trash(&self) -> Result<String> {
        let (items, unreadable) = self.trash_items()?;
        if let Some(error) = unreadable.into_iter().next() {
            bail!("{error:#}; it never expires, and `tidewatch trash --empty` deletes it");
        }
        Ok(format!(
            "{}, {}, each kept for {} days; `tidewatch trash` lists them, and with --empty deletes them",
            count(items.len(), "item"),
            crate::text::size(items.iter().map(|item| item.bytes).sum()),
            self.config.settings().trash.keep_days
        ))
    }

    fn check_store(&self) -> Result<String> {
        self.store.check_integrity()?;
        let runs = self.store.runs()?.len();
        let decisions = self.store.decisions()?.len();
        if let Some(interrupted) = self.interrupted()?.first() {
            bail!("{interrupted}; run `tidewatch resume`");
        }
        Ok(format!(
            "{} and {} in {}; cache in {}",
            count(runs, "run"),
            count(decisions, "decision"),
            self.store.path.display(),
            self.cache.path.display()
        ))
    }
}

fn check_permission(repository: &Repository) -> Result<String> {
    let allows = match repository.permission {
        _ if repository.archived => bail!("{} is archived, so nothing can be written to it", repository.name),
        None => "GitHub does not report this token's rights; a refusal will show against its action".to_owned(),
        Some(Permission::Read) => "read access: you can comment, but not label, close or resolve".to_owned(),
        Some(Permission::Triage) => {
            "triage access: you can label and close, but not create labels or resolve others' threads".to_owned()
        }
        Some(held) => format!("{held} access, which allows every action"),
    };
    Ok(format!("{}: {allows}", repository.name))
}

async fn check_budget(client: &Client) -> Result<String> {
    Ok(match client.budget().await? {
        Some(budget) => format!(
            "{} of {} points left until {}",
            budget.remaining, budget.limit, budget.resets_at
        ),
        None => "this server has none".to_owned(),
    })
}

async fn check_queries(client: &Client, repository: &Repository) -> Result<String> {
    let outcomes = client.try_every_query(repository).await;
    let failed: Vec<_> = outcomes
        .iter()
        .filter_map(|(name, outcome)| Some(format!("{name}: {}", outcome.as_ref().err()?)))
        .collect();
    if !failed.is_empty() {
        return Err(anyhow!(
            "{} of {} failed: {}",
            failed.len(),
            outcomes.len(),
            failed.join("; ")
        ));
    }
    let lacking = client.fields_lacking();
    let without = if lacking.is_empty() {
        String::new()
    } else {
        format!(", without {}, which this server lacks", lacking.join(", "))
    };
    Ok(format!("all {} accepted{without}", outcomes.len()))
}
