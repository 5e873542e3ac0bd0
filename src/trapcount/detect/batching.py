"""Keeping a GPU busy: pictures that queue up while it works go through it together."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from trapcount.core.boxes import Floats, Pixels

LARGEST_BATCH = 16


class Batching:
    """A network for many threads. Only pictures of one shape share a batch, so none is changed."""

    def __init__(self, run: Callable[[Pixels], list[Floats]]) -> None:
        self._run = run
        self._waiting: dict[Future[list[Floats]], Pixels] = {}
        self._turn = threading.Lock()

    def __call__(self, pixels: Pixels, threads: int = 1) -> list[Floats]:
        answer: Future[list[Floats]] = Future()
        self._waiting[answer] = pixels
        with self._turn:
            while not answer.done():
                self._run_batch(pixels.shape)
        return answer.result()

    def _run_batch(self, shape: tuple[int, ...]) -> None:
        alike = [key for key, pixels in self._waiting.copy().items() if pixels.shape == shape]
        answers = alike[:LARGEST_BATCH]
        try:
            outputs = self._run(np.stack([self._waiting.pop(answer) for answer in answers]))
        except Exception as error:
            for answer in answers:
                answer.set_exception(error)
            return
        for index, answer in enumerate(answers):
            answer.set_result([output[index] for output in outputs])
