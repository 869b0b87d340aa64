//! Has the model reword what is not plain English, which keeps the meaning better than replacing
//! characters.

use futures_util::future::join_all;
use serde::Deserialize;

use super::wording::{needs_rewording, plain, without_signs};
use crate::domain::review::ReviewFinding;
use crate::llm::schema::{object, text};
use crate::llm::{Llm, Prompt, Shape, Tier};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reworded {
    sentence: String,
}

/// Rewords the findings' sentences that need it. Where the model fails or does no better, arrows,
/// dashes and emoji outside code are replaced instead.
pub async fn reword(llm: &Llm<'_>, findings: &mut [ReviewFinding]) {
    let improve = async |sentence: &mut String| {
        let task = include_str!("../../assets/prompts/reword.md");
        let shape = Shape::Json(object([("sentence", text(400))]));
        let answer = llm
            .decide::<Reworded>(Prompt::new(Tier::Cheap, task, &plain(sentence), shape))
            .await;
        if let Ok(Reworded { sentence: better }) = answer
            && !better.trim().is_empty()
            && !needs_rewording(&better)
        {
            *sentence = better;
        } else {
            *sentence = without_signs(sentence);
        }
    };
    let sentences = findings
        .iter_mut()
        .flat_map(|it| [&mut it.problem, &mut it.cost, &mut it.fix]);
    join_all(sentences.filter(|it| needs_rewording(it)).map(improve)).await;
}
