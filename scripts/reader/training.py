"""What the training of the reader and of the answerer share: the steps of the optimiser, and the export to ONNX."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
import zstandard
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

SEED = 1
REPORT_EVERY = 100
# The weights that are kept are a running average over the last steps, which reads unfamiliar writing better.
AVERAGE_EVERY = 8


def train(
    model: nn.Module, losses: Iterator[Tensor], steps: int, rate: float, decay: float, new: Sequence[Tensor] = ()
) -> None:
    """Takes a step for each loss. The `new` weights, which the base model lacks, learn faster."""
    old = [weight for weight in model.parameters() if not any(weight is other for other in new)]
    optimizer = torch.optim.AdamW([{"params": old}, {"params": new}], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, [rate, 10 * rate], total_steps=steps, pct_start=0.08, anneal_strategy="linear", cycle_momentum=False
    )
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(decay))
    model.train()
    total = 0.0
    for step, loss in enumerate(losses, start=1):
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimizer.step()
        schedule.step()
        if step % AVERAGE_EVERY == 0:
            average.update_parameters(model)
        total += loss.item()
        if step % REPORT_EVERY == 0:
            print(f"step {step} of {steps}: loss {total / REPORT_EVERY:.3f}", flush=True)
            total = 0.0
    model.load_state_dict(average.module.state_dict())
    model.eval()


def export(model: nn.Module, file: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        whole, quantised = Path(folder, "whole.onnx"), Path(folder, "quantised.onnx")
        inputs = ["input_ids", "token_type_ids"]
        sample = (torch.ones(1, 8, dtype=torch.long), torch.zeros(1, 8, dtype=torch.long))
        axes = {name: {1: "pieces"} for name in inputs} | {"scores": {1: "rows"}}
        torch.onnx.export(
            model,
            sample,
            whole,
            input_names=inputs,
            output_names=["scores"],
            dynamic_axes=axes,
            dynamo=False,
            opset_version=17,
        )
        # Weights of seven bits can't overflow on a processor without VNNI, and they compress better.
        quantize_dynamic(whole, quantised, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
        compress(quantised, file)


def compress(source: Path, file: Path) -> None:
    size = file.write_bytes(zstandard.ZstdCompressor(level=19).compress(source.read_bytes()))
    print(f"{file.name}: {size:,} bytes")
