"""How often the 95% intervals hold the truth, and the paired test's false alarms, by simulation.

python -m benchmarks.intervals [--studies 1000]
"""

import argparse

import numpy as np

from aggregation.inference.alpha import alpha_of, krippendorff_alpha
from aggregation.inference.paired import Paired
from aggregation.inference.shares import shares_of
from aggregation.intervals import Interval
from aggregation.simulation.ratings import Population
from aggregation.votes import encode

SCALE = Population(cuts=(-1.5, -0.5, 0.5, 1.5))
# A population, then items, workers, votes an item, and the skew of the workers' shares.
STUDIES = {
    "300 items, 60 workers": (Population(), 300, 60, 5, 0),
    "20 items": (Population(), 20, 30, 5, 0),
    "Two votes an item": (Population(), 300, 40, 2, 0),
    "5 workers do everything": (Population(), 300, 5, 5, 0),
    "3 workers do everything": (Population(), 300, 3, 3, 0),
    "3 of 100 workers cast half the votes": (Population(), 1000, 100, 3, 1.5),
    "Workers who are all alike": (Population(habits=0, skills=0), 300, 20, 5, 0),
    "A label with 4% of the votes": (Population(cuts=(2.5,)), 200, 40, 3, 0),
    "Close agreement": (Population(noise=0.1, habits=0.05), 60, 20, 3, 0),
    "Hardly any agreement": (Population(noise=4), 200, 40, 5, 0),
    "A scale of five": (SCALE, 300, 40, 5, 0),
    "A scale, 3 workers cast half": (SCALE, 1000, 100, 3, 1.5),
}
# Gold labels, then the shares of items on which only the first is right, only the second, and
# on which the first is tied.
PAIRS = [
    (20, 0.1, 0.1, 0),
    (100, 0.02, 0.02, 0),
    (100, 0.05, 0.05, 0.2),
    (1000, 0.05, 0.05, 0.1),
    (12_000, 0.05, 0.05, 0),
    (50, 0.02, 0.1, 0),
    (300, 0.03, 0.08, 0.1),
]


def holds(interval: Interval | None, truth: float) -> float:
    return np.nan if interval is None else float(interval.low <= truth <= interval.high)


def votes(studies: int) -> None:
    print("| Study | Alpha | Ordinal alpha | Label share | Share, with the vote as the unit |")
    print("|---|---|---|---|---|")
    for name, (population, *sizes, skew) in STUDIES.items():
        census = population.census()
        alphas = [krippendorff_alpha(census, ordered=ordered) or 0 for ordered in (False, True)]
        share, held = census[:, -1].mean() / 2, []
        for seed in range(studies):
            frame = population.study(*sizes, seed=seed, skew=skew)
            cast = encode(frame, labels=range(census.shape[1]))
            found = shares_of(cast)[-1]
            naive = abs(found.value - share) <= 1.96 * np.sqrt(share * (1 - share) / len(cast))
            ordinal = holds(alpha_of(cast, True), alphas[1]) if cast.n_labels > 2 else -1
            held.append([holds(alpha_of(cast), alphas[0]), ordinal, holds(found, share), naive])
        cells = [f"{rate:.1%}" * int(rate >= 0) for rate in np.nanmean(held, axis=0)]
        print("|", " | ".join([name, *cells]), "|", flush=True)


def labels(studies: int) -> None:
    print("\n| Gold labels | Differ or tie | True difference | Accuracy | Difference | p < 0.05 |")
    print("|---|---|---|---|---|---|")
    outcomes = np.array([(1, 0), (0, 1), (0.5, 0), (0.5, 1), (0, 0), (1, 1)])
    rng = np.random.default_rng(0)
    for items, first, second, tied in PAIRS:
        chances = [first, second, tied / 2, tied / 2, 0.05, 0.95 - first - second - tied]
        before, after = chances @ outcomes
        found = [Paired.of(*rng.choice(outcomes, items, p=chances).T) for _ in range(studies)]
        held = [
            [holds(one.after, after), holds(one.difference, after - before), one.is_real]
            for one in found
        ]
        cells = [f"{items:,}", f"{first + second + tied:.0%}", f"{100 * (after - before):z.0f}"]
        print("|", " | ".join([*cells, *(f"{rate:.1%}" for rate in np.mean(held, axis=0))]), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    count = parser.parse_args().studies
    votes(count)
    labels(5 * count)
