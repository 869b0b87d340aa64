//! Asks the model the calls that rules cannot make, and keeps the answers that are grounded.

use std::cell::Cell;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use serde::Deserialize;

use super::{Engine, Reporter, WorkUpdate};
use crate::conventions::backlog;
use crate::conventions::routing;
use crate::llm::schema::{integer, object, one_of, or_null, text};
use crate::llm::{Llm, Prompt, Shape, Tier};
use crate::model::{
    Action, Ground, JudgeSettings, Opinion, Opinions, Policy, PolicyRule, RequestKind, Scope,
    Snapshot, Target, Thread, Ticket, usage,
};
use crate::review::filtered::has_sensitive_name;
use crate::status::{Maintainers, thread};
use crate::text::{count, defused, fit, has_secret, redacted};

const UNGROUNDED: &str = "its answer cites what is not there";

enum Consultation<'a> {
    Route(&'a Ticket),
    Thread(&'a Ticket, &'a Thread, bool),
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

    /// Gives what it cost, if anything was asked. A failure is kept as a notice, and the rules' answers stand.
    pub async fn consult(&self, scopes: &[Scope], report: Reporter<'_>) -> Result<Option<String>> {
        let Some(llm) = self.llm()? else {
            return Ok(None);
        };
        if self.is_offline() {
            return Ok(None);
        }
        let snapshot = Snapshot {
            opinions: Default::default(),
            ..self.snapshot(scopes)?
        };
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
                calls.push(Consultation::Absorb(item.subject.target, into));
            }
        }
        self.ask_all(&llm, &calls, &snapshot, report).await?;
        Ok((llm.usage().calls > 0).then(|| llm.describe_usage()))
    }

    /// By the operator's explicit choice, which lets an outsider's thread go to the model too.
    pub async fn consult_on(
        &self,
        subject: &Target,
        action: &Action,
        report: Reporter<'_>,
    ) -> Result<String> {
        let llm = self.llm()?.ok_or_else(|| {
            usage!("no model is set; set judge.url and judge.model in your config.toml")
        })?;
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
                    route(llm, issue, &self.scratch_notes(issue.number), snapshot).await
                }
                Consultation::Thread(pull, asked, is_chosen) => {
                    thread(
                        llm,
                        asked,
                        thread::policy(pull, snapshot),
                        (!is_chosen).then_some(&maintainers),
                    )
                    .await
                }
                Consultation::Absorb(subject, into) => absorb(llm, subject, *into, snapshot).await,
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

/// Masked before it is cut, so that no half of a secret gets past.
fn within(text: &str, bytes: u32) -> String {
    let text = redacted(text);
    text[..text.floor_char_boundary(bytes as usize)].to_owned()
}

async fn route(
    llm: &Llm<'_>,
    issue: &Ticket,
    notes: &str,
    snapshot: &Snapshot,
) -> Result<(String, Opinion)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct RouteAnswer {
        uncertain: Option<String>,
        files: Option<usize>,
        lines: Option<usize>,
    }
    let (key, input) = routing::model_input(issue, snapshot);
    let shape = Shape::Json(object([
        ("uncertain", or_null(text(80))),
        ("files", or_null(integer())),
        ("lines", or_null(integer())),
    ]));
    let question = Prompt::new(
        Tier::Cheap,
        include_str!("../../assets/prompts/route.md"),
        &within(&format!("{input}{notes}"), llm.settings.prompt_bytes),
        shape,
    );
    let RouteAnswer {
        uncertain,
        files,
        lines,
    } = llm.decide(question).await?;
    let uncertain = uncertain.filter(|words| !words.trim().is_empty());
    ensure!(
        uncertain
            .as_ref()
            .is_none_or(|words| input.to_lowercase().contains(&words.to_lowercase())),
        UNGROUNDED
    );
    Ok((
        key,
        Opinion::Route {
            uncertain: uncertain.map(|words| fit(&words, 80)),
            size: files.zip(lines),
        },
    ))
}

/// With `maintainers`, what others said is left out.
async fn thread(
    llm: &Llm<'_>,
    thread: &Thread,
    policy: Option<&Policy>,
    maintainers: Option<&Maintainers<'_>>,
) -> Result<(String, Opinion)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct ThreadAnswer {
        disposition: String,
        #[serde(rename = "type")]
        kind: Option<RequestKind>,
        reasoning: String,
        policy_file: Option<String>,
        policy_quote: Option<String>,
    }
    let room = llm.settings.prompt_bytes / 3;
    let files = policy
        .iter()
        .flat_map(|policy| &policy.files)
        .map(|(path, text)| format!("## {path}\n{text}\n"));
    let patterns = policy
        .iter()
        .flat_map(|policy| &policy.patterns)
        .map(|pattern| {
            let kind = if pattern.is_bug { " (a bug)" } else { "" };
            format!("- {}{kind}\n", pattern.section)
        });
    let said = thread.comments.iter().filter(|comment| {
        maintainers
            .is_none_or(|maintainers| thread::is_insider(&comment.author, policy, maintainers))
    });
    let hunk = if has_sensitive_name(&thread.path) || has_secret(&thread.diff_hunk) {
        ""
    } else {
        &thread.diff_hunk
    };
    let input = format!(
        "# Policy\n{}\n# Known patterns\n{}\n# Code: {}\n{}\n\n# Thread\n{}",
        within(&files.collect::<String>(), room - room / 4),
        within(&patterns.collect::<String>(), room / 4),
        thread.place(),
        &hunk[hunk.ceil_char_boundary(hunk.len().saturating_sub(room as usize))..],
        within(
            &said
                .map(|comment| format!("{}: {}\n\n", comment.author.name(), comment.body))
                .collect::<String>(),
            room
        ),
    );
    let shape = Shape::Json(object([
        (
            "disposition",
            one_of(&["accept-as-is", "policy-override", "needs-my-decision"]),
        ),
        ("type", or_null(one_of(&["bug", "feature"]))),
        ("reasoning", text(300)),
        ("policy_file", or_null(text(200))),
        ("policy_quote", or_null(text(400))),
    ]));
    let answer: ThreadAnswer = llm
        .decide(Prompt::new(
            Tier::Main,
            include_str!("../../assets/prompts/thread.md"),
            &input,
            shape,
        ))
        .await?;
    let is_there = |(file, quote): &(String, String)| {
        policy.is_some_and(|policy| {
            thread::disposition::cite(
                &PolicyRule {
                    phrases: Vec::new(),
                    file: file.clone(),
                    quote: quote.clone(),
                },
                policy,
            )
            .is_some()
        })
    };
    let (kind, quoted) = match (
        answer.disposition.as_str(),
        answer.kind,
        answer.policy_file.zip(answer.policy_quote).filter(is_there),
    ) {
        ("needs-my-decision", ..) => (None, None),
        ("accept-as-is", kind @ Some(_), _) => (kind, None),
        ("policy-override", kind @ Some(_), quoted @ Some(_)) => (kind, quoted),
        ("policy-override", Some(_), None) => anyhow::bail!(UNGROUNDED),
        _ => anyhow::bail!("its answer lacks a disposition or a type"),
    };
    Ok((
        thread::opinion_key(thread),
        Opinion::Thread {
            kind,
            policy: quoted,
            reasoning: fit(&answer.reasoning, 400),
        },
    ))
}

async fn absorb(
    llm: &Llm<'_>,
    subject: &Target,
    into: u64,
    snapshot: &Snapshot,
) -> Result<(String, Opinion)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct MergeAnswer {
        text: String,
    }
    let (key, source, target) = backlog::absorb_inputs(subject, into, snapshot)
        .ok_or_else(|| anyhow::anyhow!("an outsider's issue is not sent to it"))?;
    let input = format!("# Target\n{target}\n\n# Source\n{source}");
    ensure!(
        input.len() <= llm.settings.prompt_bytes as usize,
        "the records are over judge.prompt_bytes"
    );
    let shape = Shape::Json(object([("text", serde_json::json!({ "type": "string" }))]));
    let MergeAnswer { text } = llm
        .decide(Prompt::new(
            Tier::Main,
            include_str!("../../assets/prompts/absorb.md"),
            &input,
            shape,
        ))
        .await?;
    let known: Vec<&str> = target
        .lines()
        .map(|line| line.trim_matches(['\u{feff}', ' ']))
        .filter(|line| !line.is_empty())
        .collect();
    ensure!(
        known
            .iter()
            .all(|line| text.lines().any(|kept| kept.trim() == *line)),
        "its draft loses part of the target"
    );
    let drafted = text.to_lowercase();
    let mut items = source
        .lines()
        .filter_map(crate::conventions::records::body::list_item);
    let is_kept = |item: &str| drafted.contains(item.trim().to_lowercase().trim_end_matches('.'));
    ensure!(
        text.trim() != target.trim() && items.all(is_kept),
        "its draft loses part of the source"
    );
    let lines = text.lines().map(|line| {
        if known.contains(&line.trim()) {
            format!("{line}\n")
        } else {
            defused(line) + "\n"
        }
    });
    Ok((key, Opinion::Absorb(lines.collect())))
}
