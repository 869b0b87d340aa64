//! Each question that a model is asked about one subject, and the checks that its answer must pass.

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::conventions::backlog::{self, OverlapQuestion};
use crate::conventions::routing;
use crate::domain::item::Target;
use crate::domain::snapshot::{Opinion, Snapshot};
use crate::domain::ticket::Ticket;
use crate::llm::schema::{boolean, integer, object, one_of, or_null, text};
use crate::llm::{Llm, Prompt, Shape, Tier};
use crate::reader::answer::UNGROUNDED;
use crate::text::{defused, fit, masked_for_model};

/// Masked before it is cut, so that no half of a secret gets past.
fn within(text: &str, bytes: u32) -> String {
    let text = masked_for_model(text);
    text[..text.floor_char_boundary(bytes as usize)].to_owned()
}

pub async fn route(
    llm: &Llm<'_>,
    issue: &Ticket,
    notes: &str,
    snapshot: &Snapshot,
) -> Result<(String, Opinion)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct RouteAnswer {
        uncertain: Option<String>,
        files: Option<usize>,
        lines: Option<usize>,
    }
    let (key, input) = routing::model_input(issue, snapshot);
    let shape = Shape::Json(object([
        ("uncertain", or_null(text(80))),
        ("files", or_null(integer())),
        ("lines", or_null(integer())),
    ]));
    let question = Prompt::new(
        Tier::Cheap,
        include_str!("../../../assets/prompts/route.md"),
        &within(&format!("{input}{notes}"), llm.settings.prompt_bytes),
        shape,
    );
    let RouteAnswer {
        uncertain,
        files,
        lines,
    } = llm.decide(question).await?;
    let uncertain = uncertain.filter(|words| !words.trim().is_empty());
    ensure!(
        uncertain
            .as_ref()
            .is_none_or(|words| input.to_lowercase().contains(&words.to_lowercase())),
        UNGROUNDED
    );
    Ok((
        key,
        Opinion::Route {
            uncertain: uncertain.map(|words| fit(&words, 80)),
            size: files.zip(lines),
        },
    ))
}

pub async fn absorb(
    llm: &Llm<'_>,
    subject: &Target,
    into: u64,
    snapshot: &Snapshot,
) -> Result<(String, Opinion)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct MergeAnswer {
        text: String,
    }
    let (key, source, target) = backlog::absorb_inputs(subject, into, snapshot)
        .ok_or_else(|| anyhow::anyhow!("an outsider's issue is not sent to it"))?;
    let input = format!("# Target\n{target}\n\n# Source\n{source}");
    ensure!(
        input.len() <= llm.settings.prompt_bytes as usize,
        "the records are over judge.prompt_bytes"
    );
    let shape = Shape::Json(object([("text", serde_json::json!({ "type": "string" }))]));
    let MergeAnswer { text } = llm
        .decide(Prompt::new(
            Tier::Main,
            include_str!("../../../assets/prompts/absorb.md"),
            &input,
            shape,
        ))
        .await?;
    let plain = crate::text::decode(target.as_bytes()).map_err(anyhow::Error::msg)?;
    let known: Vec<&str> = plain
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    ensure!(
        known
            .iter()
            .all(|line| text.lines().any(|kept| kept.trim() == *line)),
        "its draft loses part of the target"
    );
    let drafted = text.to_lowercase();
    let mut items = source
        .lines()
        .filter_map(crate::conventions::records::body::list_item);
    let is_kept = |item: &str| drafted.contains(item.trim().to_lowercase().trim_end_matches('.'));
    ensure!(
        text.trim() != target.trim() && items.all(is_kept),
        "its draft loses part of the source"
    );
    let lines = text.lines().map(|line| {
        if known.contains(&line.trim()) {
            format!("{line}\n")
        } else {
            defused(line) + "\n"
        }
    });
    Ok((key, Opinion::Absorb(lines.collect())))
}

pub async fn overlap(llm: &Llm<'_>, question: &OverlapQuestion) -> Result<(String, Opinion)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct OverlapAnswer {
        same: bool,
        reason: String,
    }
    let prompt = Prompt::new(
        Tier::Main,
        include_str!("../../../assets/prompts/overlap.md"),
        &within(&question.input, llm.settings.prompt_bytes),
        Shape::Json(object([("same", boolean()), ("reason", text(200))])),
    );
    let OverlapAnswer { same, reason } = llm.decide(prompt).await?;
    let why = same.then(|| fit(&reason, 200));
    Ok((question.key.clone(), Opinion::Overlap(why)))
}

/// Which of the labels the issue should have. Only a backtest asks this.
pub async fn kind(llm: &Llm<'_>, issue: &Ticket, labels: &[&str]) -> Result<Option<String>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct KindAnswer {
        label: Option<String>,
    }
    let input = format!(
        "# Labels\n{}\n\n# Issue\n{}\n\n{}",
        labels.join("\n"),
        issue.title,
        within(&issue.body, 3000)
    );
    let prompt = Prompt::new(
        Tier::Main,
        include_str!("../../../assets/prompts/kind.md"),
        &within(&input, llm.settings.prompt_bytes),
        Shape::Json(object([("label", or_null(one_of(labels)))])),
    );
    let KindAnswer { label } = llm.decide(prompt).await?;
    ensure!(
        label.as_deref().is_none_or(|it| labels.contains(&it)),
        UNGROUNDED
    );
    Ok(label)
}
