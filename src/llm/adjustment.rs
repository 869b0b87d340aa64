//! Ways to reword a request for an OpenAI-compatible server that refuses the usual form.
//!
//! Behind a proxy, such a server can be recognised only by its refusal.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::EnumIter)]
pub enum Adjustment {
    /// Renames the token limit and drops the temperature, as reasoning models require.
    ReasoningLimit,
    /// Drops the token limit, for a model that cannot write that much.
    NoLimit,
    /// Turns reasoning off, since some reasoning models take tools only then.
    NoReasoning,
    /// Moves the schema into the prompt, for a server that can promise JSON but not a schema.
    SchemaInPrompt,
}

impl Adjustment {
    /// Whether the server's refusal names a parameter that this adjustment changes.
    pub fn answers(self, refusal: &str) -> bool {
        let words: &[&str] = match self {
            Self::ReasoningLimit => &["max_tokens", "temperature"],
            Self::NoLimit => &["max_tokens", "max_completion_tokens"],
            Self::NoReasoning => &["reasoning_effort"],
            Self::SchemaInPrompt => &["json_schema", "response_format"],
        };
        words.iter().any(|word| refusal.contains(word))
    }

    /// Returns the adjusted request, or `None` if the adjustment would change nothing.
    pub fn applied_to(self, request: &Value) -> Option<Value> {
        let mut fields = request.as_object()?.clone();
        match self {
            Self::ReasoningLimit => {
                let limit = fields.shift_remove("max_tokens")?;
                fields.shift_remove("temperature");
                fields.insert("max_completion_tokens".to_owned(), limit);
            }
            Self::NoLimit => _ = fields.shift_remove("max_completion_tokens")?,
            Self::NoReasoning => {
                fields.get("tools")?;
                fields.insert("reasoning_effort".to_owned(), "none".into());
            }
            Self::SchemaInPrompt => {
                let schema = request.pointer("/response_format/json_schema/schema")?;
                let system = &mut fields["messages"][0]["content"];
                let task = system.as_str()?;
                *system = format!("{task}\n\nAnswer with JSON of this schema: {schema}").into();
                fields["response_format"] = json!({ "type": "json_object" });
            }
        }
        Some(fields.into()).filter(|adjusted| adjusted != request)
    }
}
