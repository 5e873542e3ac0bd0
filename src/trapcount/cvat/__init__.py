"""Annotating in CVAT. `function` and `nuclio` work without the ``cvat`` extra."""
