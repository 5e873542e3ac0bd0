"""From a specification to a network."""

from trapcount.networks.anchor_head import AnchoredNetwork
from trapcount.networks.specs import NetworkSpec, TrapNetSpec, Yolov5Spec
from trapcount.networks.trapnet import TrapNet
from trapcount.networks.yolo_pest import yolo_pest
from trapcount.networks.yolov5 import yolov5

DetectorNetwork = TrapNet | AnchoredNetwork


def build(spec: NetworkSpec, classes: int) -> DetectorNetwork:
    if isinstance(spec, TrapNetSpec):
        return TrapNet(classes, spec.size)
    return yolov5(spec, classes) if isinstance(spec, Yolov5Spec) else yolo_pest(spec, classes)
