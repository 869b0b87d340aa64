//! A coding agent as the model: one process for each question, with no tools and none of the user's
//! files.
//!
//! The agents' basic flags are not enough for that, so every known guard is used.
//! `tests/model/agents` tests the guards.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use tokio::process::Command;
use tokio::sync::OnceCell;

use super::process::{self, Ended};
use super::wire::{self, ChatTurn, ModelReply, Prompt, Shape};
use crate::config::{Environment, OWN_SECRETS};
use crate::domain::settings::Agent;
use crate::text::{decode_output, fit};

const CLAUDE_GUARDS: &[&str] = &[
    "--tools=",
    "--strict-mcp-config",
    "--safe-mode",
    "--setting-sources=",
    "--disable-slash-commands",
    "--no-session-persistence",
];
const CODEX_GUARDS: &[&str] = &[
    "--sandbox=read-only",
    "--ephemeral",
    "--ignore-user-config",
    "--ignore-rules",
    "--disable=shell_tool",
    "--disable=view_image",
    "--disable=goals",
    "--disable=multi_agent",
    "--disable=apps",
    "--disable=plugins",
    "--disable=hooks",
    "--disable=image_generation",
    "--config=web_search='disabled'",
    "--config=approval_policy='never'",
    "--config=tools.experimental_request_user_input.enabled=false",
    "--config=project_doc_max_bytes=0",
    "--config=skills.include_instructions=false",
];

/// These signs are escaped in the input, because Claude sends the model the file named after an
/// `@`, and Codex the skill named after a `$`.
const ESCAPES: [(&str, &str); 2] = [("@", r"\u0040"), ("$", r"\u0024")];
const ABOUT_ESCAPES: &str =
    r"In the user's message, \u0040 and \u0024 stand for the at sign and the dollar sign.";

pub struct AgentProgram {
    pub agent: Agent,
    /// The path of the agent's program, or `None` if it is not on the PATH.
    path: Option<PathBuf>,
    /// This is set once the program's `--help` has been seen to name every guard.
    is_checked: OnceCell<()>,
}

/// The prompt and its schema in the form that both agents take, and by which the answer is cached.
pub fn request(prompt: &Prompt, model: &str) -> Value {
    let turn = |turn: &ChatTurn| match turn {
        ChatTurn::User(text) => text.clone(),
        ChatTurn::Model(answer) => format!("You answered:\n{}", answer.text),
        ChatTurn::Results(results) => results.iter().map(|(_, text)| text.as_str()).collect(),
    };
    let turns = Vec::from_iter(prompt.turns.iter().map(turn));
    // A message that opens with a slash would run as a command.
    let mut input = format!("The material:\n\n{}", turns.join("\n\n"));
    for (sign, escape) in ESCAPES {
        input = input.replace(sign, escape);
    }
    let schema = match &prompt.shape {
        Shape::Json(schema) => wire::without_bounds(schema),
        Shape::Tools(_) => unreachable!("tools are offered only over HTTP"),
    };
    let system = format!("{}\n{ABOUT_ESCAPES}", prompt.system);
    json!({ "model": model, "system": system, "input": input, "schema": schema })
}

impl AgentProgram {
    pub fn new(agent: Agent, environment: &Environment) -> Self {
        Self {
            agent,
            path: environment.program(&agent.to_string()),
            is_checked: OnceCell::new(),
        }
    }

    fn guards(&self) -> &'static [&'static str] {
        match self.agent {
            Agent::Claude => CLAUDE_GUARDS,
            Agent::Codex => CODEX_GUARDS,
        }
    }

    fn command(&self, folder: &Path) -> Result<Command> {
        let path = self.path.as_ref();
        let path = path.context("it is not on the PATH; install it, or unset judge.agent")?;
        let mut command = process::command(path, folder);
        for name in OWN_SECRETS {
            command.env_remove(name);
        }
        if self.agent == Agent::Codex {
            command.arg("exec");
        }
        Ok(command)
    }

    async fn check_guards(&self, folder: &Path) -> Result<()> {
        let mut command = self.command(folder)?;
        command.arg("--help");
        let ended = process::run(command, String::new()).await?;
        ensure!(ended.status.success(), ended.failure());
        let help = decode_output(&ended.output);
        let words = Vec::from_iter(help.split(|c: char| !c.is_alphanumeric() && c != '-'));
        for guard in self.guards() {
            let flag = guard.split_once('=').map_or(*guard, |(flag, _)| flag);
            ensure!(
                words.contains(&flag),
                "this version does not take {flag}, without which it is not safe to use; upgrade it"
            );
        }
        Ok(())
    }

    pub async fn ask(&self, request: &Value) -> Result<ModelReply> {
        let text = |key: &str| request[key].as_str().unwrap_or_default();
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path().join("empty");
        std::fs::create_dir(&folder)?;
        let check = || self.check_guards(&folder);
        self.is_checked.get_or_try_init(check).await?;

        let file = |name: &str, content: &str| {
            let path = scratch.path().join(name);
            std::fs::write(&path, content).map(|()| path)
        };
        let (model, schema) = (text("model"), request["schema"].to_string());
        let mut command = self.command(&folder)?;
        command.args(self.guards());
        if !model.is_empty() {
            command.arg(format!("--model={model}"));
        }
        match self.agent {
            Agent::Claude => command
                .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
                .env("CLAUDE_CODE_MAX_RETRIES", "0")
                .args(["--print", "--output-format=json", "--max-turns=3"])
                .args(["--json-schema", &schema, "--system-prompt-file"])
                .arg(file("system.md", text("system"))?),
            Agent::Codex => {
                ensure!(
                    !model.is_empty(),
                    "it needs a model's name; set judge.model"
                );
                let catalog = file("catalog.json", &catalog(model, text("system")))?;
                let catalog = toml::Value::from(catalog.display().to_string());
                command
                    .args(["--json", "--skip-git-repo-check"])
                    .arg(format!("--config=model_catalog_json={catalog}"))
                    .arg("--output-schema")
                    .arg(file("schema.json", &schema)?)
                    .arg("-")
            }
        };
        let ended = process::run(command, text("input").to_owned()).await?;
        match self.agent {
            Agent::Claude => claudes_reply(&ended),
            Agent::Codex => codexs_reply(&ended),
        }
    }
}

/// Turns escapes back into their signs, since a model may copy an escape into a quotation.
fn unescaped(json: &str) -> String {
    let restore = |text: String, (sign, escape)| text.replace(&format!("\\{escape}"), sign);
    ESCAPES.into_iter().fold(json.to_owned(), restore)
}

/// Builds a Codex model catalog whose only model has no tools, because no flag takes all of Codex's
/// tools away.
fn catalog(model: &str, instructions: &str) -> String {
    let entry = json!({
        "slug": model, "display_name": model, "base_instructions": instructions,
        "shell_type": "disabled", "experimental_supported_tools": [],
        "supported_reasoning_levels": [], "support_verbosity": false,
        "visibility": "list", "supported_in_api": true, "priority": 1,
        "truncation_policy": { "mode": "tokens", "limit": 10_000 },
    });
    json!({ "models": [entry] }).to_string()
}

fn own_message(message: &Value) -> Option<anyhow::Error> {
    Some(anyhow!("it says \"{}\"", fit(message.as_str()?, 200)))
}

fn claudes_reply(ended: &Ended) -> Result<ModelReply> {
    let result: Value = serde_json::from_slice(&ended.output).map_err(|_| ended.failure())?;
    if !ended.status.success() || result["is_error"] == true {
        let message = own_message(&result["result"]).or(own_message(&result["errors"][0]));
        return Err(message.unwrap_or_else(|| ended.failure()));
    }
    let answer = &result["structured_output"];
    ensure!(answer.is_object(), wire::WRONG_SHAPE);
    let count = |name: &str| result["usage"][name].as_u64().unwrap_or_default();
    let cached =
        count("cache_read_input_tokens").saturating_add(count("cache_creation_input_tokens"));
    let (read, written) = wire::tokens(&result);
    Ok(ModelReply::of_text(
        unescaped(&answer.to_string()),
        (read.saturating_add(cached), written),
    ))
}

fn codexs_reply(ended: &Ended) -> Result<ModelReply> {
    let output = decode_output(&ended.output);
    let events: Vec<Value> = output
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect();
    let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind);
    if let Some(message) = last("turn.failed").and_then(|it| own_message(&it["error"]["message"])) {
        return Err(message);
    }
    ensure!(ended.status.success(), ended.failure());
    let said = events
        .iter()
        .rfind(|it| it["item"]["type"] == "agent_message");
    let Some(text) = said.and_then(|it| it["item"]["text"].as_str()) else {
        bail!("it gave no answer");
    };
    let tokens = last("turn.completed").map(wire::tokens);
    Ok(ModelReply::of_text(
        unescaped(text),
        tokens.unwrap_or_default(),
    ))
}
