//! Getting a request to a model and its reply back, within limits of time and size.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use url::Url;

use crate::config::Environment;
use crate::http::{client_builder, is_loopback};
use crate::model::{JudgeSettings, ModelApi, usage};
use crate::text::fit;

const MAX_REPLY_BYTES: usize = 1 << 20;
const ATTEMPTS: u32 = 3;
const TOO_LONG: &str = "its answer is over 1 MiB";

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
        let Some(written) = settings
            .url
            .as_ref()
            .filter(|_| settings.command.is_empty())
        else {
            return Ok(Self::Command(settings.command.clone()));
        };
        let mut url = Url::parse(written)
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()))
            .ok_or_else(|| {
                usage!("judge.url must be a web address, such as http://localhost:11434/v1")
            })?;
        let api = settings
            .api
            .unwrap_or(if url.host_str() == Some("api.anthropic.com") {
                ModelApi::Anthropic
            } else {
                ModelApi::OpenAi
            });
        let (base, end) = (
            url.path().trim_end_matches('/').to_owned(),
            if api == ModelApi::Anthropic {
                "/messages"
            } else {
                "/chat/completions"
            },
        );
        let base = if base.is_empty() && api == ModelApi::Anthropic {
            "/v1"
        } else {
            base.trim_end_matches(end)
        };
        url.set_path(&format!("{base}{end}"));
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
            Self::Http { url, .. } => format!(
                "{}{}",
                url.host_str().unwrap_or_default(),
                url.port()
                    .map(|port| format!(":{port}"))
                    .unwrap_or_default()
            ),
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
            let (error, told) = match post.send().await {
                Ok(response) if response.status().is_success() => return body_of(response).await,
                Ok(response) => {
                    let (status, told) = (
                        response.status(),
                        response
                            .headers()
                            .get("retry-after")
                            .and_then(|value| value.to_str().ok()?.parse().ok()),
                    );
                    let said: Value =
                        serde_json::from_slice(&body_of(response).await.unwrap_or_default())
                            .unwrap_or_default();
                    let said = said["error"]["message"].as_str().map(|message| {
                        format!(
                            ": {}",
                            fit(
                                &key.map_or(message.to_owned(), |key| message
                                    .replace(key, "[key]")),
                                200
                            )
                        )
                    });
                    let error = anyhow!("it answered {status}{}", said.unwrap_or_default());
                    ensure!(
                        status.is_server_error() || [408, 409, 429].contains(&status.as_u16()),
                        error
                    );
                    (error, told)
                }
                Err(error) => (
                    anyhow!(
                        "it cannot be reached ({})",
                        anyhow::Error::new(error).root_cause()
                    ),
                    None,
                ),
            };
            ensure!(attempt < ATTEMPTS, error);
            tokio::time::sleep(
                told.map_or(Duration::from_millis(250 << attempt), Duration::from_secs),
            )
            .await;
        }
        unreachable!("the attempts end")
    }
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
    for name in [
        "GH_TOKEN",
        "GITHUB_TOKEN",
        "GH_ENTERPRISE_TOKEN",
        "GITHUB_ENTERPRISE_TOKEN",
    ] {
        command.env_remove(name);
    }
    let mut child = command.spawn().context("it cannot be started")?;
    let (mut input, output, mut reply) = (
        child.stdin.take().expect("it is piped"),
        child.stdout.take().expect("it is piped"),
        Vec::new(),
    );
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
