//! The JSON schemas that an LLM's reply must follow.

use serde::{Serialize, Serializer, ser::SerializeMap};

/// A model writes an object's fields in the order of its schema, so a quote can come before what rests on it.
/// This type keeps that order, which `serde_json::Value` would sort.
pub(crate) enum Schema {
    Text,
    List { item: Box<Schema>, most: usize },
    Object(Fields),
}

pub(crate) struct Fields(Vec<(&'static str, Schema)>);

/// Describes an object that has exactly these fields.
pub(crate) fn object(fields: impl IntoIterator<Item = (&'static str, Schema)>) -> Schema {
    Schema::Object(Fields(fields.into_iter().collect()))
}

/// Describes a list of up to `most` objects with these fields, all of them text.
pub(crate) fn list(fields: &[&'static str], most: usize) -> Schema {
    let item = object(fields.iter().map(|field| (*field, Schema::Text)));
    Schema::List { item: Box::new(item), most }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Text => map.serialize_entry("type", "string")?,
            Self::List { item, most } => {
                map.serialize_entry("type", "array")?;
                map.serialize_entry("items", item)?;
                map.serialize_entry("maxItems", most)?;
            }
            Self::Object(fields) => {
                let names: Vec<&str> = fields.0.iter().map(|(name, _)| *name).collect();
                map.serialize_entry("type", "object")?;
                map.serialize_entry("properties", fields)?;
                map.serialize_entry("required", &names)?;
                map.serialize_entry("additionalProperties", &false)?;
            }
        }
        map.end()
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, schema)| (name, schema)))
    }
}
