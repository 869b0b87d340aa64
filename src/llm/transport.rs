//! Getting a request to a model and its reply back, within limits of time and size.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use url::Url;

use super::adjustment::Adjustment;
use super::agent::AgentProgram;
use super::wire::{self, ModelReply};
use super::{MAX_REPLY_BYTES, TOO_LONG, process};
use crate::config::Environment;
use crate::domain::settings::{JudgeSettings, ModelApi};
use crate::domain::usage;
use crate::http::{client_builder, is_loopback};
use crate::text::fit;
use strum::IntoEnumIterator;

const ATTEMPTS: u32 = 3;

/// The server has objected to a part of the request that can be put another way.
#[derive(Debug, thiserror::Error)]
#[error("{shown}")]
pub struct ParameterRefused {
    pub message: String,
    shown: String,
}

pub enum Transport {
    Http {
        client: reqwest::Client,
        url: Url,
        api: ModelApi,
        key: Option<String>,
    },
    Command(Vec<String>),
    Agent(AgentProgram),
}

impl Transport {
    pub fn new(settings: &JudgeSettings, environment: &Environment) -> Result<Self> {
        if let Some(agent) = settings.agent_in_use() {
            return Ok(Self::Agent(AgentProgram::new(agent, environment)));
        }
        let written = match &settings.url {
            Some(written) if settings.command.is_empty() => written,
            _ => return Ok(Self::Command(settings.command.clone())),
        };
        let mut url = Url::parse(written)
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()))
            .ok_or_else(|| {
                usage!("judge.url must be a web address, such as http://localhost:11434/v1")
            })?;
        let api = match settings.api {
            Some(api) => api,
            None if url.host_str() == Some("api.anthropic.com") => ModelApi::Anthropic,
            None => ModelApi::OpenAi,
        };
        url.set_path(&request_path(url.path(), api));
        let key = environment.get(&settings.key_env).map(str::to_owned);
        if key.is_some() && url.scheme() == "http" && !is_loopback(&url) {
            return Err(usage!(
                "judge.url is plain http, over which {} is not sent; use https, or unset the key",
                settings.key_env
            ));
        }
        Ok(Self::Http {
            client: client_builder(&[&url]).build()?,
            url,
            api,
            key,
        })
    }

    pub fn destination(&self) -> String {
        match self {
            Self::Http { url, .. } => {
                let host = url.host_str().unwrap_or_default();
                match url.port() {
                    Some(port) => format!("{host}:{port}"),
                    None => host.to_owned(),
                }
            }
            Self::Command(words) => format!("the command {}", words[0]),
            Self::Agent(program) => program.agent.to_string(),
        }
    }

    pub async fn send(&self, request: &Value) -> Result<ModelReply> {
        let (client, url, api, key) = match self {
            Self::Command(words) => return run(words, request).await,
            Self::Agent(program) => return program.ask(request).await,
            Self::Http {
                client,
                url,
                api,
                key,
            } => (client, url, api, key.as_deref()),
        };
        for attempt in 1.. {
            let post = client.post(url.clone()).json(request);
            let post = match (api, key) {
                (ModelApi::Anthropic, _) => post
                    .header("anthropic-version", "2023-06-01")
                    .header("x-api-key", key.unwrap_or_default()),
                (_, Some(key)) => post.bearer_auth(key),
                (_, None) => post,
            };
            let (error, asked_wait) = match post.send().await {
                Ok(response) if response.status().is_success() => {
                    return reply_of(*api, &body_of(response).await?);
                }
                Ok(response) => {
                    let status = response.status();
                    let asked_wait = retry_after(&response);
                    let error = refusal(response, key).await;
                    let may_pass =
                        status.is_server_error() || [408, 409, 429].contains(&status.as_u16());
                    ensure!(may_pass, error);
                    (error, asked_wait)
                }
                Err(error) => {
                    let error = anyhow::Error::new(error);
                    (
                        anyhow!("it cannot be reached ({})", error.root_cause()),
                        None,
                    )
                }
            };
            ensure!(attempt < ATTEMPTS, error);
            let usual_wait = Duration::from_millis(250 << attempt);
            tokio::time::sleep(asked_wait.unwrap_or(usual_wait)).await;
        }
        unreachable!("the attempts end")
    }
}

/// Returns the path that requests go to. `written` may be the API's base, or the whole path.
fn request_path(written: &str, api: ModelApi) -> String {
    let written = written.trim_end_matches('/');
    let end = match api {
        ModelApi::Anthropic if written.is_empty() => "/v1/messages",
        ModelApi::Anthropic => "/messages",
        ModelApi::OpenAi => "/chat/completions",
    };
    format!("{}{end}", written.trim_end_matches(end))
}

fn retry_after(response: &reqwest::Response) -> Option<Duration> {
    let seconds = response.headers().get("retry-after")?.to_str().ok()?;
    seconds.parse().ok().map(Duration::from_secs)
}

/// Turns a failed response into an error in the server's own words, with the API key masked if they
/// quote it.
async fn refusal(response: reqwest::Response, key: Option<&str>) -> anyhow::Error {
    let status = response.status();
    let body = body_of(response).await.unwrap_or_default();
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let Some(message) = body["error"]["message"].as_str() else {
        return anyhow!("it answered {status}");
    };
    let message = match key {
        Some(key) => message.replace(key, "[key]"),
        None => message.to_owned(),
    };
    let words = format!("it answered {status}: {}", fit(&message, 200));
    // The message decides and not the status, because a proxy may pass the refusal on under a
    // status of its own.
    if Adjustment::iter().any(|it| it.answers(&message)) {
        return ParameterRefused {
            message,
            shown: words,
        }
        .into();
    }
    anyhow!(words)
}

async fn body_of(mut response: reqwest::Response) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response
        .chunk()
        .await
        .map_err(|_| anyhow!("its answer broke off"))?
    {
        body.extend(chunk);
        ensure!(body.len() <= MAX_REPLY_BYTES, TOO_LONG);
    }
    Ok(body)
}

fn reply_of(api: ModelApi, body: &[u8]) -> Result<ModelReply> {
    let reply: Value = serde_json::from_slice(body)
        .ok()
        .context("its reply is not JSON")?;
    Ok(ModelReply {
        tokens: wire::tokens(&reply),
        answer: match api {
            ModelApi::Anthropic => wire::anthropic_answer(&reply),
            ModelApi::OpenAi => wire::open_ai_answer(&reply),
        },
    })
}

async fn run(words: &[String], request: &Value) -> Result<ModelReply> {
    let folder = tempfile::tempdir()?;
    let program = if words[0].contains(std::path::is_separator) {
        std::path::absolute(&words[0])?
    } else {
        crate::platform::program(&words[0])
    };
    let mut command = process::command(&program, folder.path());
    command.args(&words[1..]);
    let ended = process::run(command, request.to_string()).await?;
    ensure!(ended.status.success(), ended.failure());
    let text = crate::text::decode(&ended.output)
        .ok()
        .context("its reply is not UTF-8")?;
    Ok(ModelReply::of_text(text, (0, 0)))
}
