//! The JSON schemas that an LLM's reply must follow.

use serde_json::{Value, json};

/// Describes an object that has exactly these fields.
pub(crate) fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: serde_json::Map<String, Value> =
        fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "required": required, "properties": properties, "additionalProperties": false})
}

/// Describes a list of up to `most` objects with these fields, all of them text.
pub(crate) fn list(fields: &[&str], most: usize) -> Value {
    let item = object(fields.iter().map(|field| (*field, json!({"type": "string"}))));
    json!({"type": "array", "maxItems": most, "items": item})
}
