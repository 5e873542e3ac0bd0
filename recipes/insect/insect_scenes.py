"""What the detector trains on: crops of the real sets, and scenes composed from their insects."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from recipes.insect import clutter, sources
from recipes.insect.beetles import beetle_swarms
from recipes.insect.crops import Crops
from recipes.insect.cutouts import cut_out, scattered
from recipes.insect.moths import drawn_moth
from trapcount.train.batch import Batch
from trapcount.train.colour import BLUE, YELLOW, card_colour, photographed, recoloured
from trapcount.train.loss_trapnet import trapnet_batch
from trapcount.train.patch import Patch, Rng, log_uniform

SIZE = 256
BATCH = 16
OVERVIEW = 0.07
"""The share of crops taken at a quarter of the usual scale, as the search for large insects is."""


class InsectScenes:
    def __init__(self, data: Path, left_out: Collection[str] = ()) -> None:
        """Nothing of a set that is ``left_out`` is seen: no crop, and no insect cut from it."""
        self.mild = False
        """For the last steps: most real crops are left as the camera saw them."""
        self.spohf = Crops(sources.labelled(data / "spohf" / "train"))
        self.stickypi, self.tray = (
            Crops([] if name in left_out else sources.labelled(data / name / "train"), finest)
            for name, finest in (("stickypi", 1.0), ("light-tray", 0.5))
        )
        self.liquid = Crops(sources.liquid_traps(data))
        self.greenhouse = Crops([sources.mended(photo) for photo in sources.wageningen(data)])
        self.foliage = Crops(sources.foliage(data))
        rng = np.random.default_rng(1)
        self.moths = cut_out(self.tray.pyramids, 30, solid=True)
        self.moths += [drawn_moth(rng) for _ in range(150)]
        self.flies = cut_out(self.spohf.pyramids + self.stickypi.pyramids, 30, solid=False)
        self.dark_flies = cut_out(self.spohf.pyramids, 45, solid=True)
        self.beetles = beetle_swarms(np.random.default_rng(0))
        self.pale = cut_out(self.greenhouse.pyramids, 20, solid=False)

    def batch(self, rng: Rng) -> Batch:
        return trapnet_batch([self.scene(rng) for _ in range(BATCH)])

    def scene(self, rng: Rng) -> Patch:
        shares = {
            self._card: 47,
            self._in_trap_camera: 7 * bool(self.stickypi.pyramids),
            self._tray: 14 * bool(self.tray.pyramids),
            self._greenhouse: 6,
            self._liquid: 6,
            self._composed: 14,
            self._heap: 12,
            self._leaves: 1,
        }
        chances = np.array(list(shares.values())) / sum(shares.values())
        patch = list(shares)[rng.choice(len(shares), p=chances)](rng)
        if self.mild and rng.random() < 0.65:
            return patch
        return replace(patch, pixels=photographed(rng, patch.pixels))

    def _crop(self, rng: Rng, crops: Crops, usual: float) -> Patch:
        """Mostly near the scale at which such a photo is counted, and sometimes far from it."""
        kind = rng.random()
        if kind < OVERVIEW:
            return crops(rng, usual * log_uniform(rng, 0.2, 0.4), SIZE)
        spread = (0.5, 2.6) if kind < 0.27 else (0.88, 1.2) if self.mild else (0.75, 1.35)
        return crops(rng, usual * log_uniform(rng, *spread), SIZE)

    def _yellow(self, rng: Rng, patch: Patch, white: bool = True) -> Patch:
        if rng.random() < 0.15:
            patch = replace(patch, pixels=recoloured(patch.pixels, card_colour(rng, white)))
        layers = int(rng.random() < 0.08)
        return replace(patch, pixels=clutter.cluttered(rng, patch.pixels, layers, clutter.THIN))

    def _card(self, rng: Rng) -> Patch:
        patch = self._yellow(rng, self._crop(rng, self.spohf, 0.85))
        return self._stocked(rng, patch, 4) if rng.random() < 0.1 else patch

    def _in_trap_camera(self, rng: Rng) -> Patch:
        patch = self._yellow(rng, self._crop(rng, self.stickypi, 0.48))
        if self.mild and rng.random() < 0.4:
            return replace(patch, pixels=clutter.handwriting(rng, patch.pixels))
        return patch

    def _greenhouse(self, rng: Rng) -> Patch:
        patch = self._yellow(rng, self._crop(rng, self.greenhouse, 0.42), white=False)
        pixels = clutter.sparkles(rng, patch.pixels) if rng.random() < 0.5 else patch.pixels
        return replace(patch, pixels=pixels)

    def _tray(self, rng: Rng) -> Patch:
        patch = self._crop(rng, self.tray, 0.32)
        if rng.random() < 0.15:
            patch = replace(patch, pixels=clutter.grid(rng, patch.pixels))
        return self._stocked(rng, patch, 8) if rng.random() < 0.25 else patch

    def _liquid(self, rng: Rng) -> Patch:
        return self._yellow(rng, self._crop(rng, self.liquid, 0.8))

    def _leaves(self, rng: Rng) -> Patch:
        return self.foliage(rng, log_uniform(rng, 0.16, 0.8), SIZE)

    def _composed(self, rng: Rng) -> Patch:
        if rng.random() < 0.1:
            colour = np.array((YELLOW, YELLOW, BLUE)[rng.integers(3)]) * rng.uniform(0.7, 1)
            ground = clutter.cluttered(
                rng, clutter.plain_ground(rng, SIZE, colour), rng.integers(2)
            )
            count, length = int(rng.integers(3, 50)), log_uniform(rng, 8, 24)
            return scattered(rng, Patch(ground), self.pale, count, length, 1.1)
        ground = clutter.plain_ground(rng, SIZE)
        if rng.random() < 0.3:
            ground = clutter.grid(rng, ground)
        ground = clutter.cluttered(rng, ground, int(rng.integers(1, 4)))
        if rng.random() < 0.25:
            ground = clutter.leaf_scrap(rng, ground, self._leaves(rng).pixels)
        return self._stocked(rng, Patch(ground), 40) if rng.random() < 0.85 else Patch(ground)

    def _heap(self, rng: Rng) -> Patch:
        """A light trap's tray after a good night: insects lie against and on one another."""
        ground = clutter.plain_ground(rng, SIZE, rng.uniform(0.6, 1) + rng.normal(0, 0.02, 3))
        for layer, chance in ((clutter.grid, 0.7), (clutter.dust, 0.5), (clutter.sand, 0.3)):
            ground = layer(rng, ground) if rng.random() < chance else ground
        swarm = self.beetles[rng.integers(len(self.beetles))] * 20 if rng.random() < 0.65 else []
        length = log_uniform(rng, 9, 20) if rng.random() < 0.12 else log_uniform(rng, 20, 75)
        tries = round(log_uniform(rng, 0.7, 16) * (SIZE / length) ** 2)
        spacing = rng.uniform(0.42, 0.65)
        return scattered(rng, Patch(ground), swarm + self.moths, min(700, tries), length, spacing)

    def _stocked(self, rng: Rng, patch: Patch, most: int) -> Patch:
        cutouts = (self.moths, self.flies, self.dark_flies)[rng.choice(3, p=[0.62, 0.28, 0.1])]
        length = log_uniform(rng, 60, 260) if rng.random() < 0.22 else log_uniform(rng, 12, 60)
        room = min(most, 1 + 2.5 * (SIZE / length) ** 2)
        count = round(log_uniform(rng, max(1, room / 12), room))
        spacing = rng.uniform(0.42, 0.7) if cutouts is self.moths else rng.uniform(0.6, 1)
        return scattered(rng, patch, cutouts, count, length, spacing)
