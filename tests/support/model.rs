//! A scripted model on loopback.

use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{Machine, list};

pub enum Says {
    Json(Value),
    Calls(&'static str, Value),
    Text(&'static str),
    Status(u16),
    BadRequest(&'static str),
    Endless,
    Nothing,
}

#[derive(Clone)]
pub struct Asked {
    pub path: String,
    pub headers: http::HeaderMap,
    pub body: Value,
}

impl Asked {
    pub fn has(&self, text: &str) -> bool {
        self.body.to_string().contains(text)
    }

    /// The issue or pull request that a reading is asked of.
    pub fn subject(&self) -> Option<u64> {
        let text = self.body["messages"][1]["content"].as_str()?;
        let heading = text
            .lines()
            .find(|it| it.starts_with("# The ") && it.contains(": #"))?;
        heading.rsplit('#').next()?.parse().ok()
    }

    /// How often the model has spoken in this conversation.
    pub fn turn(&self) -> usize {
        list(&self.body["messages"])
            .iter()
            .filter(|message| message["role"] == "assistant")
            .count()
    }
}

/// An answer about an issue or a pull request. `more` adds or replaces fields.
pub fn reading(step: &str, text: &str, more: Value) -> Says {
    let mut answer = json!({
        "summary": "So it stands.", "turn": "maintainer", "step": step, "text": text,
        "grounds": [{ "source": "C0", "quote": null }], "confidence": "high",
    });
    for (key, value) in more.as_object().into_iter().flatten() {
        answer[key] = value.clone();
    }
    Says::Json(answer)
}

pub struct Model {
    asked: Arc<Mutex<Vec<Asked>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Model {
    /// Answers in Anthropic's shape where it is asked at that API's path.
    pub fn serve(
        machine: &mut Machine,
        script: impl Fn(&Asked) -> Says + Send + Sync + 'static,
    ) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        machine.set(
            "TIDEWATCH_MODEL_URL",
            &format!("http://{}/v1", listener.local_addr().unwrap()),
        );
        machine
            .set("TIDEWATCH_MODEL", "large")
            .set("TIDEWATCH_JUDGE_CHEAP_MODEL", "small");
        let asked = Arc::new(Mutex::new(Vec::new()));
        let script = Arc::new(script);
        let log = asked.clone();
        let handle = move |uri: http::Uri, headers, axum::Json(body)| async move {
            let asked = Asked {
                path: uri.path().to_owned(),
                headers,
                body,
            };
            log.lock().unwrap().push(asked.clone());
            respond(script(&asked), asked.path.ends_with("/messages")).await
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(handle)).into_future());
        Self {
            asked,
            _runtime: runtime,
        }
    }

    /// Since this was last called.
    pub fn take(&self) -> Vec<Asked> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }
}

async fn respond(says: Says, is_anthropic: bool) -> Response {
    let (message, block) = match says {
        Says::Status(code) => {
            return (
                http::StatusCode::from_u16(code).unwrap(),
                [("retry-after", "0")],
            )
                .into_response();
        }
        Says::BadRequest(message) => {
            let body = axum::Json(json!({ "error": { "message": message } }));
            return (http::StatusCode::BAD_REQUEST, body).into_response();
        }
        Says::Nothing => return std::future::pending().await,
        Says::Endless => {
            let chunk = || Ok::<_, std::io::Error>(Bytes::from_static(&[b' '; 8192]));
            return Body::from_stream(futures_util::stream::repeat_with(chunk)).into_response();
        }
        Says::Text(text) => (
            json!({ "content": text }),
            json!({ "type": "text", "text": text }),
        ),
        Says::Json(it) => (
            json!({ "content": it.to_string() }),
            json!({ "type": "text", "text": it.to_string() }),
        ),
        Says::Calls(name, arguments) => (
            json!({ "role": "assistant",
                "tool_calls": [{ "id": "c", "function": { "name": name,
                    "arguments": arguments.to_string() } }] }),
            json!({ "type": "tool_use", "id": "c", "name": name, "input": arguments }),
        ),
    };
    axum::Json(if is_anthropic {
        json!({ "stop_reason": "end_turn", "content": [block], "usage": { "input_tokens": 10,
    "output_tokens": 2 } })
    } else {
        json!({ "choices": [{ "message": message }], "usage": { "prompt_tokens": 10,
    "completion_tokens": 2 } })
    })
    .into_response()
}
