"""The photos that a run learns from: read, split, and narrowed to the insects."""

from dataclasses import replace
from pathlib import Path

from trapcount.core.choices import Split
from trapcount.core.errors import LabelError
from trapcount.data import read_data
from trapcount.evaluate.seen import count_seen
from trapcount.labels.check import class_problems
from trapcount.labels.dataset import Dataset
from trapcount.labels.groups import matched
from trapcount.labels.screen import readable
from trapcount.labels.split import with_splits
from trapcount.train.run import Run
from trapcount.train.start import start_model


def read_and_split(data: Path, run: Run) -> Dataset:
    job = run.job
    dataset = readable(read_data(data, skip_bad=job.skip_bad), job.skip_bad)
    if job.group is not None:
        photos = [replace(p, group=matched(job.group, p.path)) for p in dataset.photos]
        dataset = replace(dataset, photos=photos)
    shares: dict[Split, float] = {"valid": job.recipe.valid_share, "test": job.recipe.test_share}
    dataset, how = with_splits(dataset, shares, job.seed, job.group)
    sizes = [len(dataset.part(split)) for split in ("train", "valid", "test")]
    run.say("{} training, {} validation and {} test photos, split {}.".format(*sizes, how))
    if serious := [problem for problem in dataset.problems if problem.level != "mended"]:
        run.say(f"{len(serious)} label problems; the first: {serious[0]}")
    held_out, start = dataset.part("valid") + dataset.part("test"), start_model(job.recipe.start)
    if start and (known := count_seen(held_out, start.networks, "train")):
        run.say(
            f"{job.recipe.start} was trained on {known} of the validation and test photos, "
            "which flatters this run's figures."
        )
    return dataset


def insects_of(dataset: Dataset, run: Run) -> Dataset:
    card = run.job.card_class and dataset.class_named(run.job.card_class)
    present = [name for name, count in dataset.class_counts().items() if count and name != card]
    dataset = dataset.with_classes(run.job.classes or present)
    for split in ("train", "valid"):
        if not any(len(photo.labels) for photo in dataset.part(split)):
            raise LabelError(
                f"No photo of the {split} split has a box of {', '.join(dataset.classes)}."
            )
    for problem in class_problems(dataset):
        run.say(f"Note: {problem.message}.")
    return dataset
