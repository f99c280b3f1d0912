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


def _feed_bytes(path: Path) -> None:
    """Hand the first layer the input's own bytes, which would otherwise be turned into floats and back."""
    model = onnx.load(path)
    cast, back = (next(node for node in model.graph.node if node.op_type == op) for op in ("Cast", "QuantizeLinear"))
    cast.CopyFrom(onnx.helper.make_node("Identity", cast.input, back.output))
    model.graph.node.remove(back)
    onnx.save(model, path)


def quantise(source: Path, path: Path, inputs: np.ndarray) -> Network:
    """`inputs` show the range of each layer's values.

    The last layer gains nothing and stays as it is. So does the first, unless it takes the input's bytes as they are.
    """
    with tempfile.TemporaryDirectory() as folder:
        folded = Path(folder) / source.name
        quantization.quant_pre_process(source, folded, skip_symbolic_shape=True)
        nodes = onnx.load(folded).graph.node
        first, *_, last = (index for index, node in enumerate(nodes) if node.op_type in ("Conv", "Gemm"))
        takes_bytes = all(node.op_type in ("Cast", "Transpose") for node in nodes[:first])
        as_bytes = {nodes[first].input[0]: [{"scale": np.array(1, np.float32), "zero_point": np.array(0, np.uint8)}]}
        quantization.quantize_static(
            folded,
            path,
            _Batches(inputs),
            quant_format=quantization.QuantFormat.QOperator,
            nodes_to_quantize=[node.name for node in nodes[first if takes_bytes else first + 2 : last]],
            per_channel=True,
            reduce_range=True,  # full 8-bit weights overflow on CPUs without VNNI
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": as_bytes if takes_bytes else {}},
        )
    if takes_bytes:
        _feed_bytes(path)
    return Network(path.read_bytes())
