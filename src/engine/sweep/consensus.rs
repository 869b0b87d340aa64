//! A model's ruling on one comment: its class and, for an amendment, three assessments and the edit
//! that they agree on.

use std::time::Duration;

use anyhow::Result;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::broker::{Broker, BrokerError, PERSPECTIVES, SweepStage, edit_of, parsed};
use crate::conventions::planning::Feedback;
use crate::domain::snapshot::{Class, Classification, Ruling};
use crate::llm::schema::{object, one_of};
use crate::llm::{ChatTurn, Llm, Prompt, Shape, Tier, ToolCall};
use crate::review::filtered::FilteredTree;

const MOST_TURNS: usize = 20;
const CALLS_PER_TURN: usize = 16;
const BINDING_LASTS: Duration = Duration::from_secs(15 * 60);

/// An `Err` means that the model could not be asked, rather than that it broke a rule.
pub async fn rule(
    llm: &Llm<'_>,
    tree: &FilteredTree,
    feedback: &Feedback<'_>,
    folder: &str,
) -> Result<Ruling> {
    let ask = async |stage: SweepStage<'_>, earlier: &[Value]| {
        let comment = &feedback.comment;
        let path = feedback.thread.map(|thread| thread.path.as_str());
        let broker = Broker {
            tree,
            comment_id: &comment.id,
            body: &comment.body,
            path,
            folder,
            stage,
            earlier: earlier.to_vec(),
            has_read_comment: false,
            result: None,
        };
        tokio::time::timeout(BINDING_LASTS, converse(llm, broker))
            .await
            .unwrap_or(Err(BrokerError::ReceiptViolation.into()))
    };
    let outcome = async {
        let mut earlier = vec![ask(SweepStage::Classify, &[]).await?];
        let classified: Classification = parsed(&earlier[0])?;
        let (Class::Amended, Some(target)) = (classified.class, classified.target.clone()) else {
            return Ok(Ruling::Classified(classified, None));
        };
        let needs_person = |basis: &str| {
            Ok(Ruling::Classified(
                classified.clone(),
                Some(Err(basis.to_owned())),
            ))
        };
        match join_all(
            PERSPECTIVES.map(|perspective| ask(SweepStage::Analyse(perspective), &earlier)),
        )
        .await
        .into_iter()
        .collect::<Result<Vec<_>>>()
        {
            Err(error) => return needs_person(&format!("analyst_failed: {error:#}")),
            Ok(findings)
                if findings
                    .iter()
                    .any(|finding| finding["escape_hatch"] == true) =>
            {
                return needs_person("escape_unresolved");
            }
            Ok(findings) => earlier.extend(findings),
        }
        let agreed = ask(SweepStage::Synthesise(&target), &earlier).await?;
        agreed["basis"].as_str().map_or_else(
            || {
                Ok(Ruling::Classified(
                    classified.clone(),
                    Some(Ok(edit_of(&agreed)?)),
                ))
            },
            needs_person,
        )
    };
    outcome.await.or_else(|error: anyhow::Error| {
        error
            .downcast::<BrokerError>()
            .map(|error| Ruling::Stopped(error.to_string()))
    })
}

async fn converse(llm: &Llm<'_>, mut broker: Broker<'_>) -> Result<Value> {
    let (tier, task, role) = match broker.stage {
        SweepStage::Classify => (
            Tier::Main,
            include_str!("../../../assets/prompts/classify.md"),
            String::new(),
        ),
        SweepStage::Analyse(perspective) => (
            Tier::Cheap,
            include_str!("../../../assets/prompts/analyse.md"),
            format!(" Your perspective is {perspective}."),
        ),
        SweepStage::Synthesise(_) => (
            Tier::Main,
            include_str!("../../../assets/prompts/synthesise.md"),
            String::new(),
        ),
    };
    let tools = broker.tools();
    let opening = format!("The planning files are in {}/.{role}", broker.folder);
    let mut question = Prompt::new(tier, task, &opening, Shape::Tools(tools.clone()));
    if !llm.has_tools() {
        // Each call is then a JSON answer, and the first is made for it.
        let calls: Value = tools
            .iter()
            .map(|tool| {
                object([
                    ("name", one_of(&[tool.name])),
                    ("arguments", tool.schema.clone()),
                ])
            })
            .collect();
        question.shape = Shape::Json(object([("call", json!({ "anyOf": calls }))]));
        question.system.extend(
            tools
                .iter()
                .map(|tool| format!("\n- {}: {}", tool.name, tool.description)),
        );
        question.turns = vec![ChatTurn::User(format!(
            "{opening} Answer with one call at a time. review_comment gave:\n{}",
            broker.call("review_comment", &json!({}))?
        ))];
    }
    for _ in 0..MOST_TURNS {
        let answer = llm.converse(question.clone()).await?;
        let as_json = || {
            answer.json::<Value>().ok().and_then(|it| {
                Some(ToolCall {
                    id: String::new(),
                    name: it["call"]["name"].as_str()?.to_owned(),
                    arguments: it["call"]["arguments"].clone(),
                })
            })
        };
        let calls = if llm.has_tools() {
            answer.calls.clone()
        } else {
            Vec::from_iter(as_json())
        };
        if calls.is_empty() || calls.len() > CALLS_PER_TURN {
            break;
        }
        let results = calls
            .into_iter()
            .map(|call| {
                Ok((
                    call.id,
                    broker.call(&call.name, &call.arguments)?.to_string(),
                ))
            })
            .collect::<Result<Vec<_>>>()?;
        if let Some(result) = broker.result.take() {
            return Ok(result);
        }
        question.turns.extend([
            ChatTurn::Model(answer),
            if llm.has_tools() {
                ChatTurn::Results(results)
            } else {
                ChatTurn::User(results[0].1.clone())
            },
        ]);
    }
    Err(BrokerError::ReceiptViolation.into())
}
