"""The module for ``cvat-cli task auto-annotate --function-module``."""

import logging
from pathlib import Path

from PIL import Image

from trapcount.core.choices import DEFAULT_MODEL
from trapcount.core.errors import PhotoError, needing
from trapcount.counter import Counter
from trapcount.cvat.shapes import Labels, rectangles
from trapcount.detect.model import Model

with needing("cvat"):
    import cvat_sdk.auto_annotation as sdk


class Function:
    """A detection function, as cvat-sdk defines one."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._labels = Labels.of(model.settings.classes)
        types = self._labels.types
        self._ids = {name: number for number, name in enumerate(types)}
        self.spec = sdk.DetectionFunctionSpec(
            labels=[sdk.label_spec(name, self._ids[name], type=types[name]) for name in types]
        )

    def detect(
        self, context: sdk.DetectionFunctionContext, image: Image.Image
    ) -> list[sdk.DetectionAnnotation]:
        """A photo that is not counted gets a tag: raising would lose the whole task's boxes."""
        counter = Counter(self._model, min_score=context.conf_threshold)
        try:
            # The SDK leaves any EXIF rotation unapplied, and CVAT's coordinates are upright.
            result = counter.count_photo(image)
        except (PhotoError, OSError) as error:
            return self._not_counted(context.frame_name, str(error))
        if result.status != "ok":
            return self._not_counted(context.frame_name, result.reason)
        return [
            sdk.rectangle(self._ids[label], points)
            for label, points, _ in rectangles(result, self._labels)
        ]

    def _not_counted(self, name: str, reason: str) -> list[sdk.DetectionAnnotation]:
        logging.getLogger(__name__).warning("%r was not counted: %s", name, reason)
        return [sdk.tag(self._ids[self._labels.not_counted])]


def create(model: str | Path = DEFAULT_MODEL) -> Function:
    return Function(Model.load(model))
