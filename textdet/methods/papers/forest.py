"""Decision trees whose leaves add up to a verdict: a random forest, or a boosted one."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from textdet.runtime.kernels import kernel


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees. A node's left child comes right after it."""

    roots: np.ndarray  # int32
    features: np.ndarray  # int16; negative for a leaf
    values: np.ndarray  # float32: a leaf's vote, or else the highest value of the feature that goes left
    rights: np.ndarray  # int32: how many places further on the right child is

    @classmethod
    def named(cls, name: str, arrays: Mapping[str, np.ndarray]) -> "Forest":
        return cls(*(arrays[f"{name}.{field.name}"] for field in fields(cls)))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.{field}": array for field, array in vars(self).items()}

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """(n, features) to (n,)."""
        votes = np.zeros(len(samples))
        _vote(self.roots, self.features, self.values, self.rights, np.ascontiguousarray(samples, np.float32), votes)
        return votes


@kernel(boundscheck=True)  # the trees come from a file
def _vote(
    roots: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    rights: np.ndarray,
    samples: np.ndarray,
    out: np.ndarray,
) -> None:
    for root in roots:
        for n in range(len(samples)):
            node = root
            while features[node] >= 0:
                node += 1 if samples[n, features[node]] <= values[node] else rights[node]
            out[n] += values[node]
