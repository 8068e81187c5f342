//! Writes the part of ONNX's protocol buffers that a transformer's graph needs.
//!
//! The tags and the numbers of the types are those of `onnx.proto`.

use prost::Message;

const IR_VERSION: i64 = 8;
const STANDARD_DOMAIN: &str = "";
const STANDARD_OPSET: i64 = 17;
/// The operators that ONNX Runtime adds to the standard are in this domain.
const RUNTIME_DOMAIN: &str = "com.microsoft";
const RUNTIME_OPSET: i64 = 1;
const FLOAT_ATTRIBUTE: i32 = 1;
const INT_ATTRIBUTE: i32 = 2;

/// A graph that is being built. Each method that adds a value returns its name, which later nodes take as an input.
#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    nodes: Vec<Node>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "5")]
    constants: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    inputs: Vec<Port>,
    #[prost(message, repeated, tag = "12")]
    outputs: Vec<Port>,
}

/// The type of a tensor's elements.
#[derive(Clone, Copy)]
pub(super) enum Element {
    Float = 1,
    Int8 = 3,
    Int64 = 7,
}

/// The value of a node's attribute.
#[derive(Clone, Copy)]
pub(super) enum Setting {
    Int(i64),
    Float(f32),
}

impl Graph {
    pub(crate) fn input(&mut self, name: &str) -> String {
        self.inputs.push(Port::new(name, Element::Int64));
        name.to_owned()
    }

    pub(crate) fn constant(&mut self, element: Element, shape: &[usize], bytes: Vec<u8>) -> String {
        let name = format!("c{}", self.constants.len());
        self.constants.push(Tensor {
            shape: shape.iter().map(|&size| size as i64).collect(),
            element: element as i32,
            name: name.clone(),
            bytes,
        });
        name
    }

    pub(crate) fn floats(&mut self, shape: &[usize], values: &[f32]) -> String {
        self.constant(Element::Float, shape, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    /// Adds a node with one of ONNX's standard operators.
    pub(crate) fn node(&mut self, operator: &str, inputs: &[&str], settings: &[(&str, Setting)]) -> String {
        self.add_node(STANDARD_DOMAIN, operator, inputs, settings)
    }

    /// Adds a node with an operator that only ONNX Runtime has.
    pub(crate) fn runtime_node(&mut self, operator: &str, inputs: &[&str], settings: &[(&str, Setting)]) -> String {
        self.add_node(RUNTIME_DOMAIN, operator, inputs, settings)
    }

    /// Returns the bytes of an `.onnx` file.
    pub(crate) fn finish(mut self, output: &str) -> Vec<u8> {
        self.name = "skc".into();
        self.outputs = vec![Port::new(output, Element::Float)];
        let operators = vec![
            OperatorSet { domain: STANDARD_DOMAIN.into(), version: STANDARD_OPSET },
            OperatorSet { domain: RUNTIME_DOMAIN.into(), version: RUNTIME_OPSET },
        ];
        Model { version: IR_VERSION, graph: Some(self), operators }.encode_to_vec()
    }

    fn add_node(&mut self, domain: &str, operator: &str, inputs: &[&str], settings: &[(&str, Setting)]) -> String {
        let name = format!("n{}", self.nodes.len());
        self.nodes.push(Node {
            inputs: inputs.iter().map(|&input| input.to_owned()).collect(),
            outputs: vec![name.clone()],
            operator: operator.into(),
            attributes: settings.iter().map(|&(name, setting)| Attribute::new(name, setting)).collect(),
            domain: domain.into(),
        });
        name
    }
}

#[derive(Message)]
struct Model {
    #[prost(int64, tag = "1")]
    version: i64,
    #[prost(message, tag = "7")]
    graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    operators: Vec<OperatorSet>,
}

#[derive(Message)]
struct OperatorSet {
    #[prost(string, tag = "1")]
    domain: String,
    #[prost(int64, tag = "2")]
    version: i64,
}

#[derive(Message)]
struct Node {
    #[prost(string, repeated, tag = "1")]
    inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    outputs: Vec<String>,
    #[prost(string, tag = "4")]
    operator: String,
    #[prost(message, repeated, tag = "5")]
    attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    domain: String,
}

#[derive(Message)]
struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(float, optional, tag = "2")]
    float: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    int: Option<i64>,
    #[prost(int32, tag = "20")]
    kind: i32,
}

impl Attribute {
    fn new(name: &str, setting: Setting) -> Self {
        match setting {
            Setting::Float(value) => Self { name: name.into(), float: Some(value), int: None, kind: FLOAT_ATTRIBUTE },
            Setting::Int(value) => Self { name: name.into(), float: None, int: Some(value), kind: INT_ATTRIBUTE },
        }
    }
}

#[derive(Message)]
struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    shape: Vec<i64>,
    #[prost(int32, tag = "2")]
    element: i32,
    #[prost(string, tag = "8")]
    name: String,
    #[prost(bytes = "vec", tag = "9")]
    bytes: Vec<u8>,
}

/// An input or an output of the graph, which `onnx.proto` calls `ValueInfoProto`.
#[derive(Message)]
struct Port {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, tag = "2")]
    kind: Option<PortKind>,
}

#[derive(Message)]
struct PortKind {
    #[prost(message, tag = "1")]
    tensor: Option<TensorKind>,
}

#[derive(Message)]
struct TensorKind {
    #[prost(int32, tag = "1")]
    element: i32,
}

impl Port {
    fn new(name: &str, element: Element) -> Self {
        let tensor = TensorKind { element: element as i32 };
        Self { name: name.into(), kind: Some(PortKind { tensor: Some(tensor) }) }
    }
}
