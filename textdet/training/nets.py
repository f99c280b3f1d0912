"""The networks and their losses."""

import warnings
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from textdet.errors import TextdetError
from textdet.methods.default import line_net, region_net, saliency, word_net
from textdet.methods.papers.shapes import MASK_SIDE
from textdet.methods.strips import STRIP_HEIGHT
from textdet.mser.patches import PATCH_HEIGHT, PATCH_WIDTH
from textdet.reading.alphabet import SYMBOLS

Pair = int | tuple[int, int]


def _conv(inputs: int, outputs: int, kernel: Pair, stride: Pair, padding: Pair, dilation: Pair = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _level(strips: Tensor, reach: int) -> Tensor:
    """Bring the `reach` px round each column to one mean and spread, so that a long strip reads like a short one."""

    def summed(columns: Tensor) -> Tensor:  # onnxruntime's pooling would take a seventh of the whole network's time
        sums = functional.pad(columns, (reach + 1, reach)).cumsum(3)
        return sums[..., 2 * reach + 1 :] - sums[..., : -2 * reach - 1]

    def nearby(values: Tensor) -> Tensor:
        return summed(values[:, :, STRIP_HEIGHT // 4 : -STRIP_HEIGHT // 4].mean(2, keepdim=True)) / counts

    strips = strips.contiguous(memory_format=torch.channels_last).float()
    counts = summed(torch.ones_like(strips[:1, :1, :1]))
    centred = strips - nearby(strips)
    return centred / (nearby(centred * centred).sum(1, keepdim=True).sqrt() + 5)


class SaliencyNet(nn.Module):
    """(n, rows, columns, 24) uint8 to (n, 1, rows / 4, columns / 4) logits: see `textdet.methods.default.saliency`.

    Its first layer saturates, so that faint text looks much like bold text to the rest.
    """

    example = torch.zeros(2, 16, 16, saliency.BLOCK_VALUES, dtype=torch.uint8)
    batch = 32

    def __init__(self) -> None:
        super().__init__()
        strokes = nn.Conv2d(saliency.BLOCK_VALUES, 16, 1, bias=False)
        with torch.no_grad():  # it starts blind to brightness and hue, which would drown the edges
            for channel in strokes.weight.split([16, 4, 4], dim=1):
                channel -= channel.mean(1, keepdim=True)
        self.stem = nn.Sequential(
            strokes, nn.BatchNorm2d(16), nn.Hardtanh(), _conv(16, 24, 3, 2, 1), _conv(24, 32, 3, 2, 1)
        )
        self.near = _conv(32, 32, 3, 1, 1)
        self.down = _conv(32, 48, 3, 2, 1)
        self.far = nn.ModuleList(_conv(48, 48, 3, 1, reach, reach) for reach in (1, 2))
        self.up = nn.Sequential(nn.Conv2d(48, 32, 1), nn.Upsample(scale_factor=2))
        self.head = nn.Sequential(_conv(32, 32, 1, 1, 0), nn.Conv2d(32, 1, 1))

    def forward(self, blocks: Tensor) -> Tensor:
        fine = self.stem(blocks.permute(0, 3, 1, 2).float())
        fine = fine + self.near(fine)
        coarse = self.down(fine)
        for layer in self.far:
            coarse = coarse + layer(coarse)
        return self.head(fine + self.up(coarse))

    @staticmethod
    def loss(outputs: Tensor, targets: Tensor) -> Tensor:
        """`targets` holds the wanted outputs, and after them a weight for each."""
        wanted, weights = targets.chunk(2, dim=1)
        return functional.binary_cross_entropy_with_logits(outputs, wanted, weights)


class RegionNet(nn.Module):
    """(n, 2, 24, 40) uint8 patches to (n, 6): see `textdet.methods.default.region_net`."""

    example = torch.zeros(2, 2, PATCH_HEIGHT, PATCH_WIDTH, dtype=torch.uint8)
    batch = 256

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _conv(2, 16, 4, 2, 1),
            _conv(16, 32, 3, 2, 1),
            _conv(32, 48, 3, 2, 1),
            nn.Flatten(),
            nn.Linear(48 * PATCH_HEIGHT * PATCH_WIDTH // 64, 128, bias=False),
            nn.BatchNorm1d(128),
            nn.ReLU(inplace=True),
            nn.Linear(128, 96),
            nn.ReLU(inplace=True),
            nn.Linear(96, region_net.OUTPUTS),
        )

    def forward(self, patches: Tensor) -> Tensor:
        return self.layers(patches.contiguous(memory_format=torch.channels_last).float() / 64 - 2)

    @staticmethod
    def loss(outputs: Tensor, targets: Tensor) -> Tensor:
        is_text = targets[:, region_net.TEXT]
        errors = functional.smooth_l1_loss(outputs, targets, beta=0.05, reduction="none")
        line_errors = errors[:, region_net.OFFSET].sum(1) + errors[:, region_net.LOG_HEIGHT]
        line_errors += errors[:, region_net.DOUBLE_ANGLE].sum(1)
        text_error = functional.binary_cross_entropy_with_logits(outputs[:, region_net.TEXT], is_text)
        return text_error + (line_errors * is_text).mean()


class LineNet(nn.Module):
    """(n, 3, 32, width) uint8 strips to (n, 5, width / 2): see `textdet.methods.default.line_net`.

    It narrows to one step for every four pixels, where depth is cheap, and gives two columns a step.
    """

    example = torch.zeros(2, 3, STRIP_HEIGHT, 96, dtype=torch.uint8)
    batch = 64
    CHANNELS = 128

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            _conv(3, 32, 4, 2, 1),
            _conv(32, 32, 3, (2, 1), 1),
            _conv(32, 64, 3, 2, 1),
            _conv(64, 96, 3, (2, 1), 1),
            _conv(96, self.CHANNELS, (2, 1), 1, 0),
        )
        self.context = nn.ModuleList(
            _conv(self.CHANNELS, self.CHANNELS, (1, 3), 1, (0, reach), (1, reach)) for reach in (1, 2, 4, 8, 1)
        )
        self.head = nn.Conv2d(self.CHANNELS, 2 * line_net.OUTPUTS, 1)

    def forward(self, strips: Tensor) -> Tensor:
        features = self.stem(_level(strips, 16))
        for layer in self.context:
            features = features + layer(features)
        pairs = self.head(features).reshape(strips.shape[0], line_net.OUTPUTS, 2, -1)
        return pairs.transpose(2, 3).flatten(2)

    @staticmethod
    def loss(outputs: Tensor, targets: Tensor) -> Tensor:
        """`targets` holds the wanted outputs, and after them a weight for each."""
        wanted, weights = targets.chunk(2, dim=1)
        classes, edges = [line_net.TEXT, line_net.GAP, line_net.INVERTED], [line_net.TOP, line_net.BOTTOM]
        class_errors = functional.binary_cross_entropy_with_logits(outputs, wanted, weights, reduction="none")
        edge_errors = functional.smooth_l1_loss(outputs, wanted, beta=0.03, reduction="none") * weights
        return (class_errors[:, classes].sum(1) + 2 * edge_errors[:, edges].sum(1)).mean()


class ReaderNet(nn.Module):
    """(n, 3, 32, width) uint8 strips to (n, width / 4, 1 + symbols) logits for CTC: see `textdet.reading`."""

    example = torch.zeros(2, 3, STRIP_HEIGHT, 96, dtype=torch.uint8)
    batch = 32
    CHANNELS = 256

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_conv(3, 32, 4, 2, 1), _conv(32, 64, 3, (2, 1), 1), _conv(64, 96, 3, 2, 1))
        self.deeper = _conv(96, 96, 3, 1, 1)
        self.collapse = _conv(96, self.CHANNELS, (4, 1), 1, 0)
        self.context = nn.ModuleList(
            _conv(self.CHANNELS, self.CHANNELS, (1, 3), 1, (0, reach), (1, reach)) for reach in (1, 2, 4, 8, 1)
        )
        # What the rest of the line is like: its script, and whether it is all capitals or digits.
        self.gather, self.spread = _conv(self.CHANNELS, 32, 1, 1, 0), nn.Conv2d(32, self.CHANNELS, 1)
        self.head = nn.Sequential(nn.BatchNorm2d(self.CHANNELS), nn.Conv2d(self.CHANNELS, 1 + len(SYMBOLS), 1))

    def forward(self, strips: Tensor) -> Tensor:
        features = self.stem(_level(strips, 32))
        features = self.collapse(features + self.deeper(features))
        for number, layer in enumerate(self.context):
            features = features + layer(features)
            if number == 1:
                features = features + self.spread(self.gather(features).amax(3, keepdim=True))
        return self.head(features).permute(0, 2, 3, 1).flatten(1, 2)

    @staticmethod
    def loss(outputs: Tensor, targets: Tensor) -> Tensor:
        """CTC, for each symbol. `targets` holds each line's classes, filled out with zeros.

        PyTorch's loss takes time for every class, so it is handed only the blank and each line's own. Its gradient
        has a term that cancels only over all classes; the sum of their chances takes that off.
        """
        count, steps, _ = outputs.shape
        classes = functional.pad(targets, (1, 0))
        own = outputs.log_softmax(2).gather(2, classes[:, None].expand(-1, steps, -1)).transpose(0, 1)
        first_places = (targets[:, :, None] == classes[:, None]).int().argmax(2)
        lengths = (targets > 0).sum(1)
        errors = functional.ctc_loss(
            own, first_places, torch.full((count,), steps), lengths, reduction="none", zero_infinity=True
        )
        chances = own.exp().sum((0, 2)) * (errors > 0)  # a line with too few steps for its symbols has no error
        return (errors - chances + chances.detach()).sum() / lengths.sum().clamp(min=count)


class WordNet(nn.Module):
    """(n, FEATURES) to (n, 1), the logit of a word's score: see `textdet.methods.default.word_net`."""

    example = torch.zeros(2, word_net.FEATURES)
    batch = 256

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(word_net.FEATURES, 24), nn.ReLU(), nn.Linear(24, 16), nn.ReLU(), nn.Linear(16, 1)
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features)

    loss = staticmethod(functional.binary_cross_entropy_with_logits)


class MaskNet(nn.Module):
    """(n, 1, 32, 32) binary patches to (n, 1), the logit of being text: the CNN of method `crf`."""

    example = torch.zeros(2, 1, MASK_SIDE, MASK_SIDE, dtype=torch.uint8)
    batch = 256

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(1, 64, 8), nn.MaxPool2d(5), nn.ReLU()),
            *(nn.Conv2d(64, 256, 4), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(256, 256), nn.ReLU(), nn.Dropout(0.5), nn.Linear(256, 1)),
        )

    def forward(self, masks: Tensor) -> Tensor:
        return self.layers(masks.float())

    loss = staticmethod(functional.binary_cross_entropy_with_logits)


Net = SaliencyNet | RegionNet | LineNet | ReaderNet | WordNet | MaskNet


def export(net: Net, path: Path) -> None:
    """Nothing is folded, so that `restored` can take the network up again. onnxruntime folds it on loading."""
    free = {0: "batch"} | ({3: "width"} if isinstance(net, LineNet | ReaderNet) else {})
    free |= {1: "rows", 2: "columns"} if isinstance(net, SaliencyNet) else {}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        warnings.filterwarnings("ignore", "Constant folding")
        # The newer exporter writes the paths of our source files into the model.
        torch.onnx.export(
            net.cpu().eval(),
            (net.example,),
            path,
            input_names=["input"],
            dynamic_axes={"input": free},
            do_constant_folding=False,
            dynamo=False,
        )


def restored(kind: type[Net], path: Path) -> Net:
    """The network that was exported to this file."""
    graph = onnx.load(path).graph
    saved = {tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    # The exporter stores equal tensors once.
    saved |= {node.output[0]: saved[node.input[0]] for node in graph.node if node.op_type == "Identity"}
    net = kind()
    try:
        net.load_state_dict(saved)
    except RuntimeError as error:
        raise TextdetError(f"{path}: holds a network of another shape") from error
    return net
