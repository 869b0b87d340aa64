//! JSON Schemas in the strict form that the APIs ask for.

use serde_json::{Value, json};

pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let fields = Vec::from_iter(fields);
    let required: Value = fields.iter().map(|(name, _)| *name).collect();
    json!({
        "type": "object",
        "properties": fields.into_iter().collect::<Value>(),
        "required": required,
        "additionalProperties": false,
    })
}

pub fn text(most: usize) -> Value {
    json!({ "type": "string", "maxLength": most })
}

pub fn list(of: Value, most: usize) -> Value {
    json!({ "type": "array", "items": of, "maxItems": most })
}

pub fn one_of(words: &[&str]) -> Value {
    json!({ "type": "string", "enum": words })
}

pub fn or_null(schema: Value) -> Value {
    json!({ "anyOf": [schema, { "type": "null" }] })
}

pub fn integer() -> Value {
    json!({ "type": "integer" })
}

pub fn boolean() -> Value {
    json!({ "type": "boolean" })
}
