"""A trained network, run by onnxruntime."""

import os

import numpy as np

# Unless told before it loads, onnxruntime stores an id for this machine and reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


class Network:
    """Runs on the calling thread alone: callers spread whole pictures over threads, which wastes less."""

    def __init__(self, model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every input shape ever seen
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    @property
    def metadata(self) -> dict[str, str]:
        return self._session.get_modelmeta().custom_metadata_map

    def __call__(self, inputs: np.ndarray, *, batch: int) -> np.ndarray:
        """Outputs for `inputs`, worked out `batch` at a time so as to stay in the CPU's cache."""
        starts = range(0, len(inputs), batch)
        return np.concatenate([self._session.run(None, {self._input: inputs[i : i + batch]})[0] for i in starts])
