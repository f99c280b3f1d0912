"""The training loop: rounds of fresh examples, with a checkpoint after each."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from textdet.runtime.atomic import atomic_path
from textdet.training.nets import Net, export, restored
from textdet.training.recipe import Batches

LEARNING_RATE = 4e-3
FINE_TUNING_RATE, BRIEF_ROUNDS = 6e-4, 30  # a longer run has time to recover from larger steps
WEIGHT_DECAY = 0.05
WARM_UP = 0.01  # share of the run
HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)  # half as fast again; emulated, it is slower


class Muon(torch.optim.Optimizer):
    """Momentum, with each weight matrix's step made orthogonal (Jordan et al., 2024).

    torch's own takes no convolutions and works in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, {"lr": LEARNING_RATE})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                step = weight.grad.lerp(momentum.lerp_(weight.grad, 0.05), 0.95).flatten(1)
                step = step / (step.norm() + 1e-7)
                for _ in range(5):  # Newton-Schulz: drives every singular value towards 1
                    gram = step @ step.T
                    step = 3.4445 * step + (2.0315 * gram @ gram - 4.775 * gram) @ step
                weight.mul_(1 - group["lr"] * WEIGHT_DECAY)
                weight.sub_(step.view(weight.shape), alpha=group["lr"] * 0.2 * max(step.shape) ** 0.5)


def _one_ahead(pool: Executor, batches: Callable[[int], Batches], rounds: range) -> Iterator[tuple[int, Batches]]:
    """Each round's batches, made in the pool while the round before trains."""
    coming = None
    for number in rounds:
        ready = (coming or pool.submit(batches, number)).result()
        coming = pool.submit(batches, number + 1) if number + 1 in rounds else None
        yield number, ready


def fit(
    kind: type[Net],
    batches: Callable[[int], Batches],
    path: Path,
    *,
    pool: Executor,
    rounds: int,
    start: Path | None = None,
    pause_at: int | None = None,
    seed: int,
    device: str = "cpu",
    report: Callable[[int, int], None],
) -> None:
    """Train a network and export it to `path`, with its checkpoint beside it. Call again after a pause.

    With `start`, it tunes the network in that file gently instead.

    `batches` gives a round's inputs and targets, and is called in `pool`. It must depend on the round's number alone:
    then a run that goes on from its checkpoint ends with the same weights as one that never stopped.
    """
    torch.manual_seed(seed)
    net, checkpoint = restored(kind, start) if start else kind(), path.with_suffix(".pt")
    peak = min(FINE_TUNING_RATE * max(rounds / BRIEF_ROUNDS, 1) ** 0.5, LEARNING_RATE) if start else LEARNING_RATE
    net.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    hidden = [weight for weight in net.parameters() if weight.ndim > 1][1:-1]
    others = [weight for weight in net.parameters() if all(weight is not other for other in hidden)]
    optimisers = [Muon(hidden), torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0.01)]
    parts: list[nn.Module | torch.optim.Optimizer] = [net, *optimisers]
    in_bfloat16 = partial(torch.autocast, device, torch.bfloat16, enabled=HAS_BFLOAT16 or device == "cuda")
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint, map_location=device, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    for number, ready in _one_ahead(pool, batches, range(done, rounds if pause_at is None else pause_at)):
        torch.manual_seed(seed + number)  # for dropout
        for step, arrays in enumerate(ready):
            some, wanted = (torch.from_numpy(array).to(device) for array in arrays)
            progress = (number + (step + 0.5) / len(ready)) / rounds
            net.zero_grad()
            with in_bfloat16():
                outputs = net(some)
            net.loss(outputs.float(), wanted).backward()
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = peak * min(progress / WARM_UP, 1 - progress)
                with in_bfloat16():
                    optimiser.step()
        with atomic_path(checkpoint) as scratch:
            torch.save((number + 1, [part.state_dict() for part in parts]), scratch)
        report(number + 1, rounds)
    export(net, path)
