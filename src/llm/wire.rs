//! Questions and answers in the shape of each API.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const WRONG_SHAPE: &str = "its answer is not of the shape that was asked for";

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// The cheaper model, which reads material and gathers candidates.
    Cheap,
    /// The main model, which makes the rulings.
    Main,
}

#[derive(Clone)]
pub struct Prompt {
    pub tier: Tier,
    pub system: String,
    pub turns: Vec<ChatTurn>,
    pub shape: Shape,
}

#[derive(Clone)]
pub enum ChatTurn {
    User(String),
    Model(Completion),
    /// The results of tool calls, each as the call's id and its output.
    Results(Vec<(String, String)>),
}

#[derive(Clone)]
pub enum Shape {
    Json(Value),
    Tools(Vec<ToolDefinition>),
}

#[derive(Clone)]
pub struct ToolDefinition {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Completion {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The message as the API gave it, which it wants back in the next turn.
    pub echo: Value,
}

/// What came back from a call, which has cost its tokens even if it holds no answer.
pub struct ModelReply {
    pub answer: Result<Completion>,
    /// The numbers of input and output tokens.
    pub tokens: (u64, u64),
}

impl ModelReply {
    pub fn of_text(text: String, tokens: (u64, u64)) -> Self {
        Self {
            answer: Ok(Completion {
                text,
                ..Completion::default()
            }),
            tokens,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn entries(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Builds a request in OpenAI's format, which is also what a command is given. OpenAI's own service
/// has another name for the token limit, and takes no temperature.
pub fn open_ai_request(
    prompt: &Prompt,
    model: &str,
    max_tokens: u32,
    is_open_ais_own: bool,
) -> Value {
    let message = |turn: &ChatTurn| match turn {
        ChatTurn::User(text) => vec![json!({ "role": "user", "content": text })],
        ChatTurn::Model(answer) if answer.calls.is_empty() => {
            vec![json!({ "role": "assistant", "content": answer.text })]
        }
        ChatTurn::Model(answer) => vec![answer.echo.clone()],
        ChatTurn::Results(results) => results
            .iter()
            .map(|(id, text)| json!({ "role": "tool", "tool_call_id": id, "content": text }))
            .collect(),
    };
    let messages: Value = [json!({ "role": "system", "content": prompt.system })]
        .into_iter()
        .chain(prompt.turns.iter().flat_map(message))
        .collect();
    let mut request = json!({ "model": model, "messages": messages });
    if is_open_ais_own {
        request["max_completion_tokens"] = max_tokens.into()
    } else {
        request["max_tokens"] = max_tokens.into();
        request["temperature"] = 0.into();
    }
    let tool = |tool: &ToolDefinition| {
        let function = json!({
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.schema,
        });
        json!({ "type": "function", "function": function })
    };
    match &prompt.shape {
        Shape::Json(schema) => {
            request["response_format"] = json!({
                "type": "json_schema",
                "json_schema": { "name": "answer", "strict": true, "schema": schema },
            });
        }
        Shape::Tools(tools) => request["tools"] = tools.iter().map(tool).collect(),
    }
    request
}

pub fn open_ai_answer(reply: &Value) -> Result<Completion> {
    let choice = &reply["choices"][0];
    let message = &reply["choices"][0]["message"];
    ensure!(message.is_object(), "its reply is not a chat completion");
    ensure!(
        choice["finish_reason"] != "length",
        "its answer was cut off at judge.max_tokens"
    );
    ensure!(text(&message["refusal"]).is_empty(), "it refused to answer");
    let call = |call: &Value| {
        let arguments = text(&call["function"]["arguments"]);
        let arguments = if arguments.trim().is_empty() {
            json!({})
        } else {
            serde_json::from_str(&arguments).unwrap_or_default()
        };
        ToolCall {
            id: text(&call["id"]),
            name: text(&call["function"]["name"]),
            arguments,
        }
    };
    Ok(Completion {
        text: text(&message["content"]),
        calls: entries(&message["tool_calls"]).map(call).collect(),
        echo: message.clone(),
    })
}

/// Removes lengths and patterns from a schema. Anthropic's API takes no such bounds, and an agent
/// fails on an answer that exceeds one, so tidewatch cuts answers to size itself.
pub fn without_bounds(schema: &Value) -> Value {
    match schema {
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| !["maxLength", "maxItems", "pattern"].contains(&key.as_str()))
            .map(|(key, value)| (key, without_bounds(value)))
            .collect(),
        Value::Array(values) => values.iter().map(without_bounds).collect(),
        other => other.clone(),
    }
}

pub fn anthropic_request(prompt: &Prompt, model: &str, max_tokens: u32) -> Value {
    let message = |turn: &ChatTurn| match turn {
        ChatTurn::User(text) => json!({ "role": "user", "content": text }),
        ChatTurn::Model(answer) if answer.calls.is_empty() => {
            json!({ "role": "assistant", "content": answer.text })
        }
        ChatTurn::Model(answer) => json!({ "role": "assistant", "content": answer.echo }),
        ChatTurn::Results(results) => {
            let blocks = results.iter().map(
                |(id, text)| json!({ "type": "tool_result", "tool_use_id": id, "content": text }),
            );
            json!({ "role": "user", "content": blocks.collect::<Value>() })
        }
    };
    let mut request = json!({
        "model": model,
        "max_tokens": max_tokens,
        "system": prompt.system,
        "messages": prompt.turns.iter().map(message).collect::<Value>(),
    });
    let tool = |tool: &ToolDefinition| {
        json!({
            "name": tool.name,
            "description": tool.description,
            "input_schema": tool.schema,
        })
    };
    match &prompt.shape {
        Shape::Json(schema) => {
            let format = json!({ "type": "json_schema", "schema": without_bounds(schema) });
            request["output_config"] = json!({ "format": format });
        }
        Shape::Tools(tools) => request["tools"] = tools.iter().map(tool).collect(),
    }
    request
}

pub fn anthropic_answer(reply: &Value) -> Result<Completion> {
    match reply["stop_reason"]
        .as_str()
        .context("its reply is not a message")?
    {
        "end_turn" | "tool_use" => {}
        "max_tokens" => bail!("its answer was cut off at judge.max_tokens"),
        _ => bail!("it refused to answer"),
    }
    let blocks =
        |kind: &'static str| entries(&reply["content"]).filter(move |block| block["type"] == kind);
    Ok(Completion {
        text: blocks("text").map(|block| text(&block["text"])).collect(),
        calls: blocks("tool_use")
            .map(|block| ToolCall {
                id: text(&block["id"]),
                name: text(&block["name"]),
                arguments: block["input"].clone(),
            })
            .collect(),
        echo: reply["content"].clone(),
    })
}

/// Returns the numbers of input and output tokens, under either API's field names.
pub fn tokens(reply: &Value) -> (u64, u64) {
    let count = |names: [&str; 2]| {
        names
            .iter()
            .find_map(|name| reply["usage"][name].as_u64())
            .unwrap_or_default()
    };
    (
        count(["prompt_tokens", "input_tokens"]),
        count(["completion_tokens", "output_tokens"]),
    )
}
