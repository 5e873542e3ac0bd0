import pytest

torch = pytest.importorskip("torch")
from trapcount.networks.build import build
from trapcount.networks.specs import YoloPestSpec, Yolov5Spec
from trapcount.networks.yolov5 import own_name
from trapcount.train.export import gflops
from trapcount.train.settings import RECIPES


def parameters(spec, classes):
    with torch.device("meta"):
        return sum(part.numel() for part in build(spec, classes).parameters())


@pytest.mark.parametrize(
    ("size", "published"),
    [("n", 1_872_157), ("s", 7_235_389), ("m", 21_190_557), ("l", 46_563_709), ("x", 86_749_405)],
)
def test_yolov5_has_the_published_parameter_counts(size, published):
    assert parameters(Yolov5Spec(size=size), 80) == published


def test_agripest_yolo_is_near_the_papers_size():
    spec = RECIPES["agripest-yolo"].network
    assert parameters(spec, 24) == pytest.approx(7.35e6, rel=0.01)
    assert gflops(build(spec, 24)) == pytest.approx(16.2, abs=0.05)


@pytest.mark.parametrize(
    ("backbone", "neck", "mebibytes"),
    [
        ("cspdarknet", "pan", 245.7),
        ("mobilenetv3", "pan", 47.6),
        ("mobilenetv3", "lite-fusion", 46.9),
    ],
)
def test_yolo_pest_is_near_the_papers_sizes(backbone, neck, mebibytes):
    assert 4 * parameters(YoloPestSpec(backbone=backbone, neck=neck), 12) / 2**20 == pytest.approx(
        mebibytes, rel=0.05
    )


@pytest.mark.parametrize(
    ("arch", "changes"),
    [
        ("trapnet", {}),
        ("trapnet-large", {}),
        ("agripest-yolo", {}),
        ("agripest-yolo", {"network.attention": "ca"}),
        ("yolo-pest", {"network.neck": "pan"}),
        ("yolo-pest", {"network.backbone": "cspdarknet"}),
    ],
)
def test_every_layer_of_every_variant_learns_and_batches_do_not_mix(arch, changes):
    torch.manual_seed(0)
    network, images = (
        build(RECIPES[arch].changed(changes).network, 3),
        255 * torch.rand(3, 3, 64, 96),
    )
    sum(part.square().mean() for part in network(images)).backward()
    assert [name for name, part in network.named_parameters() if not part.grad.any()] == []
    together, alone = (network.eval().decode(network(batch)) for batch in (images, images[1:2]))
    assert together[1].shape[-1] == 3
    torch.testing.assert_close(together[0][1], alone[0][0], atol=0.01, rtol=1e-4)


def test_yolo_decoding_follows_the_published_formula():
    head = build(Yolov5Spec(size="n"), 1).head
    boxes, scores = head.decode(
        [torch.zeros(1, 18, 64 // stride, 64 // stride) for stride in (8, 16, 32)]
    )
    assert boxes[0, 3].tolist() == [12 - 5, 4 - 6.5, 12 + 5, 4 + 6.5]  # second cell, first anchor
    assert scores.unique().tolist() == [0.5]


def test_published_yolov5_names_map_onto_ours():
    own = build(Yolov5Spec(), 80).state_dict()
    shapes = {
        "model.0.conv.weight": (32, 3, 6, 6),
        "model.6.m.2.cv2.conv.weight": (128, 128, 3, 3),
        "model.9.cv2.conv.weight": (512, 1024, 1, 1),
        "model.13.cv2.conv.weight": (128, 512, 1, 1),
        "model.model.24.m.2.weight": (255, 512, 1, 1),
    }
    assert {name: own[own_name(name)].shape for name in shapes} == shapes
