"""Decoding JPEG, and telling a damaged file from one with a camera's harmless quirks.

JPEG has no checksum. Viewers show what they can of a damaged file, and libjpeg reports only its
first complaint, harmless or not. So a file that draws a complaint is decoded again without its
quirks, and whatever is left to complain of is damage.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

import simplejpeg

from trapcount.core.boxes import Pixels

HUFFMAN, SCAN, END = 0xC4, 0xDA, 0xD9
JFIF, EXIF, PROFILE, ADOBE = 0xE0, 0xE1, 0xE2, 0xEE
SEQUENTIAL, PROGRESSIVE = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA)
MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
"""Any marker but those that have no length, such as the restart markers inside a scan."""
STRAY_BYTES = re.compile(r"(\d+) extraneous bytes")
MOST_STRAY_BYTES = 256
"""More than this after a scan is picture that the decoder never reached, having lost its place."""
BUFFERED = 8
"""The decoder reads so many bytes ahead."""
ZEROED, END_MARKER = bytes(128), b"\xff\xd9"

Segment = tuple[int, bytes, memoryview]
"""A marker's code, its fields, and the coded picture that follows them if it starts a scan."""


def decode(content: bytes, colours: str, width: int, height: int) -> Pixels | None:
    """The pixels, at this size or more. Raises ValueError if the file is damaged.

    None if its colours are sampled in a way that only Pillow reads.
    """
    decoded = partial(
        simplejpeg.decode_jpeg, colorspace=colours, min_width=width, min_height=height
    )
    pixels = None
    with suppress(ValueError):
        pixels = decoded(content)
    if pixels is not None and _is_one_plain_scan(content):
        return pixels
    segments = list(_segments(content))
    _check_scans(segments)
    zeroed = [fields for _, fields, data in segments if ZEROED in _unpadded(data)]
    if not all(_may_hold_zeros(scan, segments) for scan in zeroed):
        raise ValueError("part of it is zeroed")
    if pixels is not None:
        return pixels
    content = _joined(_without_quirks(segments))
    try:
        simplejpeg.decode_jpeg_header(content)
    except (ValueError, KeyError):
        return None
    with suppress(ValueError):
        return decoded(content + END_MARKER)
    content = _unpadded(content) + END_MARKER
    try:
        return decoded(content)
    except ValueError as complaint:
        stray = STRAY_BYTES.search(str(complaint))
        if not stray or int(stray[1]) > (BUFFERED if zeroed else MOST_STRAY_BYTES):
            raise
    return decoded(content, strict=False)


def without_metadata(content: bytes, exif: bytes) -> bytes:
    """The same picture and colour profile, with this EXIF and nothing else in or after it."""
    kept = [
        (code, fields, data)
        for code, fields, data in _segments(content)
        if code < JFIF or code == ADOBE or (code == PROFILE and fields.startswith(b"ICC_PROFILE"))
    ]
    return _joined([(EXIF, exif, memoryview(b"")), *kept]) + END_MARKER


def _joined(segments: Iterable[Segment]) -> bytes:
    return b"\xff\xd8" + b"".join(
        bytes([0xFF, code]) + (len(fields) + 2).to_bytes(2) + fields + data
        for code, fields, data in segments
    )


def _segments(content: bytes, whole: bool = True) -> Iterator[Segment]:
    """Up to the end of the first picture, or unless ``whole`` of its first scan's fields."""
    view, found = memoryview(content), MARKER.search(content)
    while found and (code := content[found.end() - 1]) != END:
        start = found.end() + 2
        end = start + max(0, int.from_bytes(content[start - 2 : start]) - 2)
        found = MARKER.search(content, end) if whole or code != SCAN else None
        data_end = end if code != SCAN else found.start() if found else len(content)
        yield code, content[start:end], view[end:data_end]


def _is_one_plain_scan(content: bytes) -> bool:
    """The usual file, in which libjpeg itself notices all damage. This reads little of it."""
    segments = list(_segments(content, whole=False))
    _, fields, rest = segments[-1]
    start = len(content) - len(rest)
    zeros = content.find(ZEROED, start)
    # Phones put a video or a second picture after the end, with runs of zeros of its own.
    zeroed = zeros >= 0 and content.rfind(END_MARKER, start, zeros) < 0
    whole = any(code in SEQUENTIAL and frame[5] == fields[0] for code, frame, _ in segments)
    return whole and not zeroed


def _check_scans(segments: list[Segment]) -> None:
    """A file cut between two scans is well formed, but lacks colours or detail."""
    lacking: set[tuple[int, int]] = set()
    progressive = False
    for code, fields, _ in segments:
        if code in SEQUENTIAL + PROGRESSIVE:
            progressive = code in PROGRESSIVE
            lacking = {(channel, term) for channel in fields[6::3] for term in range(64)}
        elif code == SCAN:
            first, last, bits = fields[-3:] if progressive else (0, 63, 0)
            if bits & 15 == 0:
                lacking -= {(c, term) for c in fields[1:-3:2] for term in range(first, last + 1)}
    if lacking:
        raise ValueError("its last scans are missing")


def _unpadded(data: bytes | memoryview) -> bytes:
    """A scan less the run of one byte that some cameras fill their buffer up with."""
    coded = bytes(data).rstrip(b"\xff")
    return coded[: len(coded.rstrip(coded[-1:])) + BUFFERED]


def _may_hold_zeros(scan: bytes, segments: list[Segment]) -> bool:
    """Whether an encoder could have written a run of zeros in this scan, for a plain area."""
    if any(code in PROGRESSIVE for code, _, _ in segments):
        return scan[-3] == 0  # Only where it holds the blocks' mean levels.
    tables = b"".join(fields for code, fields, _ in segments if code == HUFFMAN)
    while len(tables) > 17:
        if tables[17]:  # What the code of all zeros stands for; 0 is "as before".
            return False
        tables = tables[17 + sum(tables[1:17]) :]
    return True


def _without_quirks(segments: list[Segment]) -> Iterator[Segment]:
    """Those that make the picture, with plain fields."""
    progressive = any(code in PROGRESSIVE for code, _, _ in segments)
    for code, fields, data in segments:
        if code == SCAN and not progressive:
            fields = fields[:-3] + b"\x00\x3f\x00"  # Some phones leave these at zero.
        if code < JFIF or code == ADOBE:
            yield code, fields, data
