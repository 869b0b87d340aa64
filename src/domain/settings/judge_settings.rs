//! The settings under `[judge]`: which model is asked, and what it may be sent.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JudgeSettings {
    pub agent: Option<Agent>,
    pub url: Option<String>,
    /// Unset: Anthropic's for its own host, else OpenAI's.
    pub api: Option<ModelApi>,
    pub command: Vec<String>,
    pub model: Option<String>,
    pub cheap_model: Option<String>,
    /// Unset: the user has not been asked yet.
    pub read: Option<ReadMode>,
    /// The private repositories whose conversations may be read, as `owner/name`.
    pub private_repos: Vec<String>,
    pub key_env: String,
    pub tools: bool,
    pub timeout_s: u32,
    pub max_tokens: u32,
    pub max_calls: u32,
    pub prompt_bytes: u32,
    pub concurrency: NonZeroU32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ModelApi {
    OpenAi,
    Anthropic,
}

/// A coding agent that tidewatch can start. It is shown as the name of its program.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
}

/// When the console sends conversations to the model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ReadMode {
    /// The sitting's rows are read in the background.
    Always,
    OnRequest,
    Never,
}

impl Default for JudgeSettings {
    fn default() -> Self {
        Self {
            agent: None,
            url: None,
            api: None,
            command: Vec::new(),
            model: None,
            cheap_model: None,
            read: None,
            private_repos: Vec::new(),
            key_env: "TIDEWATCH_MODEL_KEY".to_owned(),
            tools: true,
            timeout_s: 120,
            // A model that thinks before it answers spends several thousand on that.
            max_tokens: 16_000,
            max_calls: 400,
            prompt_bytes: 48_000,
            concurrency: const { NonZeroU32::new(4).unwrap() },
        }
    }
}

impl JudgeSettings {
    pub fn is_on(&self) -> bool {
        self.url.is_some() || !self.command.is_empty() || self.agent.is_some()
    }

    /// The agent that answers questions. A configured command or URL takes precedence over it.
    pub fn agent_in_use(&self) -> Option<Agent> {
        self.agent
            .filter(|_| self.url.is_none() && self.command.is_empty())
    }
}
