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
    use Effect::*;
    if call.write {
        for late in std::mem::take(&mut server.delayed) {
            _ = server.carry_out(&late);
        }
    }
    let Some(fault) = server
        .faults
        .iter_mut()
        .find_map(|fault| fault.strikes(&call).then(|| fault.clone()))
    else {
        return Answer::Reply(server.carry_out(&call));
    };
    let done = matches!(
        fault.effect,
        FailAfter | DropAfter | HangAfter | GarbageAfter | NullNode
    )
    .then(|| server.carry_out(&call));
    let raw = |code, headers, body: &str| Answer::Raw {
        code,
        headers,
        body: body.to_owned(),
    };
    match fault.effect {
        FailBefore | FailAfter if fault.status > 500 => raw(
            fault.status,
            Vec::new(),
            "<html><h1>Server Error</h1></html>",
        ),
        FailBefore | FailAfter => Answer::Reply(Err((fault.status, fault.message))),
        DropBefore | DropAfter => Answer::Drop,
        HangBefore | HangAfter => hang(server),
        Garbage | GarbageAfter => raw(200, Vec::new(), "{\"data\": {\"reposi<html>"),
        SecondaryLimit => raw(
            403,
            vec![("retry-after", fault.retry_after.to_string())],
            r#"{"message": "You have exceeded a secondary rate limit."}"#,
        ),
        PrimaryLimit => {
            let reset = jiff::Timestamp::now().as_second() + fault.retry_after as i64;
            let headers = vec![
                ("x-ratelimit-remaining", "0".to_owned()),
                ("x-ratelimit-reset", reset.to_string()),
            ];
            match call.operation {
                Some(_) => raw(
                    200,
                    headers,
                    r#"{"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}"#,
                ),
                None => raw(403, headers, r#"{"message": "API rate limit exceeded"}"#),
            }
        }
        Ignore => Answer::Reply(Ok((200, json!({ "data": {} })))),
        Late => {
            server.delayed.push(call);
            hang(server)
        }
        NullNode => {
            let mut body = done
                .and_then(Result::ok)
                .map(|(_, body)| body)
                .unwrap_or_default();
            let place = if call.operation.as_deref() == Some("Tickets") {
                "/repository/a0/comments/nodes"
            } else {
                "/repository/page/nodes"
            };
            let nodes = body["data"]
                .pointer_mut(place)
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten();
            nodes.take(1).for_each(|node| *node = Value::Null);
            let path: Vec<Value> = place
                .split('/')
                .skip(1)
                .map(Value::from)
                .chain([0.into()])
                .collect();
            body["errors"] = json!([{ "message": "Something went wrong", "path": path }]);
            Answer::Reply(Ok((200, body)))
        }
    }
}
