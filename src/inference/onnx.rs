//! The part of ONNX's protocol buffers that a graph of a transformer needs. The numbers are those of `onnx.proto`.

use prost::Message;

#[derive(Clone, Copy)]
pub(super) enum Element {
    Float = 1,
    Int8 = 3,
    Int64 = 7,
}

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

#[derive(Clone, Copy)]
pub(super) enum Setting {
    Int(i64),
    Float(f32),
}

const MICROSOFT: &str = "com.microsoft";

impl Graph {
    /// Each method gives the name of the value that it adds.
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

    /// An `operator` that starts with a dot is one of ONNX Runtime's own.
    pub(crate) fn node(&mut self, operator: &str, inputs: &[&str], settings: &[(&str, Setting)]) -> String {
        let name = format!("n{}", self.nodes.len());
        let attribute = |&(name, setting): &(&str, Setting)| match setting {
            Setting::Float(value) => Attribute { name: name.into(), float: Some(value), int: None, kind: 1 },
            Setting::Int(value) => Attribute { name: name.into(), float: None, int: Some(value), kind: 2 },
        };
        self.nodes.push(Node {
            inputs: inputs.iter().map(|&input| input.to_owned()).collect(),
            outputs: vec![name.clone()],
            operator: operator.trim_start_matches('.').into(),
            attributes: settings.iter().map(attribute).collect(),
            domain: if operator.starts_with('.') { MICROSOFT } else { "" }.into(),
        });
        name
    }

    /// The bytes of an `.onnx` file.
    pub(crate) fn finish(mut self, output: &str) -> Vec<u8> {
        (self.name, self.outputs) = ("skc".into(), vec![Port::new(output, Element::Float)]);
        let operators =
            [("", 17), (MICROSOFT, 1)].map(|(domain, version)| OperatorSet { domain: domain.into(), version }).into();
        Model { version: 8, graph: Some(self), operators }.encode_to_vec()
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
        Self { name: name.into(), kind: Some(PortKind { tensor: Some(TensorKind { element: element as i32 }) }) }
    }
}
