"""Writing a Nuclio function folder that carries a model and trapcount itself."""

import json
import re
import shlex
import shutil
import zlib
from importlib.metadata import distribution
from pathlib import Path

import yaml

from trapcount.cvat.paths import new_folder
from trapcount.cvat.shapes import Labels
from trapcount.detect import backbone
from trapcount.detect.model import Model, model_files

PACKAGE = Path(__file__).parents[1]
PYTHON = "3.11"
LARGEST_REQUEST = 512 * 2**20
"""CVAT sends a rotated photo re-encoded at quality 100, in base64; its samples allow 32 MiB."""
MAIN = """\
from pathlib import Path

from trapcount.cvat import nuclio


def init_context(context):
    nuclio.load(context, Path(__file__).parent / "model")


def handler(context, event):
    return nuclio.answer(context, event)
"""


def write_function(model: Model, out: Path, name: str | None = None) -> Labels:
    """Fill the new folder ``out``. ``name`` is the model's in CVAT, by default its folder's."""
    labels = Labels.of(model.settings.classes)
    config = _config(name or model.folder.resolve().name, labels)
    with new_folder(out) as draft:
        (draft / "function.yaml").write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")
        (draft / "main.py").write_text(MAIN, "utf-8")
        (draft / "model").mkdir()
        for path in model_files(model.folder):
            if path.suffix != ".safetensors":
                shutil.copyfile(path, draft / "model" / path.name)
        unneeded = shutil.ignore_patterns(".*", "__pycache__", "models")
        shutil.copytree(PACKAGE, draft / "trapcount", ignore=unneeded)
        if model.judge or model.namer:
            shutil.copytree(backbone.FOLDER, draft / "trapcount" / "models" / backbone.FOLDER.name)
        if licence := distribution("trapcount").read_text("licenses/LICENSE"):
            (draft / "trapcount" / "LICENSE").write_text(licence, "utf-8")
    return labels


def _config(name: str, labels: Labels) -> dict[str, object]:
    identifier = _identifier(name)
    spec = [
        {"id": number, "name": label, "type": "rectangle"}
        for number, label in enumerate(labels.rectangles)
    ]
    needed = [line for line in distribution("trapcount").requires or () if "extra ==" not in line]
    install = shlex.join(["pip", "install", "--no-cache-dir", *needed])
    trigger = {
        "kind": "http",
        "numWorkers": 1,
        "workerAvailabilityTimeoutMilliseconds": 60_000,
        "attributes": {"maxRequestBodySize": LARGEST_REQUEST},
    }
    # The word in front keeps a name such as 1e3 text for every YAML reader.
    annotations = {"name": f"trapcount {name}", "type": "detector", "spec": json.dumps(spec)}
    return {
        "metadata": {"name": identifier, "namespace": "cvat", "annotations": annotations},
        "spec": {
            "description": "Cards and insects in trap photos",
            "runtime": f"python:{PYTHON}",
            "handler": "main:handler",
            "eventTimeout": "120s",
            "build": {
                "image": f"cvat.{identifier}",
                "baseImage": f"python:{PYTHON}-slim",
                "directives": {"preCopy": [{"kind": "RUN", "value": install}]},
            },
            "triggers": {"http": trigger},
            "platform": {
                "attributes": {"restartPolicy": {"name": "always"}, "mountMode": "volume"}
            },
        },
    }


def _identifier(name: str) -> str:
    """A name that Docker takes. Deploying replaces a function of the same one, so none collide."""
    plain = "-".join(re.findall("[a-z0-9]+", name.lower()[:40]))
    checksum = "" if plain == name else f"{zlib.crc32(ascii(name).encode()):08x}"
    return "-".join(filter(None, ("trapcount", plain, checksum)))
