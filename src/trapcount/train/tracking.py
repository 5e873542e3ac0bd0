"""Recording a run in MLflow: in the model's folder, or on the user's server."""

import os
import shlex
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self
from uuid import uuid4

# Read once, when MLflow loads.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
# A pool would keep the database open, and Windows cannot delete a folder with an open file.
os.environ.setdefault("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Metric, Param
from sqlalchemy import URL

from trapcount.core.choices import SEEN_FILE
from trapcount.core.errors import TrapcountError
from trapcount.detect.model import model_files
from trapcount.evaluate.report import curve_charts
from trapcount.evaluate.run import Evaluation

EXPERIMENT = "trapcount"


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _uncached(uri: str) -> str:
    """The SQLite database at ``uri``, under an address that this process has not used yet.

    MLflow makes a database's tables once for each address, so it would find none in a folder
    that was deleted and made again. The digits of a timeout of about 20 s set each address apart.
    """
    return f"{uri}?timeout=20.{uuid4().int}"


class Tracker:
    """Once a run has begun, a failing server or file store costs records but never the training."""

    def __init__(self, out: Path, uri: str | None, run_id: str | None) -> None:
        local = out.resolve() / "mlflow"
        given = uri or os.environ.get("MLFLOW_TRACKING_URI")
        if not given:
            local.mkdir(parents=True, exist_ok=True)
        self.uri = given or str(URL.create("sqlite", database=(local / "mlflow.db").as_posix()))
        self.failure = ""
        try:
            self._client = MlflowClient(given or _uncached(self.uri))
            known = self._client.get_experiment_by_name(EXPERIMENT)
            files = None if given else (local / "artifacts").as_uri()
            self._experiment = (
                known.experiment_id if known else self._client.create_experiment(EXPERIMENT, files)
            )
            if run_id is None or not self._knows(run_id):
                run_id = self._client.create_run(
                    self._experiment, run_name=out.resolve().name
                ).info.run_id
            self.run_id: str = run_id
            self._client.update_run(run_id, "RUNNING")
        except Exception as error:
            raise TrapcountError(f"MLflow cannot be used: {_cause(error)}") from None

    def _knows(self, run_id: str) -> bool:
        """A resumed run whose record is gone gets a new one."""
        try:
            self._client.get_run(run_id)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return False
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.end("KILLED" if kind is KeyboardInterrupt else "FAILED" if kind else "FINISHED")

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # MLflow lets the errors of its stores' libraries through.
            self.failure = _cause(error)

    def settings(self, values: Mapping[str, object]) -> None:
        with self._tolerant():
            self._client.log_batch(
                self.run_id, params=[Param(k, str(v)[:6000]) for k, v in values.items()]
            )

    def figures(self, values: Mapping[str, float], epoch: int = 0) -> None:
        now = int(time.time() * 1000)
        with self._tolerant():
            self._client.log_batch(
                self.run_id, [Metric(k, v, now, epoch) for k, v in values.items()]
            )

    def files(self, folder: str | None, paths: list[Path]) -> None:
        with self._tolerant():
            for path in paths:
                self._client.log_artifact(self.run_id, str(path), folder)

    def text(self, name: str, text: str) -> None:
        with self._tolerant():
            self._client.log_text(self.run_id, text, name)

    def outcome(
        self, valid: Evaluation, test: Evaluation | None, model: Path, report: Path
    ) -> None:
        for prefix, scored in (("final", valid), ("test", test)):
            if scored:
                self.figures({f"{prefix}_{k}": v for k, v in scored.scores.overall().items()})
        self.figures({f"cards_{name}": value for name, value in valid.cards.items()})
        for name, chart in curve_charts(valid.scores).items():
            self.text(f"curves/{name}.svg", chart)
        self.files(None, [report])
        self.files("model", [*model_files(model), model / SEEN_FILE])

    def end(self, status: str) -> None:
        with self._tolerant():
            self._client.set_terminated(self.run_id, status)

    def how_to_open(self) -> str:
        lost = f"\nSome records were lost: {self.failure}" if self.failure else ""
        if self.uri.startswith("http"):
            page = f"{self.uri.rstrip('/')}/#/experiments/{self._experiment}/runs/{self.run_id}"
            return f"Open the run in MLflow: {page}{lost}"
        command = f"mlflow ui --backend-store-uri {shlex.quote(self.uri)}"
        return f"Open the run in MLflow (after 'pip install mlflow'): {command}{lost}"
