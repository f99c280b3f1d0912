"""A network's 8-bit copy, which runs nearly twice as fast."""

import tempfile
from pathlib import Path

import numpy as np
import onnx

from textdet.runtime.network import Network

# isort: split
from onnxruntime import quantization  # after ours, which turns off its telemetry

BATCH, MAX_BATCHES = 16, 60


class _Batches:
    def __init__(self, inputs: np.ndarray) -> None:
        self._starts, self._inputs = iter(range(0, min(len(inputs), BATCH * MAX_BATCHES), BATCH)), inputs

    def get_next(self) -> dict[str, np.ndarray] | None:
        start = next(self._starts, None)
        return None if start is None else {"input": self._inputs[start : start + BATCH]}


def quantise(source: Path, path: Path, inputs: np.ndarray) -> Network:
    """`inputs` show the range of each layer's values. The first and last layers gain nothing, and stay as they are."""
    with tempfile.TemporaryDirectory() as folder:
        folded = Path(folder) / source.name
        quantization.quant_pre_process(source, folded, skip_symbolic_shape=True)
        nodes = onnx.load(folded).graph.node
        first, *_, last = (index for index, node in enumerate(nodes) if node.op_type in ("Conv", "Gemm"))
        quantization.quantize_static(
            folded,
            path,
            _Batches(inputs),
            quant_format=quantization.QuantFormat.QOperator,
            nodes_to_quantize=[node.name for node in nodes[first + 2 : last]],
            per_channel=True,
            reduce_range=True,  # full 8-bit weights overflow on CPUs without VNNI
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True},
        )
    return Network(path.read_bytes())
