//! Failures on demand.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Reply, Server};

pub enum Answer {
    Reply(Reply),
    Raw {
        code: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
    Drop,
    Hang,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, Deserialize, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    FailBefore,
    FailAfter,
    DropBefore,
    DropAfter,
    HangBefore,
    HangAfter,
    Garbage,
    GarbageAfter,
    SecondaryLimit,
    PrimaryLimit,
    /// Answers as if the write had been made.
    Ignore,
    /// Never answers, and makes the write just before the next one.
    Late,
    /// Answers a listing with a null for its first entry, and an error beside the data.
    NullNode,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Fault {
    /// A regular expression on `METHOD path Operation`.
    #[serde(rename = "match")]
    pub pattern: String,
    pub writes_only: bool,
    /// Matching requests to let through first.
    pub skip: usize,
    /// Requests to spoil; negative for all.
    pub times: i64,
    /// Once begun, it spoils reads too.
    pub spreads: bool,
    pub effect: Effect,
    pub status: u16,
    pub message: String,
    pub retry_after: u64,
}

impl Default for Fault {
    fn default() -> Self {
        let message = "Injected failure".to_owned();
        Self {
            pattern: String::new(),
            writes_only: false,
            skip: 0,
            times: 1,
            spreads: false,
            effect: Effect::FailBefore,
            status: 502,
            message,
            retry_after: 1,
        }
    }
}

impl Fault {
    fn strikes(&mut self, call: &Call) -> bool {
        let line = format!(
            "{} {} {}",
            call.method,
            call.path,
            call.operation.as_deref().unwrap_or_default()
        );
        let matches = self.pattern.is_empty()
            || regex::Regex::new(&self.pattern).is_ok_and(|pattern| pattern.is_match(&line));
        if self.times == 0 || (self.writes_only && !call.write) || !matches {
            return false;
        }
        if self.skip > 0 {
            self.skip -= 1;
            return false;
        }
        self.times -= 1;
        self.writes_only &= !self.spreads;
        true
    }
}

fn hang(server: &Server) -> Answer {
    match &server.on_time_out {
        Some(time_out) => {
            time_out();
            Answer::Drop
        }
        None => Answer::Hang,
    }
}

pub fn answer(server: &mut Server, call: Call) -> Answer {
    if call.write {
        for late in std::mem::take(&mut server.delayed) {
            _ = server.carry_out(&late);
        }
    }
    let struck = server.faults.iter_mut().position(|it| it.strikes(&call));
    let Some(fault) = struck.map(|index| server.faults[index].clone()) else {
        return super::quirks::past_a_limit(server, &call)
            .unwrap_or_else(|| Answer::Reply(server.carry_out(&call)));
    };
    if matches!(
        fault.effect,
        Effect::FailAfter | Effect::DropAfter | Effect::HangAfter | Effect::GarbageAfter
    ) {
        _ = server.carry_out(&call);
    }
    match fault.effect {
        Effect::FailBefore | Effect::FailAfter if fault.status > 500 => {
            let page = "<html><h1>Server Error</h1></html>";
            raw(fault.status, Vec::new(), page)
        }
        Effect::FailBefore | Effect::FailAfter => Answer::Reply(Err((fault.status, fault.message))),
        Effect::DropBefore | Effect::DropAfter => Answer::Drop,
        Effect::HangBefore | Effect::HangAfter => hang(server),
        Effect::Garbage | Effect::GarbageAfter => {
            raw(200, Vec::new(), "{\"data\": {\"reposi<html>")
        }
        Effect::SecondaryLimit => secondary_limit(fault.retry_after),
        Effect::PrimaryLimit => primary_limit(&call, fault.retry_after),
        Effect::Ignore => Answer::Reply(Ok((200, json!({ "data": {} })))),
        Effect::Late => {
            server.delayed.push(call);
            hang(server)
        }
        Effect::NullNode => {
            let (_, body) = server.carry_out(&call).unwrap_or_default();
            Answer::Reply(Ok((200, with_null_node(&call, body))))
        }
    }
}

fn raw(code: u16, headers: Vec<(&'static str, String)>, body: &str) -> Answer {
    Answer::Raw {
        code,
        headers,
        body: body.to_owned(),
    }
}

pub fn secondary_limit(seconds: u64) -> Answer {
    let body = r#"{"message": "You have exceeded a secondary rate limit."}"#;
    raw(403, vec![("retry-after", seconds.to_string())], body)
}

pub fn primary_limit(call: &Call, seconds: u64) -> Answer {
    let reset = jiff::Timestamp::now().as_second() + seconds as i64;
    let headers = vec![
        ("x-ratelimit-remaining", "0".to_owned()),
        ("x-ratelimit-reset", reset.to_string()),
    ];
    if call.operation.is_some() {
        let body =
            r#"{"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}"#;
        raw(200, headers, body)
    } else {
        raw(403, headers, r#"{"message": "API rate limit exceeded"}"#)
    }
}

fn with_null_node(call: &Call, mut body: Value) -> Value {
    let list = if matches!(call.operation.as_deref(), Some("Tickets" | "Pulls")) {
        "/repository/a0/comments/nodes"
    } else {
        "/repository/page/nodes"
    };
    if let Some(first) = body["data"].pointer_mut(&format!("{list}/0")) {
        *first = Value::Null;
    }
    let mut path: Vec<Value> = list.split('/').skip(1).map(Value::from).collect();
    path.push(0.into());
    body["errors"] = json!([{ "message": "Something went wrong", "path": path }]);
    body
}
