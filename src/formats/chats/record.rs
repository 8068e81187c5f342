//! Parses one line of a log as JSON, without building the fields that no parser reads.
//!
//! Most of an agent's log is copies of files, token counts and signatures. Stepping over them allocates nothing.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

/// A string under one of these keys is text, however short it is.
const TEXT_KEYS: [&str; 4] = ["text", "content", "message", "prompt"];
/// A string under any other key is text if it has this many words. Ids, times and names have fewer.
const FEWEST_WORDS: usize = 3;

/// Returns `None` unless the line is one JSON object.
pub(super) fn parse(line: &str) -> Option<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(line);
    let record = Scope::Record.deserialize(&mut deserializer).ok()?;
    deserializer.end().ok()?;
    record.is_object().then_some(record)
}

/// Whether a value has words in it, and not only ids, times and numbers.
pub(super) fn holds_text(value: &Value) -> bool {
    match value {
        Value::String(text) => text.split_whitespace().nth(FEWEST_WORDS - 1).is_some(),
        Value::Array(items) => items.iter().any(holds_text),
        Value::Object(fields) => fields.iter().any(|(key, value)| field_holds_text(key, value)),
        _ => false,
    }
}

fn field_holds_text(key: &str, value: &Value) -> bool {
    match value.as_str() {
        Some(text) if TEXT_KEYS.contains(&key) => !text.trim().is_empty(),
        _ => key != "cwd" && holds_text(value),
    }
}

/// Where a value is in its record, which decides the fields of it that are built.
#[derive(Clone, Copy)]
enum Scope {
    Record,
    /// Claude Code's second copy of a tool's result.
    ToolResult,
    /// Every field is built.
    Whole,
}

impl Scope {
    /// Returns the scope of a field, or `None` if the field is never read.
    fn of_field(self, key: &str) -> Option<Self> {
        match (self, key) {
            (Self::Whole, _) | (Self::ToolResult, "answers" | "annotations" | "task" | "plan") => Some(Self::Whole),
            (Self::ToolResult, _) => None,
            (Self::Record, "toolUseResult") => Some(Self::ToolResult),
            (Self::Record, _) if is_unread(key) => None,
            (Self::Record, _) => Some(Self::Record),
        }
    }
}

fn is_unread(key: &str) -> bool {
    let is_reasoning = matches!(key, "thinking" | "thoughts" | "signature" | "encrypted_content");
    let is_copy = matches!(key, "snapshot" | "normalizedMessages" | "base_instructions" | "replacement_history");
    let is_accounting = matches!(key, "usage" | "rate_limits" | "stop_reason" | "stop_sequence" | "thinkingMetadata");
    let is_label = matches!(key, "requestId" | "userType" | "version" | "slug" | "sourceToolAssistantUUID");
    is_reasoning || is_copy || is_accounting || is_label
}

/// A key is borrowed from the line, unless it has an escape.
#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> DeserializeSeed<'de> for Scope {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Scope {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(Key(key)) = input.next_key()? {
            if let Some(scope) = self.of_field(&key) {
                fields.insert(key.into_owned(), input.next_value_seed(scope)?);
            } else {
                input.next_value::<IgnoredAny>()?;
            }
        }
        Ok(Value::Object(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }
}
