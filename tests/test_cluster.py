"""Counting on a Dask cluster of real processes on loopback."""

import socket
import subprocess
import sys

import numpy as np
import pytest
from support import run, save, small_card

from trapcount import Counter

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as local:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        workers = [subprocess.Popen(command + options, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            local.wait_for_workers(2, 120)
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "t").mkdir()
    (tmp_path / "t" / "20260630.jpg").write_bytes(b"junk")
    for day in range(1, 25):
        save(small_card(day), tmp_path / "t" / f"202606{day:02}.jpg")
    return sorted((tmp_path / "t").iterdir())


def test_the_same_results_also_when_a_worker_dies(cluster, photos, counter):
    address, workers = cluster
    photos.append(photos[0].with_name("missing.jpg"))
    remote = []
    for result in Counter(scheduler=address).count_each(photos):
        remote.append(result)
        if len(remote) == 3:
            workers[0].kill()
    for far, near in zip(remote, counter.count_each(photos), strict=True):
        assert (far.photo, far.status, far.reason) == (near.photo, near.status, near.reason)
        assert np.array_equal(far.detections.boxes, near.detections.boxes)
    assert [result.count for result in remote] == [*range(1, 25), None, None]


def test_ingest(cluster, photos, tmp_path):
    done = run("ingest", photos[0].parent, "--scheduler", cluster[0], cwd=tmp_path)
    assert "Counted: 24. Already stored: 0. Not counted: 1." in done.stdout


def test_no_scheduler_is_one_line(photos, monkeypatch):
    monkeypatch.setattr("trapcount.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as unused, pytest.raises(Exception, match="No Dask scheduler at"):
        unused.bind(("127.0.0.1", 0))
        list(Counter(scheduler=f"127.0.0.1:{unused.getsockname()[1]}").count_each(photos))
