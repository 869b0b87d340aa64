//! Asks the model the calls that rules cannot make, and keeps the answers that are grounded.

pub(super) mod questions;
pub(super) mod trial;

use std::cell::Cell;

use anyhow::Result;
use futures_util::future::join_all;

use crate::conventions::{backlog, routing};
use crate::domain::action::Action;
use crate::domain::item::{Ground, Scope, Target};
use crate::domain::settings::JudgeSettings;
use crate::domain::snapshot::{Opinion, Opinions, Snapshot};
use crate::domain::ticket::{Thread, Ticket};
use crate::domain::usage;
use crate::engine::{Engine, Reporter, WorkUpdate};
use crate::llm::Llm;
use crate::review::filtered::has_sensitive_name;
use crate::status::{Maintainers, thread};
use crate::text::{count, has_secret};

enum Consultation<'a> {
    Route(&'a Ticket),
    Thread(&'a Ticket, &'a Thread, bool),
    Overlap(backlog::OverlapQuestion),
    Absorb(Target, u64),
}

impl Engine {
    /// `None` unless the user has set one. It is never a repository's to set.
    pub fn llm(&self) -> Result<Option<Llm<'_>>> {
        let settings = if self.options.is_unattended {
            JudgeSettings::default()
        } else {
            self.config.settings().judge
        };
        Llm::new(
            settings,
            &self.options.environment,
            &self.cache,
            self.is_offline(),
        )
    }

    pub fn required_llm(&self) -> Result<Llm<'_>> {
        self.llm()?.ok_or_else(|| {
            usage!("no model is set; set judge.url and judge.model in your config.toml")
        })
    }

    /// Gives what it cost, if anything was asked. A failure is kept as a notice, and the rules' answers stand.
    pub async fn consult(&self, scopes: &[Scope], report: Reporter<'_>) -> Result<Option<String>> {
        let Some(llm) = self.llm()? else {
            return Ok(None);
        };
        if self.is_offline() {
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
        let maintainers = Maintainers::of(&snapshot);
        let mut calls = Vec::new();
        if scopes.contains(&Scope::Issues) && routing::is_enabled(&snapshot) {
            calls.extend(
                snapshot
                    .open_issues()
                    .filter(|issue| routing::assess(issue, &snapshot).ground == Ground::Rules)
                    .map(Consultation::Route),
            );
        }
        if scopes.contains(&Scope::Threads) {
            for pull in snapshot.open_pulls() {
                let is_open_call = |thread: &&Thread| {
                    !thread.resolved
                        && thread::is_insider(
                            &thread.opening().author,
                            thread::policy(pull, &snapshot),
                            &maintainers,
                        )
                        && thread::is_worth_a_model(pull, thread, &snapshot)
                };
                calls.extend(
                    pull.threads()
                        .iter()
                        .filter(is_open_call)
                        .map(|thread| Consultation::Thread(pull, thread, false)),
                );
            }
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
        if self
            .ask_all(&llm, &calls, &snapshot, report)
            .await?
            .is_none()
            && failure.is_some()
        {
            self.cache.put(&Opinions {
                failure,
                ..self.cache.get()?
            })?;
        }
        Ok((llm.usage().calls > 0).then(|| llm.describe_usage()))
    }

    /// By the operator's explicit choice, which lets an outsider's thread go to the model too.
    pub async fn consult_on(
        &self,
        subject: &Target,
        action: &Action,
        report: Reporter<'_>,
    ) -> Result<String> {
        let llm = self.required_llm()?;
        let snapshot = self.snapshot(&[])?;
        let call = match (
            snapshot.ticket_of(subject).zip(snapshot.thread_of(subject)),
            action,
        ) {
            (Some((pull, thread)), _) => Consultation::Thread(pull, thread, true),
            (_, Action::Absorb { into, .. }) => Consultation::Absorb(subject.clone(), *into),
            _ => {
                return Err(usage!(
                    "a model can be asked about a thread, an absorb or planning feedback"
                ));
            }
        };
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
        let maintainers = Maintainers::of(snapshot);
        let ask = async |call: &Consultation<'_>| {
            let opinion = match call {
                Consultation::Route(issue) => {
                    questions::route(llm, issue, &self.scratch_notes(issue.number), snapshot).await
                }
                Consultation::Thread(pull, asked, is_chosen) => {
                    questions::thread(
                        llm,
                        asked,
                        thread::policy(pull, snapshot),
                        (!is_chosen).then_some(&maintainers),
                    )
                    .await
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
