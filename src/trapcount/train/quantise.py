"""An 8-bit copy of an exported TrapNet or FinderNet, which a CPU runs up to twice as fast."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper

from trapcount.core.boxes import Pixels
from trapcount.core.files import replacing

MID_GREY = 114
"""The byte that stands for zero, and so what the first layer pads with."""


def write_int8(exact: Path, copy: Path, pictures: Iterable[Pixels]) -> None:
    """``pictures`` are like those that will be counted: they set each layer's range."""
    from onnxruntime import quantization

    proto = onnx.load(exact)
    _take_bytes(proto)
    feeds = ({"pixels": cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)[None]} for pixels in pictures)

    as_they_are = {"scale": np.array(1, np.float32), "zero_point": np.array(MID_GREY, np.uint8)}

    class Pictures(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, Pixels] | None:
            return next(feeds, None)

    with tempfile.TemporaryDirectory() as scratch, replacing(copy) as draft:
        onnx.save(proto, Path(scratch, "float.onnx"))
        logging.disable(logging.WARNING)
        try:
            quantization.quantize_static(
                Path(scratch, "float.onnx"),
                draft,
                Pictures(),
                per_channel=True,
                # 7-bit weights: processors without VNNI overflow on 8, and would count otherwise.
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_quantize=_trunk(proto.graph),
                extra_options={
                    "CalibMovingAverage": True,
                    "CalibMovingAverageConstant": 0.1,
                    "TensorQuantOverrides": {"centred": [as_they_are]},
                },
            )
        finally:
            logging.disable(logging.NOTSET)


def _take_bytes(proto: onnx.ModelProto) -> None:
    """Fold the scaling of the pixels into the first layer, and give it a fourth, unused channel.

    The runtime's fast 8-bit convolution needs channels in fours.
    """
    graph = proto.graph
    makers = {node.output[0]: node for node in graph.node}
    first = next(node for node in graph.node if node.op_type == "Conv")
    add = makers[first.input[0]]
    multiply = makers[add.input[0]]
    cast = makers[multiply.input[0]]
    stored = {tensor.name: tensor for tensor in graph.initializer}
    gain, offset, weight, bias = (
        numpy_helper.to_array(stored[name])
        for name in (multiply.input[1], add.input[1], *first.input[1:])
    )
    folded = (
        np.pad(weight * gain, ((0, 0), (0, 1), (0, 0), (0, 0))),
        bias + (weight * (MID_GREY * gain + offset)).sum((1, 2, 3)),
    )
    for name, array in zip(first.input[1:], folded, strict=True):
        stored[name].CopyFrom(numpy_helper.from_array(array.astype(np.float32), name))
    for node, name, value in ((multiply, "one", np.float32(1)), (add, "grey", np.uint8(MID_GREY))):
        stored[node.input[1]].CopyFrom(numpy_helper.from_array(np.array(value), name))
    cast.CopyFrom(helper.make_node("DequantizeLinear", [cast.input[0], "one", "grey"], ["centred"]))
    first.input[0] = "centred"
    graph.node.remove(multiply)
    graph.node.remove(add)
    del graph.value_info[:]
    graph.input[0].type.tensor_type.shape.dim[3].dim_value = 4


def _trunk(graph: onnx.GraphProto) -> list[str]:
    """The layers that lead to a convolution. The output layers and decoding stay exact."""
    needed = {node.input[0] for node in graph.node if node.op_type == "Conv"}
    names = []
    for node in reversed(graph.node):
        if node.op_type in ("Conv", "Relu", "Add", "Resize", "Concat") and node.output[0] in needed:
            names.append(node.name)
            needed.update(node.input)
    return names
