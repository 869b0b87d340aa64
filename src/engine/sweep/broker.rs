//! The six operations that a model has while it works on one comment, and the checks on what it
//! submits.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::domain::snapshot::{Class, Classification, Replacement};
use crate::domain::ticket::PLANNING_FILES;
use crate::llm::ToolDefinition;
use crate::llm::schema::{boolean, integer, list, object, one_of, or_null, text};
use crate::review::filtered::FilteredTree;
use crate::text::redacted;

pub const PERSPECTIVES: [&str; 3] = ["codebase", "spec-context", "domain"];
const CLASSES: [&str; 4] = ["amended", "answered", "deferred", "no action"];

/// It carries no detail, from which a model could learn what it may not see.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(prefix = "broker_error:", serialize_all = "snake_case")]
pub enum BrokerError {
    IsolationViolation,
    CommentMismatch,
    ClassifierClass,
    ClassifierTarget,
    ClassifierReason,
    SchemaFields,
    EvidencePath,
    AnchorAmbiguous,
    ReceiptViolation,
}

use BrokerError::{
    AnchorAmbiguous, ClassifierClass, ClassifierReason, ClassifierTarget, CommentMismatch,
    EvidencePath, IsolationViolation, ReceiptViolation, SchemaFields,
};

impl std::error::Error for BrokerError {}

type Result<T> = std::result::Result<T, BrokerError>;

fn require(holds: bool, otherwise: BrokerError) -> Result<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}

#[derive(Clone, Copy)]
pub enum SweepStage<'a> {
    Classify,
    Analyse(&'a str),
    /// With the classified target.
    Synthesise(&'a str),
}

/// Bound to one head, comment and stage, none of which the model can choose.
pub struct Broker<'a> {
    pub tree: &'a FilteredTree,
    pub comment_id: &'a str,
    pub body: &'a str,
    /// The file that an inline comment is on.
    pub path: Option<&'a str>,
    pub folder: &'a str,
    pub stage: SweepStage<'a>,
    pub earlier: Vec<Value>,
    pub has_read_comment: bool,
    pub result: Option<Value>,
}

#[derive(Deserialize)]
#[serde(
    tag = "name",
    content = "arguments",
    rename_all = "snake_case",
    deny_unknown_fields
)]
enum Operation {
    ReviewComment {},
    SnapshotList {
        prefix: Option<String>,
    },
    SnapshotRead {
        path: String,
        start_line: Option<usize>,
        end_line: Option<usize>,
    },
    SnapshotSearch {
        literal: String,
        prefix: Option<String>,
        max_results: Option<usize>,
    },
    ConsensusInputs {},
    SubmitResult {
        result: Value,
    },
}

fn sha256(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn has_exactly(result: &Value, keys: &[&str]) -> Result<()> {
    require(
        result.as_object().is_some_and(|fields| {
            fields.len() == keys.len() && keys.iter().all(|key| fields.contains_key(*key))
        }),
        SchemaFields,
    )
}

pub fn parsed<T: DeserializeOwned>(value: &Value) -> Result<T> {
    T::deserialize(value).map_err(|_| SchemaFields)
}

impl Broker<'_> {
    pub fn call(&mut self, name: &str, arguments: &Value) -> Result<Value> {
        let operation = Operation::deserialize(json!({ "name": name, "arguments": arguments }))
            .map_err(|_| IsolationViolation)?;
        require(self.result.is_none(), ReceiptViolation)?;
        self.has_read_comment |= matches!(operation, Operation::ReviewComment {});
        require(self.has_read_comment, IsolationViolation)?;
        Ok(match operation {
            Operation::ReviewComment {} => json!({
                "comment_id": self.comment_id,
                "surface": self.path.map_or("conversation".to_owned(),
                    |path| format!("review thread on {path}")),
                "block": cut(&redacted(self.body), 8192), "classes": CLASSES,
                "targets": PLANNING_FILES,
            }),
            Operation::SnapshotList { prefix } => self
                .under(prefix)?
                .map(|(path, text)| {
                    json!({ "path": path, "sha256": sha256(text),
                    "bytes": text.len() })
                })
                .collect(),
            Operation::SnapshotRead {
                path,
                start_line,
                end_line,
            } => self.read(&path, start_line, end_line)?,
            Operation::SnapshotSearch {
                literal,
                prefix,
                max_results,
            } => {
                let most = max_results.unwrap_or(50);
                require(
                    (1..=512).contains(&literal.len()) && (1..=50).contains(&most),
                    IsolationViolation,
                )?;
                let lines = self.under(prefix)?.flat_map(|(path, text)| {
                    text.lines()
                        .zip(1..)
                        .map(move |(text, line): (_, u32)| (path, line, text))
                });
                lines
                    .filter(|(_, _, text)| text.contains(&literal))
                    .take(most)
                    .map(|(path, line, text)| {
                        json!({ "path": path, "line": line,
                        "text": cut(text, 1024) })
                    })
                    .collect()
            }
            Operation::ConsensusInputs {} => self.earlier.clone().into(),
            Operation::SubmitResult { result } => {
                self.check(&result)?;
                let receipt = format!("sweep-result:v1:{}", sha256(&result.to_string()));
                self.result = Some(result);
                receipt.into()
            }
        })
    }

    /// Only what is listed can be named, which rules out every way of leaving the tree.
    fn under(&self, prefix: Option<String>) -> Result<impl Iterator<Item = (&String, &String)>> {
        let prefix = prefix.unwrap_or_default();
        require(!prefix.starts_with('/'), IsolationViolation)?;
        let is_under = move |path: &str| {
            path.strip_prefix(prefix.trim_end_matches('/'))
                .is_some_and(|rest| prefix.is_empty() || rest.is_empty() || rest.starts_with('/'))
        };
        let mut files = self
            .tree
            .files
            .iter()
            .filter(move |(path, _)| is_under(path))
            .peekable();
        require(files.peek().is_some(), IsolationViolation).map(|()| files)
    }

    fn read(
        &self,
        path: &str,
        start_line: Option<usize>,
        end_line: Option<usize>,
    ) -> Result<Value> {
        let whole = self.tree.files.get(path).ok_or(IsolationViolation)?;
        let start = start_line.unwrap_or(1);
        let count = whole.lines().count().max(1);
        let end = end_line.unwrap_or(count);
        require(
            (1..=count.min(end)).contains(&start)
                && (start_line.or(end_line).is_none() || end - start < 240),
            IsolationViolation,
        )?;
        let text: String = whole
            .split_inclusive('\n')
            .take(end)
            .skip(start - 1)
            .collect();
        require(text.len() <= 32 << 10, IsolationViolation)?;
        Ok(
            json!({ "path": path, "sha256": sha256(whole), "start_line": start,
                "end_line": end.min(count), "text": text }),
        )
    }

    fn check(&self, result: &Value) -> Result<()> {
        has_exactly(
            result,
            &Vec::from_iter(
                self.result_schema()["required"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str),
            ),
        )?;
        require(result["comment_id"] == self.comment_id, CommentMismatch)?;
        let text = |key: &str| result[key].as_str().unwrap_or_default();
        match self.stage {
            SweepStage::Classify => {
                let class: Class = text("class").parse().map_err(|_| ClassifierClass)?;
                require(
                    if class == Class::Amended {
                        PLANNING_FILES.contains(&text("target"))
                    } else {
                        result["target"].is_null()
                    },
                    ClassifierTarget,
                )?;
                require(
                    (1..=512).contains(&text("reason").len())
                        && !text("reason").contains(['|', '\r', '\n']),
                    ClassifierReason,
                )?;
                parsed::<Classification>(result).map(drop)
            }
            SweepStage::Analyse(perspective) => {
                let evidence: Vec<String> = parsed(&result["evidence"])?;
                require(
                    text("perspective") == perspective
                        && (1..=6144).contains(&text("finding").len())
                        && result["escape_hatch"].is_boolean()
                        && evidence.len() <= 32,
                    SchemaFields,
                )?;
                let has_line = |(path, line): (&str, &str)| {
                    self.tree
                        .files
                        .get(path)
                        .zip(line.parse().ok())
                        .is_some_and(|(text, line)| (1..=text.lines().count()).contains(&line))
                };
                require(
                    evidence.iter().all(|cited| {
                        self.tree.files.contains_key(cited)
                            || cited.rsplit_once(':').is_some_and(has_line)
                    }),
                    EvidencePath,
                )
            }
            SweepStage::Synthesise(_) if text("outcome") == "human_review" => require(
                result["agreement"].is_null()
                    && result["edit"].is_null()
                    && ["all_disagree", "escape_unresolved", "analyst_failed"]
                        .contains(&text("basis")),
                SchemaFields,
            ),
            SweepStage::Synthesise(target) => {
                require(
                    text("outcome") == "resolved"
                        && ["3/3", "2/3"].contains(&text("agreement"))
                        && result["basis"].is_null(),
                    SchemaFields,
                )?;
                let edit = edit_of(result)?;
                require(
                    (1..=512).contains(&edit.anchor.len()) && edit.replacement.len() <= 8192,
                    SchemaFields,
                )?;
                let path = format!("{}/{target}", self.folder);
                require(
                    result["edit"]["file"] == target || result["edit"]["file"] == path,
                    ClassifierTarget,
                )?;
                crate::conventions::planning::replaced(
                    self.tree.files.get(&path).ok_or(EvidencePath)?,
                    &edit,
                )
                .map(drop)
                .map_err(|_| AnchorAmbiguous)
            }
        }
    }

    fn result_schema(&self) -> Value {
        let id = ("comment_id", one_of(&[self.comment_id]));
        match self.stage {
            SweepStage::Classify => object([
                id,
                ("class", one_of(&CLASSES)),
                ("target", or_null(one_of(&PLANNING_FILES))),
                ("reason", text(200)),
            ]),
            SweepStage::Analyse(perspective) => object([
                id,
                ("perspective", one_of(&[perspective])),
                ("finding", text(1500)),
                ("evidence", list(text(300), 32)),
                ("escape_hatch", boolean()),
            ]),
            SweepStage::Synthesise(target) => object([
                id,
                ("outcome", one_of(&["resolved", "human_review"])),
                ("agreement", or_null(one_of(&["3/3", "2/3"]))),
                (
                    "basis",
                    or_null(one_of(&[
                        "all_disagree",
                        "escape_unresolved",
                        "analyst_failed",
                    ])),
                ),
                (
                    "edit",
                    or_null(object([
                        ("file", one_of(&[target])),
                        ("anchor", text(500)),
                        ("replacement", json!({ "type": "string" })),
                    ])),
                ),
            ]),
        }
    }

    pub fn tools(&self) -> Vec<ToolDefinition> {
        let tool = |name, description, schema| ToolDefinition {
            name,
            description,
            schema,
        };
        let prefix = || ("prefix", or_null(text(300)));
        vec![
            tool(
                "submit_result",
                "Gives your result. Once, at the end.",
                object([("result", self.result_schema())]),
            ),
            tool(
                "review_comment",
                "The comment to work on. Call it first.",
                object([]),
            ),
            tool(
                "snapshot_list",
                "The repository's files, or those in one folder.",
                object([prefix()]),
            ),
            tool(
                "snapshot_read",
                "A listed file of at most 32 KiB, or at most 240 lines of one.",
                object([
                    ("path", text(300)),
                    ("start_line", or_null(integer())),
                    ("end_line", or_null(integer())),
                ]),
            ),
            tool(
                "snapshot_search",
                "Lines that hold a text, in that letter case.",
                object([
                    ("literal", text(500)),
                    prefix(),
                    ("max_results", or_null(integer())),
                ]),
            ),
            tool(
                "consensus_inputs",
                "The results of the earlier stages.",
                object([]),
            ),
        ]
    }
}

pub fn edit_of(result: &Value) -> Result<Replacement> {
    has_exactly(&result["edit"], &["file", "anchor", "replacement"])?;
    Ok(Replacement {
        anchor: parsed(&result["edit"]["anchor"])?,
        replacement: parsed(&result["edit"]["replacement"])?,
    })
}
