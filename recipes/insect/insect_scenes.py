"""What the detector and the judge train on: crops of the real sets, and composed scenes."""

from dataclasses import replace

import cv2
import numpy as np

from recipes.insect import clutter
from recipes.insect.crops import Crops
from recipes.insect.cutouts import THING, Cutout, own_colour, scattered
from recipes.insect.stock import Stock
from trapcount.core.boxes import Pixels, sizes
from trapcount.train.colour import BLUE, YELLOW, card_colour, photographed, recoloured
from trapcount.train.patch import Patch, Rng, log_uniform

SIZE = 320
SCALES = {"spohf": 0.95, "stickypi": 0.52, "light-tray": 0.35, "glue-board": 1.0, "funnel": 0.6}
"""Of each set's photos, in the usual view."""
DETECTOR_MIX = {
    "spohf": 38, "stickypi": 8, "light-tray": 14, "glue-board": 8, "funnel": 4,
    "greenhouse": 4, "liquid": 3, "composed": 14, "heap": 5, "no_trap": 2,
}  # fmt: skip
JUDGE_MIX = DETECTOR_MIX | {
    "spohf": 24, "glue-board": 3, "funnel": 6, "greenhouse": 1, "composed": 30, "no_trap": 8,
}  # fmt: skip
"""The judge is there for the large and the strange."""
SPECK = 10
"""In a shrunken photo, an insect under this size is ignored: it looks like a speck of dirt."""


class InsectScenes:
    def __init__(self, stock: Stock, mix: dict[str, int], litter: float) -> None:
        """``litter`` is the share of real crops that get things strewn on them."""
        self.stock, self.litter = stock, litter
        self.mix = {k: v for k, v in mix.items() if k not in SCALES or stock.sets[k].pyramids}

    def scene(self, rng: Rng) -> Patch:
        chances = np.array(list(self.mix.values())) / sum(self.mix.values())
        kind = list(self.mix)[rng.choice(len(self.mix), p=chances)]
        patch = self._real(rng, kind) if kind in SCALES else getattr(self, f"_{kind}")(rng)
        if rng.random() < (0.65 if kind in SCALES else 0.25):
            return patch
        pixels = photographed(rng, patch.pixels)
        if kind != "glue-board" and rng.random() < (0.1 if kind in SCALES else 0.3):
            pixels = _cheap_camera(rng, pixels)
        return replace(patch, pixels=pixels)

    def _crop(self, rng: Rng, crops: Crops, usual: float) -> Patch:
        """Mostly near the usual scale; else as a close-up, or as a coarser view."""
        spread = ((0.8, 1.25), (1.2, 2.5), (0.1, 0.75))[rng.choice(3, p=[0.78, 0.07, 0.15])]
        zoom = log_uniform(rng, *spread)
        patch = crops(rng, usual * zoom, SIZE)
        lost = (sizes(patch.labels.boxes) < SPECK) & (zoom < 0.75)
        ignored = np.concatenate([patch.ignored, patch.labels.boxes[lost]])
        return Patch(patch.pixels, patch.labels[~lost], ignored)

    def _real(self, rng: Rng, name: str) -> Patch:
        patch = self._crop(rng, self.stock.sets[name], SCALES[name])
        if name in ("spohf", "stickypi"):
            patch = self._recoloured(rng, patch)
        elif name == "glue-board" and rng.random() < 0.1:
            colour = YELLOW if rng.random() < 0.6 else card_colour(rng)
            patch = replace(patch, pixels=cv2.transform(patch.pixels, np.diag(colour)))
        elif name == "light-tray" and rng.random() < 0.1:
            patch = replace(patch, pixels=clutter.grid(rng, patch.pixels))
        if rng.random() < 0.12:
            patch = replace(patch, pixels=self._marked(rng, patch.pixels, 1, clutter.THIN))
        if rng.random() < self.litter:
            patch = self._littered(rng, patch)
        return (
            self._stocked(rng, patch, 6)
            if rng.random() < (0.25 if name == "funnel" else 0.06)
            else patch
        )

    def _recoloured(self, rng: Rng, patch: Patch, white: bool = True) -> Patch:
        if rng.random() < 0.12:
            return replace(patch, pixels=recoloured(patch.pixels, card_colour(rng, white)))
        return patch

    def _marked(self, rng: Rng, pixels: Pixels, layers: int, kinds: tuple) -> Pixels:
        if layers and rng.random() < 0.25:
            pixels, layers = clutter.lettering(rng, pixels, self.stock.fonts), layers - 1
        return clutter.cluttered(rng, pixels, layers, kinds)

    def _greenhouse(self, rng: Rng) -> Patch:
        patch = self._recoloured(rng, self._crop(rng, self.stock.greenhouse, 0.42), white=False)
        pixels = clutter.sparkles(rng, patch.pixels) if rng.random() < 0.5 else patch.pixels
        return replace(patch, pixels=pixels)

    def _liquid(self, rng: Rng) -> Patch:
        return self._recoloured(rng, self._crop(rng, self.stock.liquid, 1.0))

    def _no_trap(self, rng: Rng) -> Patch:
        if rng.random() < 0.3:
            return self.stock.surfaces(rng, rng.uniform(1.4, 2.5), SIZE)
        return self.stock.scenery(rng, log_uniform(rng, 0.3, 1.5), SIZE)

    def _composed(self, rng: Rng) -> Patch:
        if rng.random() < 0.07:
            colour = np.array((YELLOW, YELLOW, BLUE)[rng.integers(3)]) * rng.uniform(0.7, 1)
            ground = clutter.plain_ground(rng, SIZE, colour)
            ground = clutter.cluttered(rng, ground, rng.integers(2))
            count, length = int(rng.integers(3, 50)), log_uniform(rng, 8, 24)
            return scattered(
                rng, Patch(ground), self.stock.pale, count, length, 1.1, tint=own_colour
            )
        ground = clutter.plain_ground(rng, SIZE)
        if rng.random() < 0.25:  # stained, woven or worn
            surface = self.stock.surfaces(rng, rng.uniform(1.4, 2.5), SIZE).pixels
            share = rng.uniform(0.15, 0.9)
            ground = cv2.addWeighted(ground, 1 - 0.7 * share, surface, share, 0)
        if rng.random() < 0.3:
            ground = clutter.grid(rng, ground)
        ground = self._marked(rng, ground, int(rng.integers(4)), clutter.ALL)
        if rng.random() < 0.15:
            ground = clutter.leaf_scrap(rng, ground, self._no_trap(rng).pixels)
        patch = self._littered(rng, Patch(ground)) if rng.random() < 0.6 else Patch(ground)
        return self._stocked(rng, patch, 30) if rng.random() < 0.88 else patch

    def _heap(self, rng: Rng) -> Patch:
        """A light trap's tray after a good night: insects lie against and on one another."""
        ground = clutter.plain_ground(rng, SIZE, rng.uniform(0.6, 1) + rng.normal(0, 0.02, 3))
        for layer, chance in ((clutter.grid, 0.7), (clutter.dust, 0.5), (clutter.sand, 0.4)):
            ground = layer(rng, ground) if rng.random() < chance else ground
        stock = self.stock
        swarm = (*stock.beetles, stock.dark_flies[:60], stock.larvae[:60], [], [], [])
        cutouts = swarm[rng.integers(len(swarm))] * 20 + stock.moths
        length = log_uniform(rng, 12, 22) if rng.random() < 0.08 else log_uniform(rng, 22, 85)
        tries = round(log_uniform(rng, 0.6, 9) * (SIZE / length) ** 2)
        spacing = rng.uniform(0.42, 0.65)
        return scattered(rng, Patch(ground), cutouts, min(500, tries), length, spacing)

    def _stocked(self, rng: Rng, patch: Patch, most: int) -> Patch:
        stock = self.stock
        kinds = stock.moths, stock.flies, stock.dark_flies, stock.larvae, stock.portraits
        beetles = stock.beetles[rng.integers(len(stock.beetles))]
        cutouts = (*kinds, beetles)[rng.choice(6, p=[0.5, 0.18, 0.1, 0.08, 0.07, 0.07])]
        length = log_uniform(rng, 60, 300) if rng.random() < 0.3 else log_uniform(rng, 12, 60)
        return _spread(rng, patch, cutouts, most, length, rng.uniform(0.5, 1))

    def _littered(self, rng: Rng, patch: Patch) -> Patch:
        """Things are large enough to be known by their looks: a small seed is like a beetle."""
        stock = self.stock
        if rng.random() < 0.22:
            length = log_uniform(rng, 16, 150)
            return _spread(rng, patch, stock.glints, 6, length, 0.8, kind=THING, tint=own_colour)
        cutouts = (stock.objects, stock.fittings, stock.litter)[rng.choice(3, p=[0.33, 0.22, 0.45])]
        return _spread(rng, patch, cutouts, 5, log_uniform(rng, 28, 190), 1.0, kind=THING)


def _spread(
    rng: Rng, patch: Patch, cutouts: list[Cutout], most: int, length: float, spacing: float, **kind
) -> Patch:
    room = min(most, 1 + 2 * (SIZE / length) ** 2)
    count = round(log_uniform(rng, max(1, room / 8), room))
    return scattered(rng, patch, cutouts, count, length, spacing, **kind)


def _cheap_camera(rng: Rng, pixels: Pixels) -> Pixels:
    """A strong colour cast, washed-out blacks and a soft lens."""
    gains, veil = np.exp(rng.normal(-0.08, 0.14, 3)), rng.uniform(0, 0.3)
    pixels = cv2.transform(
        pixels, np.column_stack([np.diag(gains * (1 - veil)), 170 * veil * gains])
    )
    coarse = cv2.resize(
        pixels, (round(SIZE / rng.uniform(1, 2.2)),) * 2, interpolation=cv2.INTER_AREA
    )
    return cv2.resize(coarse, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)
