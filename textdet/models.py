"""A folder of trained models: the three networks, and a manifest that holds the CRF's weights."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from textdet.crf import CrfWeights
from textdet.errors import TextdetError
from textdet.network import Network

SHIPPED = Path(__file__).with_name("weights")
FILES = MANIFEST, REGION_NET, LINE_NET, WORD_NET = "models.json", "region.onnx", "line.onnx", "word.onnx"
FORMAT, VERSION = "textdet-models", 1


@dataclass(frozen=True)
class Models:
    region_net: Network
    crf: CrfWeights
    line_net: Network
    word_net: Network
    digest: str  # names these very files, in track files


def manifest(crf: CrfWeights, training: dict[str, object]) -> str:
    return json.dumps({"format": FORMAT, "version": VERSION, "crf": asdict(crf), "training": training}, indent=2) + "\n"


def load_models(folder: Path) -> Models:
    try:
        files = [(folder / name).read_bytes() for name in FILES]
        described = json.loads(files[0])
        if (described["format"], described["version"]) != (FORMAT, VERSION):
            raise ValueError(f"it holds {described['format']} {described['version']}, not {FORMAT} {VERSION}")
        digest = hashlib.sha256(b"".join(files)).hexdigest()[:12]
        return Models(Network(files[1]), CrfWeights(**described["crf"]), Network(files[2]), Network(files[3]), digest)
    except OSError as error:
        raise TextdetError(f"{error.filename}: {error.strerror}") from error
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise TextdetError(f"{folder}: not a usable model folder ({str(error).splitlines()[0]})") from error
