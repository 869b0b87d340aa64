//! Getting a request to a model and its reply back, within limits of time and size.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use url::Url;

use crate::config::Environment;
use crate::domain::settings::{JudgeSettings, ModelApi};
use crate::domain::usage;
use crate::http::{client_builder, is_loopback};
use crate::text::fit;

const MAX_REPLY_BYTES: usize = 1 << 20;
const ATTEMPTS: u32 = 3;
const TOO_LONG: &str = "its answer is over 1 MiB";

/// The server has objected to the limit on tokens, or to the temperature.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ParameterRefused(String);

pub enum Transport {
    Http {
        client: reqwest::Client,
        url: Url,
        api: ModelApi,
        key: Option<String>,
    },
    Command(Vec<String>),
}

impl Transport {
    pub fn new(settings: &JudgeSettings, environment: &Environment) -> Result<Self> {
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
        }
    }

    pub async fn send(&self, request: &Value) -> Result<Vec<u8>> {
        let (client, url, api, key) = match self {
            Self::Command(words) => return run(words, request).await,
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
                Ok(response) if response.status().is_success() => return body_of(response).await,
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

/// `written` may be the API's base, or the whole path.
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

/// In the server's own words, less the key if they quote it.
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
    // A proxy may pass the refusal on under a status of its own.
    if ["max_tokens", "temperature"]
        .iter()
        .any(|it| message.contains(it))
    {
        return ParameterRefused(words).into();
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

/// In an empty folder and without GitHub's tokens, since the command may be an agent that looks about.
async fn run(words: &[String], request: &Value) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let program = if words[0].contains(std::path::is_separator) {
        std::path::absolute(&words[0])?
    } else {
        words[0].clone().into()
    };
    let mut command = tokio::process::Command::new(program);
    command
        .args(&words[1..])
        .current_dir(folder.path())
        .kill_on_drop(true)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    for name in crate::config::GITHUB_TOKENS {
        command.env_remove(name);
    }
    let mut child = command.spawn().context("it cannot be started")?;
    let mut input = child.stdin.take().expect("it is piped");
    let output = child.stdout.take().expect("it is piped");
    let mut reply = Vec::new();
    let request = request.to_string();
    tokio::spawn(async move { input.write_all(request.as_bytes()).await });
    output
        .take(MAX_REPLY_BYTES as u64 + 1)
        .read_to_end(&mut reply)
        .await?;
    ensure!(reply.len() <= MAX_REPLY_BYTES, TOO_LONG);
    let status = child.wait().await?;
    ensure!(status.success(), "it ended with {status}");
    Ok(reply)
}
