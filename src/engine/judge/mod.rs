//! Asks the model the calls that rules cannot make, and keeps the answers that are grounded.

pub(super) mod questions;
pub(super) mod sweep_trial;
pub(super) mod trial;

use std::cell::Cell;

use anyhow::Result;
use futures_util::future::join_all;

use super::reading::Reader;
use crate::conventions::{backlog, routing};
use crate::domain::action::Action;
use crate::domain::item::Item;
use crate::domain::item::{Ground, Scope, Target};
use crate::domain::reading::ReadingOrigin;
use crate::domain::settings::JudgeSettings;
use crate::domain::settings::ReadMode;
use crate::domain::snapshot::{Opinion, Opinions, Snapshot};
use crate::domain::ticket::Ticket;
use crate::domain::usage;
use crate::engine::{Engine, Reporter, WorkUpdate};
use crate::llm::Llm;
use crate::review::filtered::has_sensitive_name;
use crate::status::thread;
use crate::text::{count, has_secret};
use std::sync::Arc;

enum Consultation<'a> {
    Route(&'a Ticket),
    Overlap(backlog::OverlapQuestion),
    Absorb(Target, u64),
}

impl Engine {
    /// `None` unless the user has set one. It is never a repository's to set.
    ///
    /// An agent may have been set by an answer about another repository, so a private one needs its
    /// own.
    pub fn llm(&self) -> Result<Option<Llm<'_>>> {
        let settings = self.judge_settings();
        if settings.agent_in_use().is_some() && self.has_github() && !self.is_cleared(&settings) {
            return Ok(None);
        }
        self.llm_with(settings)
    }

    pub(super) fn llm_with(&self, settings: JudgeSettings) -> Result<Option<Llm<'_>>> {
        Llm::new(
            settings,
            &self.options.environment,
            &self.cache,
            self.is_offline(),
        )
    }

    pub fn required_llm(&self) -> Result<Llm<'_>> {
        self.llm()?
            .ok_or_else(|| match self.judge_settings().is_on() {
                true => usage!(
                    "{} may be private; add it to judge.private_repos in your config.toml",
                    self.name()
                ),
                false => usage!(
                    "no model is set; set judge.agent, or judge.url and judge.model, in your \
    config.toml"
                ),
            })
    }

    /// Gives what it cost, if anything was asked. A failure is kept as a notice, and the rules'
    /// answers stand.
    pub async fn consult(&self, scopes: &[Scope], report: Reporter<'_>) -> Result<Option<String>> {
        let Some(llm) = self.llm()? else {
            return Ok(None);
        };
        // An agent that was set by the answer "only on request" is asked nothing unbidden.
        let is_on_request =
            llm.settings.agent_in_use().is_some() && llm.settings.read == Some(ReadMode::OnRequest);
        if self.is_offline() || is_on_request {
            return Ok(None);
        }
        let mut snapshot = Snapshot {
            opinions: Default::default(),
            ..self.snapshot(scopes)?
        };
        // Which records overlap must be known before their drafts are asked for.
        let mut calls = Vec::new();
        if scopes.iter().any(|scope| scope.has_records()) {
            let questions = backlog::overlap_questions(&snapshot).into_iter();
            calls.extend(questions.map(Consultation::Overlap));
        }
        if !calls.is_empty() {
            self.ask_all(&llm, &calls, &snapshot, report).await?;
            let mut opinions = self.cache.get::<Opinions>()?;
            opinions
                .by_key
                .retain(|_, it| matches!(it, Opinion::Overlap(_)));
            snapshot.opinions = opinions.into();
        }
        let failure = snapshot.opinions.failure.clone();
        let mut calls = Vec::new();
        if scopes.contains(&Scope::Issues) && routing::is_enabled(&snapshot) {
            calls.extend(
                snapshot
                    .open_issues()
                    .filter(|issue| routing::assess(issue, &snapshot).ground == Ground::Rules)
                    .map(Consultation::Route),
            );
        }
        for item in scopes
            .iter()
            .find(|scope| scope.has_records())
            .map(|scope| crate::scan::scan(&snapshot, &[*scope]))
            .unwrap_or_default()
        {
            if let Action::Absorb { into, .. } = item.action {
                calls.push(Consultation::Absorb(item.subject.target.clone(), into));
            }
        }
        let failure = self
            .ask_all(&llm, &calls, &snapshot, report)
            .await?
            .or(failure);
        let mut of_threads = None;
        if scopes.contains(&Scope::Threads) && self.read_mode().is_none() {
            of_threads = self.consult_on_threads(&llm, snapshot, report).await?;
        }
        let failure = failure.or(of_threads);
        self.cache.put(&Opinions {
            failure,
            ..self.cache.get()?
        })?;
        Ok((llm.usage().calls > 0).then(|| llm.describe_usage()))
    }

    /// Where the reader is not in use, maintainers' threads are asked about at every scan. Gives
    /// the notice of a failure.
    async fn consult_on_threads(
        &self,
        llm: &Llm<'_>,
        snapshot: Snapshot,
        report: Reporter<'_>,
    ) -> Result<Option<String>> {
        let snapshot = Arc::new(snapshot);
        let is_open_call = |item: &Item| {
            let target = &item.subject.target;
            let subject = snapshot.ticket_of(target).zip(snapshot.thread_of(target));
            item.thread_status().is_some_and(|it| !it.is_from_outsider)
                && snapshot.reading(target).is_none()
                && subject
                    .is_some_and(|(pull, asked)| thread::is_worth_a_model(pull, asked, &snapshot))
        };
        let mut items = crate::scan::scan(&snapshot, &[Scope::Threads]);
        items.retain(is_open_call);
        let reader = Reader::new(self, Some(llm), ReadingOrigin::MaintainersOnly);
        let outcome = self.read_listed(&reader, items, &snapshot, report).await?;
        Ok(outcome.failure())
    }

    /// Drafts an absorb by the operator's explicit choice.
    pub async fn consult_on(
        &self,
        subject: &Target,
        action: &Action,
        report: Reporter<'_>,
    ) -> Result<String> {
        let llm = self.required_llm()?;
        let snapshot = self.snapshot(&[])?;
        let Action::Absorb { into, .. } = action else {
            return Err(usage!(
                "a model can be asked about a conversation, an absorb or planning feedback"
            ));
        };
        let call = Consultation::Absorb(subject.clone(), *into);
        Ok(self
            .ask_all(&llm, &[call], &snapshot, report)
            .await?
            .unwrap_or_else(|| llm.describe_usage()))
    }

    async fn ask_all(
        &self,
        llm: &Llm<'_>,
        calls: &[Consultation<'_>],
        snapshot: &Snapshot,
        report: Reporter<'_>,
    ) -> Result<Option<String>> {
        let done = Cell::new(0);
        let ask = async |call: &Consultation<'_>| {
            let opinion = match call {
                Consultation::Route(issue) => {
                    questions::route(llm, issue, &self.scratch_notes(issue.number), snapshot).await
                }
                Consultation::Overlap(question) => questions::overlap(llm, question).await,
                Consultation::Absorb(subject, into) => {
                    questions::absorb(llm, subject, *into, snapshot).await
                }
            };
            done.set(done.get() + 1);
            report(WorkUpdate::Asking {
                done: done.get(),
                total: calls.len(),
            });
            opinion
        };
        let answers = join_all(calls.iter().map(ask)).await;
        let mut opinions = self.cache.get::<Opinions>()?;
        let failures: Vec<&anyhow::Error> = answers
            .iter()
            .filter_map(|answer| answer.as_ref().err())
            .collect();
        opinions.failure = failures.first().map(|first| {
            format!(
                "The model at {} failed on {}, where the rules' answers stand: {first:#}.",
                llm.destination(),
                count(failures.len(), "row")
            )
        });
        opinions.by_key.extend(answers.into_iter().flatten());
        self.cache.put(&opinions).map(|()| opinions.failure)
    }

    /// Text files that someone has left for the issue in `.claude/scratch`.
    fn scratch_notes(&self, issue: u64) -> String {
        let Some(disk) = self
            .workspace
            .git
            .as_ref()
            .map(|git| self.workspace.disk(git))
        else {
            return String::new();
        };
        let paths = disk
            .list(&format!(".claude/scratch/issue-{issue}/"), false)
            .unwrap_or_default()
            .into_iter()
            .filter(|path| !has_sensitive_name(path));
        let texts = paths.filter_map(|path| {
            Some(
                disk.read(&path)
                    .ok()??
                    .text()
                    .filter(|text| !has_secret(text))?
                    .to_owned(),
            )
        });
        texts.map(|text| format!("\n\nNotes:\n{text}")).collect()
    }
}
