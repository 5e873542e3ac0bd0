import pytest

from trapcount.store.database import Store


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store") as opened:
        opened.run("PRAGMA synchronous = OFF")
        yield opened
