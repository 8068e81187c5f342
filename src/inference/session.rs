//! One ONNX model, run from many threads at once.

use std::{
    ffi::CString,
    path::Path,
    ptr::{self, NonNull},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ort::{
    AsPointer,
    environment::Environment,
    session::Session,
    value::{DynValue, Tensor},
};
use parking_lot::Mutex;

use super::DISABLE_TELEMETRY;

/// A BERT-shaped model: token ids in, one tensor of floats out.
pub(super) struct Encoder {
    session: Session,
    inputs: Vec<(CString, Input)>,
    output: CString,
}

#[derive(Clone, Copy)]
enum Input {
    Ids,
    Mask,
    Segments,
    Positions,
}

impl Encoder {
    pub(crate) fn load(runtime: &Path, model: &Path) -> Result<Self> {
        let plain = |error: ort::Error<_>| anyhow!("{error}");
        let session = Session::builder(&environment(runtime)?)?
            // Each caller's own thread does the work, at that thread's priority.
            .with_intra_threads(1)
            .map_err(plain)?
            // Planning memory for each length of input costs more than it saves.
            .with_memory_pattern(false)
            .map_err(plain)?
            // Its fused form is slower than the two steps.
            .with_disabled_optimizers("SkipLayerNormFusion")
            .map_err(plain)?
            .commit_from_file(model)
            .with_context(|| format!("{} can't be loaded", model.display()))?;
        let inputs = session.inputs().iter().map(|input| {
            let role = match input.name() {
                "input_ids" => Input::Ids,
                "attention_mask" => Input::Mask,
                "token_type_ids" => Input::Segments,
                "position_ids" => Input::Positions,
                other => bail!("the model wants an input named {other}, so it is not a sentence embedder"),
            };
            Ok((CString::new(input.name())?, role))
        });
        let outputs = session.outputs();
        let output = outputs.iter().find(|output| output.name() == "sentence_embedding").or(outputs.first());
        let output = CString::new(output.context("the model has no output")?.name())?;
        Ok(Self { inputs: inputs.collect::<Result<_>>()?, output, session })
    }

    /// Runs one text or a pair, and hands `read` the output with the width of its rows.
    ///
    /// Texts are never batched: with dynamic quantisation a vector would depend on its batch mates.
    pub(crate) fn run<T>(&self, first: &[u32], second: &[u32], read: impl FnOnce(&[f32], usize) -> T) -> Result<T> {
        let tensors = self.inputs.iter().map(|(_, role)| {
            let values = first.iter().chain(second).zip(0..).map(|(&id, position)| match role {
                Input::Ids => i64::from(id),
                Input::Mask => 1,
                Input::Segments => i64::from(position >= first.len() as i64),
                Input::Positions => position,
            });
            Tensor::from_array(([1, first.len() + second.len()], values.collect::<Vec<i64>>()))
        });
        let tensors = tensors.collect::<ort::Result<Vec<_>>>()?;
        let names: Vec<_> = self.inputs.iter().map(|(name, _)| name.as_ptr()).collect();
        let values: Vec<_> = tensors.iter().map(AsPointer::ptr).collect();
        let mut output = ptr::null_mut();
        // `Session::run` takes `&mut self` for the sake of GPU providers, which would mean a copy of the weights a thread.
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
        let (shape, data) = output.try_extract_tensor::<f32>()?;
        let width = shape.last().map_or(0, |&width| width as usize);
        ensure!(width > 0 && data.len() >= width, "the model's output is empty");
        Ok(read(data, width))
    }
}

/// A process loads the library once, but may try again after a failure.
fn environment(runtime: &Path) -> Result<Environment> {
    static LOADED: Mutex<Option<Environment>> = Mutex::new(None);
    let mut loaded = LOADED.lock();
    if let Some(environment) = &*loaded {
        return Ok(environment.clone());
    }
    ensure!(std::env::var_os(DISABLE_TELEMETRY).is_some_and(|value| value == "1"), "{DISABLE_TELEMETRY} must be 1");
    let builder = ort::init_from(runtime).map_err(|error| anyhow!("ONNX Runtime can't be loaded: {error}"))?;
    Ok(loaded.insert(builder.with_telemetry(false).build()?).clone())
}
