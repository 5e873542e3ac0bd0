"""What the trap finder trains on. No set has card outlines: all of these are model-labelled.

Outlines of real cards come from their colour (`sources.card_outline`). The same cards are then cut
out, recoloured and hung over other grounds, so that the finder learns shape and not just yellow.
"""

from pathlib import Path

import cv2
import numpy as np

from recipes.insect import clutter, sources
from recipes.insect.cutouts import THING, Cutout, scattered
from trapcount.core.boxes import Floats, Pixels
from trapcount.core.photos import Photo
from trapcount.core.workers import in_order
from trapcount.detect.finder import SIZE
from trapcount.train.batch import Batch
from trapcount.train.colour import (
    BLUE,
    YELLOW,
    card_colour,
    photographed,
    recoloured,
    shaded,
    smooth_noise,
)
from trapcount.train.loss_finder import Scene, finder_batch
from trapcount.train.patch import Patch, Rng, log_uniform

NO_CARDS = np.zeros((SIZE, SIZE), np.uint8)
SQUARE = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])


def _thumbnails(paths: list[Path], side: int = 448) -> list[Pixels]:
    return list(in_order(lambda photo: photo.view(side / max(photo.frame)), map(Photo, paths), 8))


def _any(rng: Rng, items: list):
    return items[rng.integers(len(items))]


def _view(rng: Rng, shape: tuple[int, ...], least: float) -> Floats:
    """A homography that shows a random, slightly tilted part of a picture, in any orientation."""
    share = np.minimum(1, log_uniform(rng, least, 1.25) * np.exp(rng.normal(0, 0.12, 2)))
    corners = rng.uniform(0, 1 - share) + SQUARE * share + rng.normal(0, 0.03, (4, 2)) * share
    corners = np.roll(np.clip(corners, 0, 1), rng.integers(4), 0)[:: rng.choice([-1, 1])]
    return cv2.getPerspectiveTransform(np.float32(corners * shape[1::-1]), SQUARE * SIZE)


def _warp(pixels: Pixels, matrix: Floats) -> Pixels:
    return cv2.warpPerspective(pixels, matrix, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)


def _part(rng: Rng, pictures: list[Pixels], least: float) -> Pixels:
    picture = _any(rng, pictures)
    return _warp(picture, _view(rng, picture.shape, least))


def _polygon(points: Floats, shape: tuple[int, ...] = (SIZE, SIZE)) -> Pixels:
    mask = np.zeros(shape[:2], np.uint8)
    return cv2.fillPoly(mask, [np.int32((points - 0.5) * 8)], 255, cv2.LINE_AA, 3)


class TrapScenes:
    def __init__(self, data: Path, everyday: Path, insects: list[Cutout]) -> None:
        def jpegs(*folder: str) -> list[Path]:
            return sorted(data.joinpath(*folder).glob("*.jpg"))

        self.insects = insects
        self.cards, self.faces = [], []
        greenhouse = [photo.path for photo in sources.wageningen(data)]
        for pixels in _thumbnails(jpegs("spohf", "train") + greenhouse):
            outline = sources.card_outline(pixels)
            self.cards.append((pixels, _polygon(outline, pixels.shape)))
            corners = cv2.approxPolyN(outline.astype(np.float32), 4)[0]
            flat = cv2.getPerspectiveTransform(corners, (1.06 * SQUARE - 0.03) * SIZE)
            self.faces.append(_warp(pixels, flat))
        self.close_ups = _thumbnails(jpegs("stickypi", "train"))
        self.trays = _thumbnails(jpegs("light-tray", "train"))
        self.dishes = _thumbnails(jpegs("olive-fly", "train")[::2], 320)
        self.foliage = _thumbnails([photo.path for photo in sources.foliage(data)], 560)
        self.boards = _thumbnails(jpegs("glue-board", "train"))
        self.funnels = _thumbnails(jpegs("funnel", "train"), 320)
        self.scenery = _thumbnails(sorted((everyday / "scenery").iterdir()), 800)
        self.surfaces = _thumbnails(sorted((everyday / "surfaces").iterdir()), 256)
        self.things = [Cutout.read(path) for path in sorted((everyday / "things").iterdir())]

    def batch(self, rng: Rng, size: int) -> Batch:
        return finder_batch([self.scene(rng) for _ in range(size)])

    def scene(self, rng: Rng) -> Scene:
        make = (self._real, self._composed, self._open, self._plants, self._bare)
        scene = Scene(*make[rng.choice(5, p=[0.16, 0.33, 0.28, 0.07, 0.16])](rng))
        return scene._replace(thumbnail=photographed(rng, scene.thumbnail, grey=0.05))

    def _real(self, rng: Rng) -> tuple:
        pixels, mask = _any(rng, self.cards)
        view = _view(rng, pixels.shape, 0.2 if rng.random() < 0.4 else 0.8)
        pixels, mask = _warp(pixels, view), _warp(mask, view)
        if rng.random() < 0.35:
            pixels = clutter.overlaid(pixels, recoloured(pixels, card_colour(rng)), mask)
        return (pixels, mask, mask.mean() < 1)

    def _leaves(self, rng: Rng) -> Pixels:
        pixels = _part(rng, self.foliage, 0.25)
        if rng.random() < 0.3:
            blotches = np.uint8(255) * (smooth_noise(rng, SIZE, 5)[..., 0] > 0)
            pixels = clutter.overlaid(pixels, _part(rng, self.foliage, 0.25), blotches)
        saturation = rng.uniform(0.7, 2.2)
        gains = np.exp(rng.normal(0, 0.1, 3)) * (0.93, 1, 0.87)
        pixels = cv2.transform(
            pixels, gains[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3)
        )
        if rng.random() < 0.4:  # sunlit leaves: as yellow-green as a card in shade
            sun = np.clip(
                400 * smooth_noise(rng, SIZE, int(rng.integers(4, 14)))[..., 0] - 100, 0, 255
            )
            pixels = clutter.overlaid(pixels, cv2.transform(pixels, np.diag([1.4, 1.5, 0.4])), sun)
        curve = 255 * np.linspace(0, 1, 256) ** log_uniform(rng, 0.7, 2.4)
        pixels = cv2.LUT(pixels, curve.astype(np.uint8))
        return (
            cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.6, 3)) if rng.random() < 0.3 else pixels
        )

    def _surface(self, rng: Rng) -> Pixels:
        """A table, floor or wall: grain at several scales, and a few things lying on it."""
        if rng.random() < 0.45:
            real = _part(rng, self.surfaces if rng.random() < 0.65 else self.scenery, 0.3)
            return cv2.convertScaleAbs(real, alpha=rng.uniform(0.8, 1.2), beta=rng.uniform(0, 70))
        base = rng.uniform(0.05, 0.85)
        colour = base * np.array(_any(rng, [(1, 1, 1), (1, 1, 1), (1.1, 0.8, 0.55)]))
        grain = sum(
            rng.uniform(0, 0.13) * smooth_noise(rng, SIZE, cells) for cells in (3, 12, 50, 150)
        )
        if rng.random() < 0.4:
            grain = 2 * cv2.blur(grain, (41, 1))[..., None]
        pixels = cv2.convertScaleAbs(
            (1 + grain) * np.float32(255 * (colour + rng.normal(0, 0.03, 3)))
        )
        for _ in range(rng.integers(4)):
            shape = _polygon(rng.uniform(-0.5, 1.5, (rng.integers(3, 6), 2)) * SIZE)
            shape = cv2.GaussianBlur(shape, (0, 0), log_uniform(rng, 0.3, 6))
            pixels = clutter.inked(
                pixels, shape, rng.uniform(0, 200) + rng.normal(0, 15, 3), rng.uniform(0.1, 0.7)
            )
        if rng.random() < 0.3:
            count, length = int(rng.integers(1, 4)), log_uniform(rng, 25, 120)
            return scattered(rng, Patch(pixels), self.things, count, length, 1, THING).pixels
        return pixels

    def _stocked(self, rng: Rng, ground: Pixels, most: int) -> Pixels:
        count, length = int(log_uniform(rng, 1, most)), log_uniform(rng, 5, 22)
        return scattered(rng, Patch(ground), self.insects, count, length, 0.4).pixels

    def _face(self, rng: Rng, colour: Floats | None) -> Pixels:
        if rng.random() < 0.08:
            return _part(rng, self.boards, 0.6)
        if rng.random() < 0.25:
            ground = clutter.plain_ground(rng, SIZE, np.array(YELLOW) if colour is None else colour)
            ground = clutter.cluttered(rng, ground, rng.integers(2), clutter.THIN)
            return self._stocked(rng, ground, 25) if rng.random() < 0.6 else ground
        face = _part(rng, self.close_ups if rng.random() < 0.1 else self.faces, 0.6)
        if colour is not None:
            return recoloured(face, colour)
        return cv2.transform(face, np.diag([rng.uniform(0.8, 1.15), rng.uniform(0.8, 1.1), 1]))

    def _composed(self, rng: Rng) -> tuple:
        pixels = self._leaves(rng) if rng.random() < 0.5 else self._surface(rng)
        mask = np.zeros((SIZE, SIZE), np.uint8)
        count = rng.choice([1, 2, 3, 4], p=[0.68, 0.18, 0.08, 0.06])
        for index in range(count):
            if index == 0 or rng.random() < 0.4:
                colour = card_colour(rng) if rng.random() < 0.5 else None
            half = log_uniform(rng, 0.17, 0.7) / count**0.4 * np.array([1, rng.uniform(0.35, 1)])
            angle = rng.uniform(0, np.pi) if rng.random() < 0.5 else rng.normal(0, 0.1)
            angle += np.pi / 2 * rng.integers(2)
            turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            outline = ((2 * SQUARE - 1 + rng.normal(0, 0.07, (4, 2))) * half) @ turn
            corners = SIZE * (
                outline + 0.5 + rng.uniform(-1, 1, 2) * (0.17 if count == 1 else 0.34)
            )
            shape = _polygon(corners)
            if rng.random() < 0.25:  # a plastic sleeve or a backing board
                sleeve = _polygon(corners + SIZE * outline * rng.uniform(0.1, 0.7, (4, 1)))
                pixels = clutter.inked(
                    pixels, sleeve & ~mask, np.full(3, 200.0), rng.uniform(0.1, 0.4)
                )
            if rng.random() < 0.5:
                shadow = cv2.blur(_polygon(corners + rng.normal(0, 2, 2)), (5, 5))
                pixels = clutter.inked(pixels, shadow, np.zeros(3), rng.uniform(0.2, 0.6))
            face = self._face(rng, colour)
            face = clutter.glare(rng, face) if rng.random() < 0.12 else face
            face = cv2.blur(shaded(rng, face), (2, 2)) if rng.random() < 0.4 else face
            face = _warp(face, cv2.getPerspectiveTransform(SQUARE * SIZE, np.float32(corners)))
            pixels, mask = clutter.overlaid(pixels, face, shape), np.maximum(mask, shape)
        if rng.random() < 0.15:  # a leaf in front of the card
            leaf = cv2.ellipse2Poly(
                rng.integers(0, SIZE, 2).tolist(), (30, 12), int(rng.integers(180)), 0, 360, 30
            )
            pixels = clutter.overlaid(pixels, self._leaves(rng), _polygon(leaf))
        return pixels, mask

    def _open(self, rng: Rng) -> tuple:
        kind = rng.random()
        if kind < 0.12:
            tray = _part(rng, self.trays, 0.5)
            return self._stocked(rng, tray, 40) if rng.random() < 0.5 else tray, None
        if kind < 0.22:
            dish = _part(rng, self.dishes, 0.6)
            return recoloured(dish, card_colour(rng)) if rng.random() < 0.25 else dish, None
        if kind < 0.4:
            return _part(rng, self.boards if rng.random() < 0.6 else self.funnels, 0.55), None
        if kind < 0.56:
            face = _part(rng, self.close_ups if rng.random() < 0.5 else self.faces, 0.25)
            face = recoloured(face, card_colour(rng)) if rng.random() < 0.3 else face
            return clutter.cluttered(rng, face, rng.random() < 0.3), None
        # An empty trap is known by its colour, its grid or its rim. A plain white one is a wall.
        empty = rng.random() < 0.35
        gridded = rng.random() < 0.4
        dyed = np.array((YELLOW, YELLOW, BLUE)[rng.integers(3)]) * rng.uniform(0.75, 1)
        ground = clutter.plain_ground(rng, SIZE, dyed if empty and not gridded else None)
        ground = clutter.grid(rng, ground) if gridded else ground
        pixels = clutter.cluttered(
            rng, ground, rng.integers(3), clutter.THIN if empty else clutter.ALL
        )
        if not empty:
            count, length = int(log_uniform(rng, 3, 250)), log_uniform(rng, 5, 40)
            pixels = scattered(rng, Patch(pixels), self.insects, count, length, 0.4).pixels
        if rng.random() < 0.5:  # a round tray or dish
            middle, axes = (
                np.int32(rng.normal(0.5, 0.05, 2) * SIZE),
                np.int32(rng.uniform(0.4, 0.65, 2) * SIZE),
            )
            rim = cv2.ellipse2Poly(middle.tolist(), axes.tolist(), 0, 0, 360, 5)
            around = self._leaves(rng) if rng.random() < 0.3 else self._surface(rng)
            pixels = clutter.overlaid(around, pixels, _polygon(rim))
        return pixels, None

    def _plants(self, rng: Rng) -> tuple:
        return self._leaves(rng), NO_CARDS

    def _bare(self, rng: Rng) -> tuple:
        kind = rng.random()
        if kind < 0.14:
            return _sky(rng), NO_CARDS, True
        if kind < 0.26:
            paint = rng.uniform(0.5, 0.95) * np.exp(rng.normal((0.02, 0, -0.05), 0.03))
            return clutter.plain_ground(rng, SIZE, paint), NO_CARDS, True
        pixels = self._surface(rng)
        return _thumb(rng, pixels) if kind < 0.42 else pixels, NO_CARDS, True


def _sky(rng: Rng) -> Pixels:
    """Paler than a blue card, and paler still towards the horizon."""
    zenith = np.array([95, 150, 225]) * np.exp(rng.normal(0, (0.2, 0.08, 0.05)))
    haze = np.linspace(rng.uniform(0, 0.2), rng.uniform(0.2, 0.9), SIZE)[:, None, None]
    clouds = sum(smooth_noise(rng, SIZE, cells) * 4 / cells for cells in (4, 9, 20, 45))
    white = np.clip(haze + np.maximum(0, clouds - rng.uniform(0, 3)), 0, 1)
    return np.rot90(cv2.convertScaleAbs(zenith + white * (240 - zenith)), rng.integers(4)).copy()


def _thumb(rng: Rng, pixels: Pixels) -> Pixels:
    """A finger over the lens: a blur of skin, or its red glow."""
    skins = ((215, 160, 135), (190, 120, 95), (130, 85, 60), (200, 60, 35), (230, 120, 70))
    skin = np.array(_any(rng, skins)) * (1 + rng.uniform(0.02, 0.15) * smooth_noise(rng, SIZE, 3))
    centre, axes = (
        np.int32(rng.uniform(*span, 2) * SIZE).tolist() for span in ((0.2, 0.8), (0.3, 1.1))
    )
    outline = _polygon(cv2.ellipse2Poly(centre, axes, int(rng.integers(180)), 0, 360, 10))
    edge = (int(log_uniform(rng, 3, 50)),) * 2
    return clutter.overlaid(pixels, cv2.convertScaleAbs(skin), cv2.blur(outline, edge))
