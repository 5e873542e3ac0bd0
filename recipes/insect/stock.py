"""Everything that scenes are made of: real photos, and insects and things to paste onto them."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from PIL import ImageFont

from recipes.insect import solids, sources
from recipes.insect.beetles import beetle_swarms
from recipes.insect.clutter import FONT_SIZES
from recipes.insect.crops import Crops
from recipes.insect.cutouts import Cutout, cut_out
from recipes.insect.moths import drawn_moth
from trapcount.core.workers import in_order

DRAWN = 300
"""Of each kind of drawn insect and thing."""


class Stock:
    def __init__(self, data: Path, everyday: Path, left_out: Collection[str] = ()) -> None:
        """Nothing of a set that is ``left_out`` is seen: no crop, and no insect cut from it."""

        def files(kind: str) -> list[Path]:
            return sorted((everyday / kind).iterdir())

        self.sets = {
            name: Crops([] if name in left_out else sources.labelled(data / name / "train"))
            for name in sources.SPLIT_SETS
        }
        self.liquid = Crops(sources.liquid_traps(data))
        self.greenhouse = Crops(list(in_order(sources.mended, sources.wageningen(data), 8)))
        self.scenery = Crops(sources.foliage(data) + sources.unlabelled(files("scenery")))
        self.surfaces = Crops(sources.unlabelled(files("surfaces")))
        self.fonts = [
            ImageFont.truetype(path, size) for path in files("fonts") for size in FONT_SIZES[2:]
        ]

        rng, cards = np.random.default_rng(1), self.sets["spohf"].pyramids
        self.moths = cut_out(self.sets["light-tray"].pyramids, 55, solid=True)
        self.moths += [drawn_moth(rng) for _ in range(DRAWN // 2)]
        self.flies = cut_out(cards + self.sets["stickypi"].pyramids, 30, solid=False)
        self.dark_flies = cut_out(cards, 45, solid=True)
        self.pale = cut_out(self.greenhouse.pyramids, 20, solid=False)
        self.beetles = beetle_swarms(rng)
        self.larvae = [solids.larva(rng) for _ in range(DRAWN)]
        self.portraits = [Cutout.read(path) for path in files("insects")]

        textures = [pyramid.levels[0] for pyramid in self.surfaces.pyramids]
        textures = [texture for texture in textures if min(texture.shape[:2]) >= solids.SIDE]
        self.objects = [Cutout.read(path) for path in files("things")]
        self.fittings = [
            draw(rng) for draw in (solids.lure, solids.lure, solids.clip) * (DRAWN // 3)
        ]
        self.glints = [solids.glint(rng) for _ in range(DRAWN)]
        self.litter = [
            draw(rng, textures)
            for draw in (solids.twig, solids.twig, solids.seed, solids.crumb) * (DRAWN // 2)
        ]
