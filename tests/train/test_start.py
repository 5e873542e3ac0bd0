import json

import pytest

pytest.importorskip("torch")
from trapcount import TrapcountError
from trapcount.detect.settings import ModelSettings
from trapcount.networks.build import build
from trapcount.networks.weights import write_tensors
from trapcount.train.export import write_settings
from trapcount.train.settings import RECIPES
from trapcount.train.start import chosen_recipe, initialise


def model_of(folder, arch, changes, layout=True):
    spec = RECIPES[arch].changed(changes).network
    origin = {"network": arch} | ({"layout": json.loads(spec.model_dump_json())} if layout else {})
    settings = ModelSettings(classes=("a",), min_score=0.5, uses_finder=False, origin=origin)
    write_settings(settings, folder)
    write_tensors(build(spec, 1).state_dict(), folder / "detector.safetensors")
    return spec


@pytest.mark.parametrize(
    ("arch", "changes", "layout"),
    [
        ("trapnet", {"network.size": "small"}, False),
        ("trapnet-large", {}, False),
        ("trapnet-large", {}, True),
        ("yolov5n", {}, False),
        ("yolov5n", {"network.attention": "ca"}, True),
    ],
)
def test_from_builds_the_network_that_it_names(tmp_path, arch, changes, layout):
    spec = model_of(tmp_path, arch, changes, layout)
    name, recipe = chosen_recipe(None, {"start": str(tmp_path)})
    assert (name, recipe.network) == (arch, spec)
    assert "Not loaded" not in initialise(build(recipe.network, 1), recipe.start, ("a",))


def test_a_file_of_weights_names_its_trapnet_too(tmp_path):
    spec = model_of(tmp_path, "trapnet-large", {})
    start = str(tmp_path / "detector.safetensors")
    assert chosen_recipe("trapnet", {"start": start})[1].network == spec


@pytest.mark.parametrize("start", ["insect", "fast", "greenhouse"])
def test_every_bundled_model_can_be_started_from(start):
    name, recipe = chosen_recipe(None, {"start": start})
    assert (name, recipe.start, recipe.crop) == ("trapnet", start, 256)
    said = initialise(build(recipe.network, 1), start, ("fly",))
    assert "Not loaded" not in said


def test_a_trapnet_of_another_size_is_refused():
    for arch, changes in (("trapnet-large", {}), (None, {"network.size": "small"})):
        with pytest.raises(TrapcountError, match="is a slim trapnet"):
            chosen_recipe(arch, {"start": "fast", **changes})
