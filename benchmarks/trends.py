"""How often a steady trap is called rising, and how often one that doubles is.

    python benchmarks/trends.py

Each drawn trap has six weekly Poisson counts, whose means also vary by chance from week to week.
"""

import numpy as np

from trapcount.season.rates import Rate
from trapcount.season.trends import Change

LATEST, TRAPS = (2, 8, 16, 32, 200), 5000
STEADY, DOUBLING = np.ones(6), 0.5 ** np.array([0, 1, 2, 3, 3, 3])
"""The latest week first."""
CASES = {
    "Steady, varying by 20%": (STEADY, 0.2),
    "Steady, varying by 35%": (STEADY, 0.35),
    "Doubled three weeks running, varying by 20%": (DOUBLING, 0.2),
}


def share_rising(means, wobble, rng):
    drawn = rng.poisson(means * rng.gamma(wobble**-2, wobble**2, (TRAPS, len(means))))
    weeks = ([Rate(count, 7, count, 0, 7, 0, 0) for count in trap] for trap in drawn.tolist())
    return np.mean([Change(own[0], own[1:]).trend == "rising" for own in weeks])


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print("| Insects expected this week |", " | ".join(map(str, LATEST)), "|")
    print("|---" * (len(LATEST) + 1) + "|")
    for name, (shape, wobble) in CASES.items():
        shares = (share_rising(latest * shape, wobble, rng) for latest in LATEST)
        print(f"| {name} |", " | ".join(f"{share:.1%}" for share in shares), "|")
