//! Writes an int8 ONNX graph from the `config.json` and safetensors weights of a BERT, so that users need no Python.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::{
    manifest::Role,
    onnx::{Element, Graph, Setting},
};

/// Without VNNI, a processor adds two products in 16 bits, which overflows with weights of a full byte.
const LARGEST_WEIGHT: f32 = 63.0;

#[derive(Deserialize)]
pub(super) struct Config {
    model_type: String,
    #[serde(default)]
    architectures: Vec<String>,
    #[serde(default)]
    hidden_act: String,
    #[serde(default)]
    num_hidden_layers: usize,
    #[serde(default)]
    num_attention_heads: i64,
    #[serde(default)]
    layer_norm_eps: f32,
    position_embedding_type: Option<String>,
    #[serde(default)]
    pub id2label: BTreeMap<usize, String>,
}

impl Config {
    /// Fails for a model that can't be built.
    pub(crate) fn role(&self) -> Result<Role> {
        ensure!(self.model_type == "bert", "its model_type is {}, and only bert can be built", self.model_type);
        ensure!(
            self.hidden_act == "gelu" && self.position_embedding_type.as_deref().is_none_or(|kind| kind == "absolute"),
            "only a BERT with gelu and absolute positions can be built"
        );
        Ok(match self.architectures.first().map_or("BertModel", String::as_str) {
            "BertModel" => Role::Embedder,
            "BertForTokenClassification" => Role::Ner,
            "BertForSequenceClassification" if self.id2label.len() == 1 => Role::Rerank,
            other => bail!("this {other} is no embedder, name finder or reranker"),
        })
    }
}

/// The graph takes one text with no padding, and so needs no mask.
pub(super) fn build(config: &Config, weights: &[u8]) -> Result<Vec<u8>> {
    let mut bert = Builder {
        graph: Graph::default(),
        weights: SafeTensors::deserialize(weights)?,
        epsilon: config.layer_norm_eps,
    };
    let words = bert.embedding("input_ids", "word_embeddings")?;
    let positions = bert.embedding("position_ids", "position_embeddings")?;
    let segments = bert.embedding("token_type_ids", "token_type_embeddings")?;
    let placed = bert.graph.node("Add", &[&words, &positions], &[]);
    let mut hidden = bert.normalised_sum(&placed, &segments, "embeddings")?;
    for layer in (0..config.num_hidden_layers).map(|number| format!("encoder.layer.{number}")) {
        let [query, key, value] =
            ["query", "key", "value"].map(|part| bert.linear(&hidden, &format!("{layer}.attention.self.{part}")));
        let heads = [("num_heads", Setting::Int(config.num_attention_heads))];
        let attended = bert.graph.node(".MultiHeadAttention", &[&query?, &key?, &value?], &heads);
        let attended = bert.linear(&attended, &format!("{layer}.attention.output.dense"))?;
        hidden = bert.normalised_sum(&hidden, &attended, &format!("{layer}.attention.output"))?;
        let wide = bert.linear(&hidden, &format!("{layer}.intermediate.dense"))?;
        let wide = bert.graph.node(".Gelu", &[&wide], &[]);
        let narrow = bert.linear(&wide, &format!("{layer}.output.dense"))?;
        hidden = bert.normalised_sum(&hidden, &narrow, &format!("{layer}.output"))?;
    }
    let output = match config.role()? {
        Role::Embedder => hidden,
        Role::Ner => bert.linear(&hidden, "classifier")?,
        Role::Rerank => {
            let zero = bert.graph.constant(Element::Int64, &[1], vec![0; 8]);
            let first = bert.graph.node("Gather", &[&hidden, &zero], &[("axis", Setting::Int(1))]);
            let pooled = bert.linear(&first, "pooler.dense")?;
            let pooled = bert.graph.node("Tanh", &[&pooled], &[]);
            bert.linear(&pooled, "classifier")?
        }
    };
    Ok(bert.graph.finish(&output))
}

struct Builder<'a> {
    graph: Graph,
    weights: SafeTensors<'a>,
    epsilon: f32,
}

/// A matrix by rows, each with the factor that gives its values back.
struct Quantised {
    rows: usize,
    columns: usize,
    values: Vec<u8>,
    scales: Vec<f32>,
}

impl Builder<'_> {
    fn embedding(&mut self, input: &str, table: &str) -> Result<String> {
        let Quantised { rows, columns, values, scales } = self.matrix(&format!("embeddings.{table}.weight"), 127.0)?;
        let (ids, table) = (self.graph.input(input), self.graph.constant(Element::Int8, &[rows, columns], values));
        let scales = self.graph.floats(&[rows, 1], &scales);
        let [chosen, scales] = [table, scales].map(|table| self.graph.node("Gather", &[&table, &ids], &[]));
        let chosen = self.graph.node("Cast", &[&chosen], &[("to", Setting::Int(Element::Float as i64))]);
        Ok(self.graph.node("Mul", &[&chosen, &scales], &[]))
    }

    fn linear(&mut self, input: &str, name: &str) -> Result<String> {
        let Quantised { rows, columns, values, scales } = self.matrix(&format!("{name}.weight"), LARGEST_WEIGHT)?;
        let transposed = (0..values.len()).map(|at| values[at % rows * columns + at / rows]).collect();
        let (weights, scales) =
            (self.graph.constant(Element::Int8, &[columns, rows], transposed), self.graph.floats(&[rows], &scales));
        let bias = self.vector(&format!("{name}.bias"))?;
        Ok(self.graph.node(".DynamicQuantizeMatMul", &[input, &weights, &scales, "", &bias], &[]))
    }

    fn normalised_sum(&mut self, a: &str, b: &str, name: &str) -> Result<String> {
        let (scale, bias) =
            (self.vector(&format!("{name}.LayerNorm.weight"))?, self.vector(&format!("{name}.LayerNorm.bias"))?);
        let sum = self.graph.node("Add", &[a, b], &[]);
        Ok(self.graph.node("LayerNormalization", &[&sum, &scale, &bias], &[("epsilon", Setting::Float(self.epsilon))]))
    }

    fn vector(&mut self, name: &str) -> Result<String> {
        let (shape, values) = self.tensor(name)?;
        Ok(self.graph.floats(&shape, &values))
    }

    fn matrix(&self, name: &str, largest: f32) -> Result<Quantised> {
        let (shape, floats) = self.tensor(name)?;
        let [rows @ (1..), columns @ (1..)] = shape[..] else { bail!("{name} is not a matrix") };
        let scales: Vec<f32> = floats
            .chunks(columns)
            .map(|row| row.iter().fold(f32::EPSILON, |most, value| value.abs().max(most)) / largest)
            .collect();
        let values = floats
            .iter()
            .enumerate()
            .map(|(at, value)| ((value / scales[at / columns]).round() as i8).cast_unsigned())
            .collect();
        Ok(Quantised { rows, columns, values, scales })
    }

    fn tensor(&self, name: &str) -> Result<(Vec<usize>, Vec<f32>)> {
        // The first BERTs were converted from TensorFlow, and keep its names.
        let old = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        let found = [name.to_owned(), format!("bert.{name}"), format!("bert.{old}")]
            .iter()
            .find_map(|name| self.weights.tensor(name).ok());
        let tensor = found.with_context(|| format!("the weights lack {name}"))?;
        ensure!(tensor.dtype() == Dtype::F32, "{name} is {:?}, and only F32 weights can be read", tensor.dtype());
        Ok((
            tensor.shape().to_vec(),
            tensor.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect(),
        ))
    }
}
