//! `mcp`: serves a coding agent the tools queue, show, search and propose, over standard input and
//! output.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Ending, Start, desk, search};
use crate::domain::usage;
use crate::github::explain;
use crate::plan::proposals::{MAX_BYTES, PROPOSABLE};
use crate::report;

const MOST_FOUND: usize = 30;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct QueueArguments {
    /// A filter of the console, such as `is:issue label:bug age:>30d`. Without one, the rows that
    /// want a decision.
    filter: Option<String>,
    /// From 1.
    page: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct ShowArguments {
    /// Of an issue or a pull request.
    number: u64,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchArguments {
    /// All must be there. Quote a phrase, and add `is:closed` to look in closed ones too.
    #[serde(alias = "query")]
    words: String,
}

/// The server opens the repository for each call, so that it can start in any folder and a failure
/// to open reaches the agent as a tool's error.
struct McpServer(Arc<Mutex<Start>>);

fn propose_schema() -> Value {
    let kinds = PROPOSABLE.map(<&str>::from);
    let action = json!({ "type": "object", "properties": { "type": { "enum": kinds } },
        "required": ["type"] });
    let proposal = json!({
        "type": "object",
        "properties": {
            "number": { "type": "integer" },
            "thread": { "type": "string",
                "description": "A thread's id from `show`, for reply and resolve" },
            "action": action,
            "also": { "type": "array", "items": action },
            "reason": { "type": "string", "description": "Why, for the operator" },
        },
        "required": ["number", "action", "reason"],
    });
    let by = json!({ "type": "string", "description": "Your name, as one word" });
    json!({
        "type": "object",
        "properties": { "by": by, "proposals": { "type": "array", "items": proposal } },
        "required": ["by", "proposals"],
    })
}

fn tools() -> Vec<Tool> {
    let fields: String = desk::SKILL
        .lines()
        .filter(|it| it.starts_with('|'))
        .map(|it| format!("\n{it}"))
        .collect();
    let tool = |name: &'static str, description: String, schema: Value| {
        let Value::Object(schema) = schema else {
            unreachable!("a schema is an object")
        };
        let hints = ToolAnnotations::new()
            .read_only(name != "propose")
            .destructive(false);
        Tool::new(name, description, schema).with_annotations(hints)
    };
    vec![
        tool(
            "queue",
            "List issues, pull requests and review threads that want a decision, a page \
            at a time."
                .into(),
            json!(schemars::schema_for!(QueueArguments)),
        ),
        tool(
            "show",
            "One issue or pull request whole: status, conversation, leads, checks, and \
            open threads with their code."
                .into(),
            json!(schemars::schema_for!(ShowArguments)),
        ),
        tool(
            "search",
            "Search the full text of issues and pull requests, best first.".into(),
            json!(schemars::schema_for!(SearchArguments)),
        ),
        tool(
            "propose",
            format!(
                "Stage actions for the operator to approve. Nothing is written to \
            GitHub.\n{fields}"
            ),
            propose_schema(),
        ),
    ]
}

fn read<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_json::from_value(arguments).map_err(|why| usage!("the arguments cannot be read: {why}"))
}

async fn call(start: &Start, tool: &str, arguments: Value) -> Result<String> {
    if arguments.to_string().len() as u64 > MAX_BYTES {
        return Err(usage!(
            "the arguments are over 1 MiB; send them in several parts"
        ));
    }
    let engine = start.open_one()?;
    Ok(match tool {
        "queue" => {
            let QueueArguments { filter, page } = read(arguments)?;
            desk::queue(&engine, filter.as_deref(), page.unwrap_or(1))
                .await?
                .to_string()
        }
        "show" => desk::subject(&engine, read::<ShowArguments>(arguments)?.number)
            .await?
            .markdown(),
        "search" => {
            let SearchArguments { words } = read(arguments)?;
            report::json(&search::find(start, &[words], MOST_FOUND).await?.json())
        }
        _ => desk::receipt(&desk::stage(&engine, arguments).await?),
    })
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tidewatch", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "You read and propose; only the operator approves, in tidewatch's console. {}",
                report::subject::DATA_NOTE
            ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if tools().iter().all(|it| it.name != request.name) {
            return Err(ErrorData::invalid_params(
                "the tools are queue, show, search and propose",
                None,
            ));
        }
        let (start, runtime) = (self.0.clone(), tokio::runtime::Handle::current());
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        // The engine's work stays on one thread, and calls take turns so that two syncs do not
        // race.
        let work = tokio::task::spawn_blocking(move || {
            let start = start.lock().expect("no holder panics");
            runtime.block_on(call(&start, &request.name, arguments))
        });
        let outcome = work
            .await
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(CallToolResponse::Complete(match outcome {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(explain(&error))]),
        }))
    }
}

pub async fn serve(start: Start) -> Result<Ending> {
    let server = McpServer(Arc::new(Mutex::new(start)));
    server
        .serve(rmcp::transport::stdio())
        .await?
        .waiting()
        .await?;
    Ok(Ending::Done)
}
