//! A self-check that writes nothing to GitHub or to the repository.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail};

use crate::domain::item::Scope;
use crate::domain::ticket::{Author, GapCause, GapPart, Permission, Repository, describe_gap};
use crate::engine::Engine;
use crate::github::{Client, ItemSample};
use crate::status::{Maintainers, writers};
use crate::text::count;

/// One thing that was checked, and what was found or is wrong.
pub struct Health {
    pub name: &'static str,
    pub finding: Result<String>,
    /// It works, and something is missing that the user may want to mend.
    pub has_note: bool,
}

#[derive(Default)]
pub struct Diagnosis {
    pub checks: Vec<Health>,
    /// For a public bug report: tidewatch's own words and numbers, and no name, path or message.
    pub facts: Vec<(&'static str, String)>,
}

impl Diagnosis {
    pub fn add(&mut self, name: &'static str, finding: Result<String>) {
        self.checks.push(Health {
            name,
            finding,
            has_note: false,
        });
    }

    pub fn add_note(&mut self, name: &'static str, text: String) {
        self.checks.push(Health {
            name,
            finding: Ok(text),
            has_note: true,
        });
    }

    fn add_items(&mut self, sample: ItemSample, repository: &Repository) {
        if !repository.has_issues {
            self.add_note(
                "issues",
                "they are switched off in this repository".to_owned(),
            );
        }
        if sample.gaps.is_empty() {
            let issues = count(sample.issues, "issue");
            let pulls = count(sample.pulls, "pull request");
            self.add("items", Ok(format!("{issues} and {pulls} were read whole")));
        }
        for (gap, numbers) in sample.gaps {
            let text = describe_gap(&gap, &numbers);
            if gap.part == GapPart::Essential {
                self.add("items", Err(anyhow!(text)));
            } else {
                self.add_note("items", text + ". Everything else works");
            }
            let cause = match gap.cause {
                GapCause::Refused(_) => "refused",
                GapCause::Failed(_) => "failed",
                GapCause::Unserved => "counted and not served",
            };
            let items = count(numbers.len(), "item");
            self.facts
                .push(("left out", format!("`{}` of {items}: {cause}", gap.field)));
        }
    }

    fn add_facts_of_host(&mut self, client: &Client) {
        let host = match client.endpoint.host.as_str() {
            "github.com" => "github.com",
            other if other.ends_with(".ghe.com") => "GitHub Enterprise Cloud",
            _ => "GitHub Enterprise Server",
        };
        let token = format!("{}, from {}", client.token_kind, client.token_source);
        self.facts
            .extend([("host", host.to_owned()), ("token", token)]);
        for field in client.fields_lacking() {
            self.facts.push(("not in the schema", field));
        }
        for (operation, size) in client.sizes().reduced() {
            let text = format!(
                "{operation}: {} at once, nested pages halved {} times",
                size.entries, size.halvings
            );
            self.facts.push(("reduced size", text));
        }
    }

    fn add_facts_of_repository(&mut self, it: &Repository) {
        let role = it
            .permission
            .map_or("not reported".to_owned(), |it| it.to_string());
        let size = format!(
            "{} open and {} closed issues, {} open and {} ended pull requests, {}",
            it.open_issues,
            it.closed_issues,
            it.open_pulls,
            it.ended_pulls,
            count(it.labels.len(), "label")
        );
        self.facts.extend([("role", role), ("repository", size)]);
    }
}

impl Engine {
    /// `for_console` is what the console makes of the settings.
    pub async fn doctor(&self, for_console: Result<()>) -> Diagnosis {
        let mut found = Diagnosis::default();
        found.add("settings", for_console.and_then(|()| self.check_settings()));
        found.add("git", self.check_git());
        found.add("store", self.check_store());
        found.add("trash", self.check_trash());
        if let Some(note) = self.note_on_cache() {
            found.add_note("cache", note.to_owned());
        }
        let git_version = self
            .workspace
            .git
            .as_ref()
            .and_then(|git| git.version().ok());
        found.facts.extend(git_version.map(|it| ("git", it)));
        found
            .facts
            .extend(self.changed_settings().map(|it| ("setting", it)));
        if !self.has_github() {
            let why = crate::engine::repository::workspace::NO_REMOTE;
            found.add("github", Ok(format!("not checked: {why}")));
        } else if self.is_offline() {
            found.add("github", Ok("not checked: --offline is set".to_owned()));
        } else if let Err(error) = self.check_github(&mut found).await {
            found.add("token", Err(error));
        }
        if self.has_github() {
            self.add_people(&mut found);
        }
        if let Ok(client) = self.client() {
            found.add_facts_of_host(client);
        }
        found
    }

    /// An `Err` means that not even the repository could be read.
    async fn check_github(&self, found: &mut Diagnosis) -> Result<()> {
        let client = self.client()?;
        client.adopt_sizes(self.cache.get()?);
        let repository = client.repository().await?;
        let token = format!(
            "{} on {}, from {} ({})",
            repository.viewer, client.endpoint.host, client.token_source, client.token_kind
        );
        found.add("token", Ok(token));
        found.add("permissions", check_permission(&repository));
        let budget = check_budget(client).await;
        found
            .facts
            .extend(budget.iter().map(|it| ("rate limit", it.clone())));
        found.add("rate limit", budget);
        found.add("queries", check_queries(client, &repository).await);
        match client.sample_items(&repository.viewer).await {
            Ok(sample) => found.add_items(sample, &repository),
            Err(error) => found.add("items", Err(error.into())),
        }
        if let Err(why) = client.try_listing_runs().await {
            found.add_note(
                "held runs",
                format!(
                    "they are not shown, as GitHub answered: {why}; \
                the token needs read access to actions"
                ),
            );
        }
        if client
            .fields_lacking()
            .iter()
            .any(|it| it == "combinedSlug")
        {
            found.add_note(
                "teams",
                "they are not named, as the token lacks the scope read:org; \
                `gh auth refresh -s read:org` adds it"
                    .to_owned(),
            );
        }
        if repository.lacks_workflow_scope {
            found.add_note(
                "workflows",
                "a pull request that changes one cannot be merged without \
                the scope workflow; `gh auth refresh -s workflow` adds it"
                    .to_owned(),
            );
        }
        found.add_facts_of_repository(&repository);
        Ok(())
    }

    /// From the cache, as the rules see them.
    fn add_people(&self, found: &mut Diagnosis) {
        let Ok(snapshot) = self.snapshot(&[Scope::Issues]) else {
            return;
        };
        let maintainers = Maintainers::of(&snapshot);
        let list = |is_one: &dyn Fn(&Author) -> bool, advice: &str| {
            let logins =
                BTreeSet::from_iter(writers(&snapshot).filter(|it| is_one(it)).map(Author::name));
            let names = match snapshot.synced_at {
                None => "not known before the first sync".to_owned(),
                Some(_) if logins.is_empty() => "none".to_owned(),
                Some(_) => Vec::from_iter(logins).join(", "),
            };
            Ok(format!("{names} ({advice})"))
        };
        found.add(
            "maintainers",
            list(&|it| maintainers.include(it), "trust.users adds more"),
        );
        found.add("bots", list(&Author::is_bot, "issues.bots adds more"));
    }

    /// With their values only where those are numbers or switches. A deeper key may be the user's
    /// own word.
    fn changed_settings(&self) -> impl Iterator<Item = String> {
        let all = self
            .rules()
            .into_iter()
            .flat_map(|it| it.config.effective());
        all.filter(|it| it.origin != "default").map(|setting| {
            let key = Vec::from_iter(setting.key.split('.').take(2)).join(".");
            if key == setting.key && (setting.value.is_number() || setting.value.is_boolean()) {
                format!("{key} = {}", setting.value)
            } else {
                format!("{key} is set")
            }
        })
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
        let snapshot = self.snapshot(&[crate::domain::item::Scope::Git])?;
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
            "{}, {}, each kept for {} days; `tidewatch trash` lists them, and with --empty deletes \
             them",
            count(items.len(), "item"),
            crate::text::size(items.iter().map(|item| item.bytes).sum()),
            self.config.settings().trash.keep_days
        ))
    }

    fn note_on_cache(&self) -> Option<&'static str> {
        if self.cache.verify().is_err() || self.cache.rebuilds() > 0 {
            Some("it was damaged, and the next sync builds it again")
        } else if self.cache.is_read_only {
            Some("it cannot be written, so every sync starts from what it holds now")
        } else {
            None
        }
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
            self.store.path().display(),
            self.cache.path.display()
        ))
    }
}

fn check_permission(repository: &Repository) -> Result<String> {
    let allows = match repository.permission {
        _ if repository.archived => bail!(
            "{} is archived, so nothing can be written to it",
            repository.name
        ),
        None => "GitHub does not report this token's rights; a refusal will show against its \
            action"
            .to_owned(),
        Some(Permission::Read) => {
            "read access: you can comment, but not label, close or resolve".to_owned()
        }
        Some(Permission::Triage) => {
            "triage access: you can label and close, but not create labels or resolve others' \
             threads"
                .to_owned()
        }
        Some(held) => format!("{held} access, which allows every action"),
    };
    Ok(format!("{}: {allows}", repository.name))
}

async fn check_budget(client: &Client) -> Result<String> {
    Ok(match client.rate_limit().await? {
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
        format!(
            ", without {}, which this server lacks or this token may not ask for",
            lacking.join(", ")
        )
    };
    Ok(format!("all {} accepted{without}", outcomes.len()))
}
