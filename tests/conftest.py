import pytest

import trapcount.train  # noqa: F401  (sets how PyTorch waits, before any test loads it)
from trapcount import Counter
from trapcount.sample import drawn_card


@pytest.fixture(scope="session")
def counter():
    return Counter()


@pytest.fixture(scope="session")
def card():
    """A drawn card with 40 flies, and their boxes."""
    return drawn_card()
