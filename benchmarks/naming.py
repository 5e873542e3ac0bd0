"""How well and how fast names are learned from a few examples.

python benchmarks/naming.py DATA [--only moths] [--model MODEL] [--epochs N]

With ``--epochs``, a detector is also fine-tuned on the olive flies, which needs the train extra.
"""

import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from trapcount import Counter, learn, name_crops
from trapcount.core.intervals import count_error
from trapcount.core.photos import Photo
from trapcount.counter import named
from trapcount.identify.crops import CORES, find_crops
from trapcount.identify.learning import learn_names
from trapcount.identify.looks import WIDTH, looks_of
from trapcount.labels.read import read_labels, write_labels
from trapcount.sample import drawn_card

KEPT_OUT = ("1026", "1237", "1259")
PAIRS = (("1113", "1277"), ("1112", "1236"), ("1025", "1239"))
"""The two cards to learn from: the fullest, and then ever fewer whitefly."""


def moths(data: Path, work: Path, model: str) -> None:
    rng, truth = np.random.default_rng(0), {}
    for species in sorted(path for path in (data / "moths").iterdir() if path.is_dir()):
        crops = rng.permutation(find_crops([species])).tolist()
        (folder := work / "moths" / species.name).mkdir(parents=True)
        for crop in crops[:5]:
            shutil.copy(crop, folder)
        truth |= {crop.as_posix(): species.name for crop in crops[5:]}
    lesson = learn(work / "moths", work / "moth-names", model=model)
    right = [crop.name == truth[crop.photo] for crop in name_crops(*truth, model=lesson.folder)]
    stated = np.mean([name.found.value for name in lesson.names])
    print(f"Moths: top-1 {np.mean(right):.3f} on {len(right)} crops at {lesson.side} px", end="; ")
    print(f"learn stated {stated:.3f}")


def whitefly(data: Path, work: Path, model: str) -> None:
    """Each photo is searched once, and named by each model."""
    cards, finding = read_labels(data / "wageningen"), Counter(model)
    kept_out = [photo for photo in cards.photos if photo.path.stem in KEPT_OUT]
    namers = {"greenhouse": Counter("greenhouse").model.namer}
    for pair in PAIRS:
        two = replace(cards, photos=[photo for photo in cards.photos if photo.path.stem in pair])
        folder = learn(two, work / "whitefly", model=model).folder
        namers[" and ".join(pair)] = Counter(folder).model.namer
    counts = {}
    for number, photo in enumerate(kept_out):
        pixels = Photo(photo.path).decoded()
        quarters = [
            q.copy() for half in np.array_split(pixels, 2) for q in np.array_split(half, 2, 1)
        ]
        for way, part in (("whole", photo.path), *(("quarters", q) for q in quarters)):
            result, opened = finding.count_photo(part), Photo(part)
            if result.status != "ok":
                print(f"A part of {photo.path.name} was not counted: {result.reason}")
                continue
            for taught, namer in namers.items():
                for name, count in named(result, opened, namer, CORES).counts.items():
                    counts.setdefault((taught, name, way), np.zeros(3, int))[number] += count
    for (taught, name, way), counted in sorted(counts.items()):
        if name == "WF" or (taught == "greenhouse" and name in cards.classes):
            class_ = cards.classes.index(name)
            labelled = np.array([(photo.labels.classes == class_).sum() for photo in kept_out])
            off = counted.sum() / labelled.sum() - 1
            print(f"{name}, {taught}, {way}: {counted} for {labelled} labelled, {off:+.0%}")


def olive(data: Path, work: Path, model: str, epochs: int = 0) -> None:
    flies = read_labels(data / "olive-fly").with_classes(["dacus"])
    training, valid = flies.part("train"), flies.part("valid")
    chosen = np.random.default_rng(0).permutation(len(training))[:25]
    few = replace(flies, photos=[replace(training[i], split=None) for i in chosen], problems=())

    def report(route: str, folder: Path, stated: object) -> None:
        results = Counter(folder).count_each([photo.path for photo in valid])
        counted = [result.counts["dacus"] or 0 for result in results]
        labelled = [len(photo.labels) for photo in valid]
        error = count_error(counted, labelled, range(len(valid)))
        print(f"Olive fly by {route}: count error {error}, stated as {stated}", end="; ")
        print(f"{sum(counted)} counted for {sum(labelled)} labelled")

    lesson = learn(few, work / "olive-names", model=model)
    report("learn", lesson.folder, lesson.names[0].count_error)
    if epochs:
        from trapcount.train.workflow import train

        write_labels(few, "coco", work / "olive.json")
        settings = {"epochs": epochs}
        train(work / "olive.json", work / "olive", start=model, settings=settings)
        report("train", work / "olive", "above")


def speed(_data: Path, _work: Path, _model: str) -> None:
    def best(job) -> str:
        times = []
        for _ in range(5):
            wall, cpu = time.perf_counter(), time.process_time()
            job()
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
        return "{:.2f} s ({:.2f} s of CPU)".format(*np.min(times, axis=0))

    pixels, boxes = drawn_card(100)
    namer, photo = Counter("greenhouse").model.namer, Photo(pixels)
    naming = best(lambda: namer(looks_of(photo, boxes, namer.side, CORES)))
    print(f"Naming 100 insects on {CORES} cores: {naming}")
    rng = np.random.default_rng(0)
    names, cards = rng.integers(8, size=2000), rng.integers(40, size=2000)
    looks = rng.normal(size=(8, WIDTH))[names] + rng.normal(size=(2000, WIDTH))
    looks /= np.linalg.norm(looks, axis=1, keepdims=True)
    learning = best(lambda: learn_names(looks, list(map(str, names)), cards))
    print(f"Learning 8 names from 2,000 examples, with cross-validation: {learning}")


def main(data: Path, only: str = "", model: str = "insect", epochs: int = 0) -> None:
    with tempfile.TemporaryDirectory() as work:
        for job in (speed, moths, whitefly, olive):
            if only in ("", job.__name__):
                job(data, Path(work), model, *[epochs] * (job is olive))


if __name__ == "__main__":
    typer.run(main)
