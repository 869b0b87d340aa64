//! A language model, by API, by command or through a coding agent. It proposes; whoever asks checks
//! the answer like any other input.

mod adjustment;
mod agent;
mod process;
pub mod schema;
mod transport;
mod wire;

pub use wire::{ChatTurn, Completion, Prompt, Shape, Tier, ToolCall, ToolDefinition};

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::config::Environment;
use crate::domain::settings::{JudgeSettings, ModelApi};
use crate::store::Cache;
use crate::text::{count, digest, masked_for_model};
use adjustment::Adjustment;
use strum::IntoEnumIterator;
use transport::{ParameterRefused, Transport};
use wire::ModelReply;

/// After this many failures in a row, nothing more is sent.
const MOST_FAILURES_IN_A_ROW: u32 = 4;
const MAX_REPLY_BYTES: usize = 1 << 20;
const TOO_LONG: &str = "its answer is over 1 MiB";

#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Usage {
    pub calls: u32,
    pub cached: u32,
    pub tokens_in: u64,
    pub tokens_out: u64,
}

/// A connection to the model for one command or one refresh. The limits on calls and failures apply
/// to that span.
pub struct Llm<'a> {
    pub settings: JudgeSettings,
    transport: Transport,
    cache: &'a Cache,
    is_offline: bool,
    turns: Semaphore,
    usage: Cell<Usage>,
    failures: Cell<u32>,
}

impl Prompt {
    /// Builds a prompt. `task` is the text of a file in `assets/prompts`.
    pub fn new(tier: Tier, task: &str, input: &str, shape: Shape) -> Self {
        let system = format!(
            "{}\n\n{}",
            task.trim(),
            include_str!("../../assets/prompts/ground-rules.md").trim()
        );
        Self {
            tier,
            system,
            turns: vec![ChatTurn::User(input.to_owned())],
            shape,
        }
    }
}

impl Completion {
    /// Parses the answer as JSON. A code fence is stripped, since some models add one whatever they
    /// are told.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let text = self
            .text
            .trim()
            .trim_start_matches("```json")
            .trim_matches('`');
        serde_json::from_str(text).map_err(|_| anyhow!(wire::WRONG_SHAPE))
    }
}

impl<'a> Llm<'a> {
    /// Returns `None` unless the user has configured a model.
    pub fn new(
        settings: JudgeSettings,
        environment: &Environment,
        cache: &'a Cache,
        is_offline: bool,
    ) -> Result<Option<Self>> {
        if !settings.is_on() {
            return Ok(None);
        }
        Ok(Some(Self {
            transport: Transport::new(&settings, environment)?,
            turns: Semaphore::new(settings.concurrency.get() as usize),
            settings,
            cache,
            is_offline,
            usage: Cell::default(),
            failures: Cell::new(0),
        }))
    }

    pub fn destination(&self) -> String {
        self.transport.destination()
    }

    pub fn has_tools(&self) -> bool {
        self.settings.tools && matches!(self.transport, Transport::Http { .. })
    }

    pub fn usage(&self) -> Usage {
        self.usage.get()
    }

    /// Whether nothing more will be sent, after too many failures or calls.
    pub fn has_stopped(&self) -> bool {
        self.failures.get() >= MOST_FAILURES_IN_A_ROW
            || self.usage().calls >= self.settings.max_calls
    }

    pub fn describe_usage(&self) -> String {
        let Usage {
            calls,
            cached,
            tokens_in,
            tokens_out,
        } = self.usage();
        // A command does not report its tokens.
        let tokens = match self.transport {
            Transport::Command(_) => String::new(),
            _ => format!(", {tokens_in} tokens in and {tokens_out} out"),
        };
        format!(
            "{} to {}{tokens}; {cached} answered from the cache",
            count(calls as usize, "model call"),
            self.destination()
        )
    }

    pub async fn decide<T: DeserializeOwned>(&self, prompt: Prompt) -> Result<T> {
        self.exchange(prompt, |answer| answer.json::<T>().is_ok())
            .await?
            .json()
    }

    pub async fn converse(&self, prompt: Prompt) -> Result<Completion> {
        self.exchange(prompt, |answer| {
            !answer.calls.is_empty() || answer.json::<Value>().is_ok()
        })
        .await
    }

    fn request(&self, mut prompt: Prompt) -> Value {
        for turn in &mut prompt.turns {
            match turn {
                ChatTurn::User(text) => *text = masked_for_model(text),
                ChatTurn::Results(results) => {
                    for (_, text) in results {
                        *text = masked_for_model(text);
                    }
                }
                ChatTurn::Model(_) => {}
            }
        }
        let JudgeSettings {
            model,
            cheap_model,
            max_tokens,
            ..
        } = &self.settings;
        let model = match cheap_model {
            Some(cheap_model) if prompt.tier == Tier::Cheap => cheap_model,
            _ => model.as_deref().unwrap_or_default(),
        };
        match &self.transport {
            Transport::Http {
                api: ModelApi::Anthropic,
                ..
            } => wire::anthropic_request(&prompt, model, *max_tokens),
            Transport::Agent(_) => agent::request(&prompt, model),
            _ => wire::open_ai_request(
                &prompt,
                model,
                *max_tokens,
                self.destination() == "api.openai.com",
            ),
        }
    }

    async fn exchange(
        &self,
        prompt: Prompt,
        is_worth_keeping: impl Fn(&Completion) -> bool,
    ) -> Result<Completion> {
        let request = self.request(prompt);
        let key = digest([
            self.destination(),
            self.settings.command.join(" "),
            request.to_string(),
        ]);
        if let Some(answer) = self
            .cache
            .answer(&key)
            .and_then(|kept| serde_json::from_str(&kept).ok())
        {
            self.usage.update(|usage| Usage {
                cached: usage.cached + 1,
                ..usage
            });
            return Ok(answer);
        }
        ensure!(!self.is_offline, "--offline is set");
        let _turn = self.turns.acquire().await?;
        ensure!(
            self.failures.get() < MOST_FAILURES_IN_A_ROW,
            "it was not asked, after {MOST_FAILURES_IN_A_ROW} failures in a row"
        );
        ensure!(
            self.usage().calls < self.settings.max_calls,
            "it was not asked, as judge.max_calls is reached"
        );
        self.usage.update(|usage| Usage {
            calls: usage.calls + 1,
            ..usage
        });
        let limit = self.settings.timeout_s;
        let sent =
            tokio::time::timeout(Duration::from_secs(limit.into()), self.send(&request)).await;
        let reply = sent.unwrap_or_else(|_| {
            Err(anyhow!(
                "it did not answer within {limit} s (judge.timeout_s)"
            ))
        });
        self.failures
            .update(|failures| if reply.is_ok() { 0 } else { failures + 1 });
        let ModelReply {
            answer,
            tokens: (read, written),
        } = reply?;
        self.usage.update(|usage| Usage {
            tokens_in: usage.tokens_in.saturating_add(read),
            tokens_out: usage.tokens_out.saturating_add(written),
            ..usage
        });
        let answer = answer?;
        if is_worth_keeping(&answer) {
            self.cache
                .keep_answer(&key, &serde_json::to_string(&answer)?)?;
        }
        Ok(answer)
    }

    /// A server that refuses the usual form is asked again in the form that it wants, which is then
    /// remembered.
    async fn send(&self, request: &Value) -> Result<ModelReply> {
        if !matches!(
            self.transport,
            Transport::Http {
                api: ModelApi::OpenAi,
                ..
            }
        ) {
            return self.transport.send(request).await;
        }
        let note = digest([
            "adjustments",
            &self.destination(),
            &request["model"].to_string(),
        ]);
        let known = self
            .cache
            .answer(&note)
            .and_then(|it| serde_json::from_str(&it).ok());
        let mut adjustments: Vec<Adjustment> = known.unwrap_or_default();
        let adjust = |request: Value, it: &Adjustment| it.applied_to(&request).unwrap_or(request);
        let mut request = adjustments.iter().fold(request.clone(), adjust);
        loop {
            let error = match self.transport.send(&request).await {
                Ok(reply) => {
                    self.cache
                        .keep_answer(&note, &serde_json::to_string(&adjustments)?)?;
                    return Ok(reply);
                }
                Err(error) => error,
            };
            let refusal = error.downcast_ref::<ParameterRefused>();
            let next = Adjustment::iter()
                .filter(|it| refusal.is_some_and(|refusal| it.answers(&refusal.message)))
                .find_map(|it| Some((it, it.applied_to(&request)?)));
            let Some((adjustment, adjusted)) = next else {
                return Err(error);
            };
            adjustments.push(adjustment);
            request = adjusted;
        }
    }
}
