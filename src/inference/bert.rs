//! Writes an int8 ONNX graph from the `config.json` and safetensors weights of a BERT, so that users need no Python.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::{
    config::Role,
    onnx::{Element, Graph, Setting},
};

/// Without VNNI, a processor adds two products in 16 bits, which overflows with weights of a full byte.
const LARGEST_WEIGHT: f32 = 63.0;
/// Embeddings are only looked up, so they can use the whole byte.
const LARGEST_EMBEDDING: f32 = 127.0;

/// Returns the bytes of an `.onnx` file. The graph takes one text with no padding, and so needs no attention mask.
pub(super) fn build(config: &Config, weights: &[u8]) -> Result<Vec<u8>> {
    let mut bert = Builder { graph: Graph::default(), weights: SafeTensors::deserialize(weights)?, config };
    let mut hidden = bert.embeddings()?;
    for number in 0..config.num_hidden_layers {
        let layer = format!("encoder.layer.{number}");
        hidden = bert.attention(&hidden, &layer)?;
        hidden = bert.feed_forward(&hidden, &layer)?;
    }
    let output = match config.role()? {
        Role::Embedder => hidden,
        Role::Ner => bert.linear(&hidden, "classifier")?,
        Role::Rerank => bert.sequence_score(&hidden)?,
    };
    Ok(bert.graph.finish(&output))
}

/// The fields of a model's `config.json` that the graph depends on.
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
    /// Tells what the model is for. It fails for a model that can't be built.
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

/// Adds the parts of a BERT to a graph. Each method takes the names of its inputs, and returns the name of its output.
struct Builder<'a> {
    graph: Graph,
    weights: SafeTensors<'a>,
    config: &'a Config,
}

struct FloatTensor {
    shape: Vec<usize>,
    values: Vec<f32>,
}

/// A matrix of signed bytes, stored row by row.
struct Quantised {
    rows: usize,
    columns: usize,
    values: Vec<u8>,
    /// For each row, the factor that turns its bytes back into the original values.
    scales: Vec<f32>,
}

impl Builder<'_> {
    fn embeddings(&mut self) -> Result<String> {
        let words = self.embedding("input_ids", "word_embeddings")?;
        let positions = self.embedding("position_ids", "position_embeddings")?;
        let segments = self.embedding("token_type_ids", "token_type_embeddings")?;
        let placed = self.graph.node("Add", &[&words, &positions], &[]);
        self.normalised_sum(&placed, &segments, "embeddings")
    }

    fn attention(&mut self, hidden: &str, layer: &str) -> Result<String> {
        let query = self.linear(hidden, &format!("{layer}.attention.self.query"))?;
        let key = self.linear(hidden, &format!("{layer}.attention.self.key"))?;
        let value = self.linear(hidden, &format!("{layer}.attention.self.value"))?;
        let heads = [("num_heads", Setting::Int(self.config.num_attention_heads))];
        let attended = self.graph.runtime_node("MultiHeadAttention", &[&query, &key, &value], &heads);
        let projected = self.linear(&attended, &format!("{layer}.attention.output.dense"))?;
        self.normalised_sum(hidden, &projected, &format!("{layer}.attention.output"))
    }

    fn feed_forward(&mut self, hidden: &str, layer: &str) -> Result<String> {
        let wide = self.linear(hidden, &format!("{layer}.intermediate.dense"))?;
        let activated = self.graph.runtime_node("Gelu", &[&wide], &[]);
        let narrow = self.linear(&activated, &format!("{layer}.output.dense"))?;
        self.normalised_sum(hidden, &narrow, &format!("{layer}.output"))
    }

    /// Scores the whole text from the vector of its first token, `[CLS]`.
    fn sequence_score(&mut self, hidden: &str) -> Result<String> {
        let zero = self.graph.constant(Element::Int64, &[1], 0_i64.to_le_bytes().to_vec());
        let first = self.graph.node("Gather", &[hidden, &zero], &[("axis", Setting::Int(1))]);
        let pooled = self.linear(&first, "pooler.dense")?;
        let activated = self.graph.node("Tanh", &[&pooled], &[]);
        self.linear(&activated, "classifier")
    }

    /// Adds an input to the graph, and looks its ids up in a table of embeddings.
    fn embedding(&mut self, input: &str, table: &str) -> Result<String> {
        let matrix = self.quantise(&format!("embeddings.{table}.weight"), LARGEST_EMBEDDING)?;
        let ids = self.graph.input(input);
        let table = self.graph.constant(Element::Int8, &[matrix.rows, matrix.columns], matrix.values);
        let scales = self.graph.floats(&[matrix.rows, 1], &matrix.scales);

        let chosen_rows = self.graph.node("Gather", &[&table, &ids], &[]);
        let chosen_scales = self.graph.node("Gather", &[&scales, &ids], &[]);
        let floats = self.graph.node("Cast", &[&chosen_rows], &[("to", Setting::Int(Element::Float as i64))]);
        Ok(self.graph.node("Mul", &[&floats, &chosen_scales], &[]))
    }

    fn linear(&mut self, input: &str, name: &str) -> Result<String> {
        let Quantised { rows, columns, values, scales } = self.quantise(&format!("{name}.weight"), LARGEST_WEIGHT)?;
        // The weights have a row for each output, and the operator wants a column for each.
        let transposed = (0..values.len()).map(|at| values[at % rows * columns + at / rows]).collect();
        let weights = self.graph.constant(Element::Int8, &[columns, rows], transposed);
        let scales = self.graph.floats(&[rows], &scales);
        let bias = self.float_constant(&format!("{name}.bias"))?;
        let no_zero_point = "";
        Ok(self.graph.runtime_node("DynamicQuantizeMatMul", &[input, &weights, &scales, no_zero_point, &bias], &[]))
    }

    fn normalised_sum(&mut self, a: &str, b: &str, name: &str) -> Result<String> {
        let scale = self.float_constant(&format!("{name}.LayerNorm.weight"))?;
        let bias = self.float_constant(&format!("{name}.LayerNorm.bias"))?;
        let sum = self.graph.node("Add", &[a, b], &[]);
        let epsilon = [("epsilon", Setting::Float(self.config.layer_norm_eps))];
        Ok(self.graph.node("LayerNormalization", &[&sum, &scale, &bias], &epsilon))
    }

    /// Copies a tensor of the weights into the graph without quantising it.
    fn float_constant(&mut self, name: &str) -> Result<String> {
        let tensor = self.read_tensor(name)?;
        Ok(self.graph.floats(&tensor.shape, &tensor.values))
    }

    /// Reads a matrix, and scales each row so that its largest magnitude becomes `largest`.
    fn quantise(&self, name: &str, largest: f32) -> Result<Quantised> {
        let tensor = self.read_tensor(name)?;
        let [rows @ (1..), columns @ (1..)] = tensor.shape[..] else { bail!("{name} is not a matrix") };

        let mut scales = Vec::with_capacity(rows);
        let mut values = Vec::with_capacity(tensor.values.len());
        for row in tensor.values.chunks(columns) {
            let scale = row.iter().fold(f32::EPSILON, |most, value| value.abs().max(most)) / largest;
            values.extend(row.iter().map(|value| ((value / scale).round() as i8).cast_unsigned()));
            scales.push(scale);
        }
        Ok(Quantised { rows, columns, values, scales })
    }

    fn read_tensor(&self, name: &str) -> Result<FloatTensor> {
        // The first BERTs were converted from TensorFlow, and keep its names.
        let tensorflow_name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        let candidates = [name.to_owned(), format!("bert.{name}"), format!("bert.{tensorflow_name}")];
        let found = candidates.iter().find_map(|name| self.weights.tensor(name).ok());
        let tensor = found.with_context(|| format!("the weights lack {name}"))?;
        ensure!(tensor.dtype() == Dtype::F32, "{name} is {:?}, and only F32 weights can be read", tensor.dtype());

        let values = tensor.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
        Ok(FloatTensor { shape: tensor.shape().to_vec(), values })
    }
}
