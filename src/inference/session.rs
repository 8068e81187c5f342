//! Runs one ONNX model, from many threads at once.

use std::{
    env,
    ffi::CString,
    path::Path,
    ptr::{self, NonNull},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ort::{
    AsPointer,
    environment::Environment,
    session::{Session, builder::SessionBuilder},
    value::{DynValue, Tensor},
};
use parking_lot::Mutex;

use super::DISABLE_TELEMETRY;

/// A model in the shape of a BERT, which takes token ids and gives one tensor of floats.
pub(super) struct Encoder {
    session: Session,
    inputs: Vec<(CString, Input)>,
    output: CString,
}

/// What a model may ask to be told of each token.
#[derive(Clone, Copy)]
enum Input {
    Ids,
    Mask,
    Segments,
    Positions,
}

impl Encoder {
    pub(crate) fn load(runtime: &Path, model: &Path) -> Result<Self> {
        let session = session_builder(runtime)?.commit_from_file(model);
        Self::new(session.with_context(|| format!("{} can't be loaded", model.display()))?)
    }

    pub(super) fn from_bytes(runtime: &Path, model: &[u8]) -> Result<Self> {
        Self::new(session_builder(runtime)?.commit_from_memory(model)?)
    }

    fn new(session: Session) -> Result<Self> {
        let outputs = session.outputs();
        let output = outputs.iter().find(|output| output.name() == "sentence_embedding").or(outputs.first());
        let output = CString::new(output.context("the model has no output")?.name())?;

        let mut inputs = Vec::new();
        for input in session.inputs() {
            let kind = Input::named(input.name())?;
            inputs.push((CString::new(input.name())?, kind));
        }
        Ok(Self { session, inputs, output })
    }

    /// Runs the model on one text or a pair, and gives `read` the output with the width of its rows.
    ///
    /// Texts are never batched: with dynamic quantisation, a vector would depend on the other texts in its batch.
    pub(crate) fn run<T>(&self, first: &[u32], second: &[u32], read: impl FnOnce(&[f32], usize) -> T) -> Result<T> {
        let segments = [vec![false; first.len()], vec![true; second.len()]].concat();
        self.run_with_segments(&[first, second].concat(), &segments, read)
    }

    /// Like [`Self::run`]. `segments` tells of each token whether it is of the second type.
    pub(super) fn run_with_segments<T>(
        &self,
        ids: &[u32],
        segments: &[bool],
        read: impl FnOnce(&[f32], usize) -> T,
    ) -> Result<T> {
        let tensors = self.inputs.iter().map(|(_, input)| input.tensor(ids, segments));
        let tensors = tensors.collect::<ort::Result<Vec<_>>>()?;
        let output = self.run_shared(&tensors)?;

        let (shape, data) = output.try_extract_tensor::<f32>()?;
        let width = shape.last().map_or(0, |&width| width as usize);
        ensure!(width > 0 && data.len() >= width, "the model's output is empty");
        Ok(read(data, width))
    }

    /// Calls ONNX Runtime's `Run` directly, with one tensor for each of `self.inputs`.
    ///
    /// `Session::run` takes `&mut self` for the sake of GPU providers, so each thread would need a copy of the weights.
    fn run_shared(&self, tensors: &[Tensor<i64>]) -> Result<DynValue> {
        let names: Vec<_> = self.inputs.iter().map(|(name, _)| name.as_ptr()).collect();
        let values: Vec<_> = tensors.iter().map(AsPointer::ptr).collect();
        let mut output = ptr::null_mut();
        // SAFETY: on the CPU provider, the only one used, ONNX Runtime allows concurrent `Run` calls on a session.
        // Every pointer outlives the call, and on success `output` is a new value that we own.
        let output = unsafe {
            ort::Error::result_from_status((ort::api().Run)(
                self.session.ptr().cast_mut(),
                ptr::null(),
                names.as_ptr(),
                values.as_ptr(),
                values.len(),
                &self.output.as_ptr(),
                1,
                &raw mut output,
            ))?;
            DynValue::from_ptr(
                NonNull::new(output).context("the model gave no output")?,
                Some(self.session.allocator()),
            )
        };
        Ok(output)
    }
}

impl Input {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "input_ids" => Self::Ids,
            "attention_mask" => Self::Mask,
            "token_type_ids" => Self::Segments,
            "position_ids" => Self::Positions,
            other => bail!("the model wants an input named {other}, so it is not a sentence embedder"),
        })
    }

    /// Makes a tensor with one value for each token.
    fn tensor(self, ids: &[u32], segments: &[bool]) -> ort::Result<Tensor<i64>> {
        let values = ids.iter().zip(segments).zip(0..).map(|((&id, &segment), position)| match self {
            Self::Ids => i64::from(id),
            Self::Mask => 1,
            Self::Segments => i64::from(segment),
            Self::Positions => position,
        });
        Tensor::from_array(([1, ids.len()], values.collect::<Vec<i64>>()))
    }
}

fn session_builder(runtime: &Path) -> Result<SessionBuilder> {
    let to_anyhow = |error: ort::Error<_>| anyhow!("{error}");
    Session::builder(&environment(runtime)?)?
        // Each caller's own thread does the work, at that thread's priority.
        .with_intra_threads(1)
        .map_err(to_anyhow)?
        // Planning memory for each length of input costs more than it saves.
        .with_memory_pattern(false)
        .map_err(to_anyhow)?
        // The fused operator is slower than the addition and the normalisation that it replaces.
        .with_disabled_optimizers("SkipLayerNormFusion")
        .map_err(to_anyhow)
}

/// A process loads the library once, but may try again after a failure.
fn environment(runtime: &Path) -> Result<Environment> {
    static LOADED: Mutex<Option<Environment>> = Mutex::new(None);
    let mut loaded = LOADED.lock();
    if let Some(environment) = &*loaded {
        return Ok(environment.clone());
    }
    ensure!(env::var_os(DISABLE_TELEMETRY).is_some_and(|value| value == "1"), "{DISABLE_TELEMETRY} must be 1");
    let builder = ort::init_from(runtime).map_err(|error| anyhow!("ONNX Runtime can't be loaded: {error}"))?;
    let environment = builder.with_telemetry(false).build()?;
    *loaded = Some(environment.clone());
    Ok(environment)
}
