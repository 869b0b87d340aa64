//! A small GitHub on loopback, for the demo and the tests. It answers tidewatch's own requests and
//! no others.

pub mod control;
pub mod demo;
pub mod faults;
mod graphql;
mod pulls;
pub mod quirks;
mod rest;
mod selection;
mod shapes;
pub mod world;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::response::{AppendHeaders, IntoResponse, Response};
use http::{HeaderMap, Method, StatusCode, Uri};
use serde::Serialize;
use serde_json::{Value, json};

use crate::clock::Clock;
use crate::git::Git;
use faults::{Answer, Fault};
use world::World;

/// Serves until dropped.
pub struct Sandbox {
    pub url: String,
    server: Arc<Mutex<Server>>,
    _stop: tokio::sync::oneshot::Sender<()>,
}

#[derive(Default)]
pub struct Server {
    pub world: World,
    /// More repositories. The one that a request names takes the place of `world`.
    pub others: Vec<World>,
    pub faults: Vec<Fault>,
    pub log: Vec<Call>,
    /// GraphQL fields to deny knowing, as an older server would.
    pub lacking: Vec<String>,
    /// If set, a request that would hang calls this and loses its connection, as a time-out would
    /// have it.
    pub on_time_out: Option<Box<dyn Fn() + Send>>,
    /// By which the quirks go.
    pub clock: Clock,
    quirks: quirks::Quirks,
    meters: quirks::Meters,
    /// Where file contents come from.
    git: Option<Git>,
    /// The remote's branches in that repository, as they were at the start.
    branch_tips: BTreeMap<String, String>,
    /// Writes that are still on their way.
    delayed: Vec<Call>,
    /// Requests answered so far.
    answered: u64,
}

/// One request.
#[derive(Clone, Serialize)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub operation: Option<String>,
    pub write: bool,
    pub body: Value,
    pub at: jiff::Timestamp,
}

/// A status and a message.
type Refusal = (u16, String);
/// A status and a JSON body, either way.
type Reply = std::result::Result<(u16, Value), Refusal>;

impl Sandbox {
    pub fn start(world: World, git: Option<PathBuf>) -> Result<Self> {
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}", listener.local_addr()?);
        let listing = [
            "for-each-ref",
            "--format=%(refname:lstrip=3) %(objectname)",
            "refs/remotes/origin",
        ];
        let git = git.map(|dir| Git::discover(&dir)).transpose()?.flatten();
        let listed = git
            .as_ref()
            .map(|git| git.run(&listing).text())
            .transpose()?
            .unwrap_or_default();
        let branch_tips = listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, tip)| (name.to_owned(), tip.to_owned()))
            .collect();
        let server = Arc::new(Mutex::new(Server {
            world: world.with_ids(),
            git,
            branch_tips,
            ..Server::default()
        }));
        let router = axum::Router::new()
            .fallback(handle)
            .with_state(server.clone());
        let (stop, stopped) = tokio::sync::oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        std::thread::spawn(move || {
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener)
                    .expect("it is bound and non-blocking");
                tokio::select! {
                    _ = axum::serve(listener, router).into_future() => {}
                    _ = stopped => {}
                }
            });
        });
        Ok(Self {
            url,
            server,
            _stop: stop,
        })
    }

    pub fn server(&self) -> MutexGuard<'_, Server> {
        self.server.lock().expect("no handler panics")
    }
}

impl Server {
    /// What GitHub sends with every answer. Until a test limits them, each request uses one point
    /// of no end of them.
    fn next_headers(&mut self, is_graphql: bool) -> [(&'static str, String); 5] {
        self.answered += 1;
        let (left, reset) = match self.points_left().filter(|_| is_graphql) {
            Some((left, wait)) => (left, (jiff::Timestamp::now() + wait).as_second()),
            None => (5000, i32::MAX.into()),
        };
        [
            ("x-github-request-id", format!("SANDBOX:{}", self.answered)),
            ("x-ratelimit-resource", "core".to_owned()),
            ("x-ratelimit-used", self.answered.to_string()),
            ("x-ratelimit-remaining", left.to_string()),
            ("x-ratelimit-reset", reset.to_string()),
        ]
    }

    fn receive(&mut self, call: Call, headers: &HeaderMap) -> Answer {
        if let Some(route) = call.path.strip_prefix("/_sandbox/") {
            return Answer::Reply(control::answer(self, &call.method, route, &call.body));
        }
        let token = headers
            .get("authorization")
            .and_then(|value| value.to_str().ok()?.split(' ').nth(1));
        if token.is_none_or(|token| token == "bad") {
            return Answer::Reply(Err((401, "Bad credentials".to_owned())));
        }
        self.log.push(call.clone());
        faults::answer(self, call)
    }

    fn carry_out(&mut self, call: &Call) -> Reply {
        let variable = |name: &str| call.body["variables"][name].as_str().unwrap_or_default();
        let is_named = |world: &&mut World| {
            world.is_called(&format!("{}/{}", variable("owner"), variable("name")))
                || call.path.starts_with(&format!("/repos/{}/", world.repo))
        };
        if let Some(named) = self.others.iter_mut().find(is_named) {
            std::mem::swap(named, &mut self.world);
        }

        if call.operation.is_some() {
            graphql::answer(self, call)
        } else {
            rest::answer(self, call)
        }
    }
}

async fn handle(
    State(server): State<Arc<Mutex<Server>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let operation = body["operationName"].as_str().map(str::to_owned);
    let write = body["query"]
        .as_str()
        .map_or(method != Method::GET, |query| query.starts_with("mutation"));
    let path = uri.path().trim_start_matches("/api/v3").to_owned();
    let call = Call {
        method: method.to_string(),
        path,
        operation,
        write,
        body,
        at: jiff::Timestamp::now(),
    };
    let (answer, usual_headers) = {
        let mut server = server.lock().expect("no handler panics");
        let is_graphql = call.operation.is_some();
        (
            server.receive(call, &headers),
            server.next_headers(is_graphql),
        )
    };
    let status = |code| StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let (code, body) = match answer {
        Answer::Reply(Ok((204, _))) => {
            return (StatusCode::NO_CONTENT, AppendHeaders(usual_headers)).into_response();
        }
        Answer::Reply(Ok(reply)) => reply,
        Answer::Reply(Err((code, message))) => (code, json!({ "message": message })),
        Answer::Raw {
            code,
            headers,
            body,
        } => {
            let [request_id, ..] = usual_headers;
            let request_id = AppendHeaders([request_id]);
            return (status(code), request_id, AppendHeaders(headers), body).into_response();
        }
        Answer::Drop => {
            let broken = [Err::<Bytes, _>(std::io::Error::other("dropped"))];
            return Body::from_stream(futures_util::stream::iter(broken)).into_response();
        }
        Answer::Hang => std::future::pending().await,
    };
    (status(code), AppendHeaders(usual_headers), axum::Json(body)).into_response()
}
