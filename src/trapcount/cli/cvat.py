"""``trapcount cvat function``, ``push`` and ``pull``."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from trapcount.cli.options import MinScoreOption, ModelOption
from trapcount.cli.store import warn
from trapcount.core.choices import DEFAULT_MODEL
from trapcount.core.errors import TrapcountError, needing

app = typer.Typer(no_args_is_help=True, help="Annotate in CVAT.")

HostOption = Annotated[
    str, typer.Option(metavar="URL", envvar="CVAT_HOST", help="The CVAT server's address.")
]
OrgOption = Annotated[
    str | None, typer.Option(metavar="SLUG", help="The organization to work in, by short name.")
]
NewFolderOption = Annotated[Path, typer.Option(file_okay=False, help="A new or empty folder.")]


@app.command()
def function(
    out: NewFolderOption,
    model: ModelOption = DEFAULT_MODEL,
    name: Annotated[
        str | None, typer.Option(help="The model's name in CVAT. [default: its folder's]")
    ] = None,
) -> None:
    """Write a Nuclio function, with which CVAT marks cards and insects by itself.

    Example: trapcount cvat function --model my-model --out my-function
    """
    from trapcount.cli.terminal import printable
    from trapcount.cvat.function import write_function
    from trapcount.detect.model import Model

    labels = write_function(Model.load(model), out, name)
    deploy = f"nuctl deploy --project-name cvat --platform local --path {shlex.quote(str(out))}"
    print(printable(f"Wrote {out}, with the labels: {', '.join(labels.rectangles)}."))
    print("Deploy it on CVAT's machine with:\n")
    print(
        printable(f"""{deploy} --platform-config '{{"attributes": {{"network": "cvat_cvat"}}}}'""")
    )


@app.command()
def push(
    paths: Annotated[list[Path], typer.Argument(metavar="PHOTO_OR_FOLDER...", readable=False)],
    host: HostOption,
    name: Annotated[str, typer.Option(help="The new task's name.")],
    project: Annotated[
        int | None, typer.Option(metavar="ID", min=1, help="Make the task in this project.")
    ] = None,
    org: OrgOption = None,
    model: ModelOption = DEFAULT_MODEL,
    min_score: MinScoreOption = None,
) -> None:
    """Count photos, and upload them with their boxes as a new task.

    Signs in with CVAT_ACCESS_TOKEN, or CVAT_USER and CVAT_PASSWORD, or else asks.
    The exit status is 1 if any photo could not be counted.

    Example: trapcount cvat push photos --host https://cvat.example.org --name "Week 23"
    """
    from trapcount.cli.terminal import with_progress
    from trapcount.core.folders import find_photos
    from trapcount.counter import Counter
    from trapcount.cvat.shapes import Labels

    with needing("cvat"):
        from trapcount.cvat.push import push, task_request
        from trapcount.cvat.server import connected

    counter = Counter(model, min_score=min_score)
    labels = Labels.of(counter.classes)
    photos = find_photos(paths)
    if not photos:
        raise TrapcountError(f"No photos in {', '.join(map(str, paths))}.")
    with connected(host, org) as client:
        request = task_request(client, name, labels, project)
        results = list(with_progress(counter.count_each(photos), len(photos), "Counting"))
        for result in results:
            if result.status != "ok":
                fate = "left out" if result.status == "failed" else f"tagged '{labels.not_counted}'"
                warn(f"{result.photo} is {fate}: {result.reason}")
            elif result.warning:
                warn(f"{result.photo}: {result.warning}")
        task = push(client, request, results, labels)
    print(f"Photos uploaded: {sum(result.status != 'failed' for result in results)}.", end=" ")
    print(f"Model-labelled insects: {sum(result.count or 0 for result in results)}.")
    print(f"Task {task}: {host.rstrip('/')}/tasks/{task}")
    raise typer.Exit(1 if any(result.status != "ok" for result in results) else 0)


@app.command()
def pull(
    host: HostOption,
    out: NewFolderOption,
    task: Annotated[int | None, typer.Option(metavar="ID", min=1, help="Pull this task.")] = None,
    project: Annotated[
        int | None, typer.Option(metavar="ID", min=1, help="Pull every task of this project.")
    ] = None,
    org: OrgOption = None,
    completed_only: Annotated[
        bool, typer.Option("--completed-only", help="Leave out jobs that are not completed.")
    ] = False,
    card_class: Annotated[
        str | None, typer.Option(help="The label whose boxes are cards. [default: card]")
    ] = None,
    keep_cards: Annotated[
        bool, typer.Option("--keep-cards", help="Keep the cards' boxes, to train the trap finder.")
    ] = False,
) -> None:
    """Download photos and labels as a data set, with their counts in counts.csv.

    Signs in as push does. The exit status is 1 if a photo that was not deleted has no count.

    Example: trapcount cvat pull --host https://cvat.example.org --task 12 --out week-23
    """
    from trapcount.cli.terminal import printable

    with needing("cvat"):
        from trapcount.cvat.pull import COUNTS_FILE, pull
        from trapcount.cvat.server import connected

    if (task is None) == (project is None):
        raise TrapcountError("Give either --task or --project.")
    with connected(host, org) as client:
        source = client.tasks.retrieve(task) if task else client.projects.retrieve(project)
        pulled = pull(
            source,
            out,
            warn,
            card_class=card_class,
            keep_cards=keep_cards,
            completed_only=completed_only,
        )
    kept = [each for each in pulled if each.photo]
    for each in pulled:
        if not each.photo:
            warn(f"task {each.task}: {each.frame.name} is left out: {each.reason}")
    if unfinished := sum(not each.frame.completed for each in kept):
        warn(
            f"jobs that are not completed hold {unfinished} of the photos, whose boxes may still "
            "be model-labelled; --completed-only leaves them out"
        )
    print(printable(f"Wrote {len(kept)} of {len(pulled)} photos to {out}, and {COUNTS_FILE}."))
    raise typer.Exit(1 if any(each.status not in ("ok", "deleted") for each in pulled) else 0)
