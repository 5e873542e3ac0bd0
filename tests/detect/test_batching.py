"""The GPU's batching, with the CPU in the GPU's place."""

import time
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from support import run, small_card

from trapcount import Counter
from trapcount.detect.batching import Batching
from trapcount.detect.engine import OnnxNetwork
from trapcount.detect.model import DETECTOR_FILE, OUTPUTS, Model


def test_batches_give_the_boxes_of_single_pictures():
    model, sizes = Model.load(), []
    network = OnnxNetwork(model.folder / DETECTOR_FILE, OUTPUTS["boxes"])

    def slow(batch):
        sizes.append(len(batch))
        time.sleep(0.1)
        return network.run(batch)

    photos = [small_card(count)[:, : 500 + 100 * (count % 2)] for count in range(1, 17)]
    batched = Counter(replace(model, detector=Batching(slow)), workers=16).count_each(photos)
    single = Counter(replace(model, detector=network)).count_each(photos)
    for one, other in zip(batched, single, strict=True):
        assert one.detections.boxes == pytest.approx(other.detections.boxes, abs=0.01)
    assert max(sizes) > 1


def test_a_failed_batch_reaches_its_caller():
    with pytest.raises(ZeroDivisionError):
        Batching(lambda _: 1 / 0)(np.zeros((32, 32, 3), np.uint8))


@pytest.mark.skipif(onnxruntime.get_device() == "GPU", reason="has the GPU build")
def test_cuda_is_never_the_cpu_in_silence():
    done = run("count", "photo.jpg", "--device", "cuda")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "onnxruntime-gpu" in done.stderr
