"""Collect some of a simulated crowd's votes, evenly or where `suggest_votes` asks for them."""

import numpy as np
import pandas as pd

from aggregation.methods.auto import Auto
from aggregation.votes import ADAPTIVE

# As in a campaign, a random sample of the items gets three votes whatever the answers.
SAMPLE_VOTES, SAMPLE_ITEMS, SAMPLE_SHARE = 3, 200, 0.2


def simulate_pool(
    *,
    items: int = 1000,
    workers: int = 40,
    labels: int = 2,
    ordered: bool = False,
    lean: float = 0.0,
    position: float = 0.0,
    coin_flippers: int = 0,
    seed: int = 0,
) -> pd.DataFrame:
    """Draw every worker's vote on items that range from plain to hopeless, with uneven labels.

    Workers differ in skill and habit. Those with an odd number lean toward label 0 by `lean`, and
    all toward the label `shown` first by `position`, in standard deviations of a vote's noise.
    The first workers are the `coin_flippers`.
    """
    rng = np.random.default_rng(seed)
    shares = 0.4 ** np.arange(labels) / (0.4 ** np.arange(labels)).sum()
    skill = rng.uniform(0.7, 1.3, workers)
    toward_first = lean * (np.arange(workers) % 2)
    shown = rng.integers(labels, size=(items, workers))
    if ordered:
        blur = rng.uniform(0.2, 1, (items, 1)) / skill
        noise = rng.normal(size=shown.shape) - toward_first + rng.normal(0, 0.2, workers)
        felt = rng.normal(size=(items, 1)) + blur * noise
        label = np.searchsorted(np.linspace(-1, 2, labels - 1), felt)
    else:
        signal = rng.normal(2.4, 1.3, (items, 1)).clip(0) * skill
        appeal = rng.normal(size=(*shown.shape, labels)) + rng.normal(0, 0.2, (workers, labels))
        appeal += signal[..., None] * np.eye(labels)[rng.choice(labels, (items, 1), p=shares)]
        appeal += position * np.eye(labels)[shown]
        appeal[..., 0] += toward_first
        label = appeal.argmax(axis=2)
    label[:, :coin_flippers] = rng.integers(labels, size=(items, coin_flippers))
    task, worker = np.indices(shown.shape).reshape(2, -1)
    return pd.DataFrame(
        {"task": task, "worker": worker, "label": label.ravel(), "shown": shown.ravel()}
    )


def collect(
    pool: pd.DataFrame,
    votes_per_item: int,
    *,
    is_adaptive: bool = True,
    texts: pd.Series | None = None,
    late: pd.Index | None = None,
    rounds: int = 8,
    ordered: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Buy votes from a `pool` that holds every worker's vote on every item.

    The `late` workers cast the second half of the votes, and the others the first. The votes are
    returned in the order of casting, with the column `adaptive`.
    """
    rng = np.random.default_rng(seed)
    table = pool.pivot(index="task", columns="worker", values="label")
    answers, (items, workers) = table.to_numpy(), table.shape
    is_late, total = table.columns.isin([] if late is None else late), items * votes_per_item
    seen, bought = np.zeros(table.shape, bool), list[pd.DataFrame]()

    def buy(rows: np.ndarray, adaptive: bool) -> None:
        is_second_half = seen.sum() + np.arange(len(rows)) >= total / 2
        is_absent = is_late.any() & (is_late != is_second_half[:, None])
        worker = (rng.random((len(rows), workers)) + is_absent + 2 * seen[rows]).argmin(axis=1)
        seen[rows, worker] = True
        ids = {"task": table.index[rows], "worker": table.columns[worker]}
        bought.append(pd.DataFrame(ids | {"label": answers[rows, worker], ADAPTIVE: adaptive}))

    for _ in range(1 if is_adaptive else votes_per_item):
        buy(rng.permutation(items), False)
    size = min(int(SAMPLE_SHARE * (total - seen.sum()) / (SAMPLE_VOTES - 1)), SAMPLE_ITEMS)
    sample = rng.permutation(items)[:size]
    for _ in range(SAMPLE_VOTES - 1):
        buy(sample, False)
    model = Auto(labels=sorted(pool["label"].unique()), ordered=ordered, warm_start=True)
    while left := total - seen.sum():
        model.fit(pd.concat(bought), texts=texts)
        wanted = model.suggest_votes(
            -(-int(left) // rounds), table.index[seen.sum(axis=1) < workers]
        )
        buy(table.index.get_indexer(pd.Index(wanted)), True)
        rounds = max(rounds - 1, 1)
    return pd.concat(bought, ignore_index=True).astype({"label": pool["label"].dtype})


def telling_texts(pool: pd.DataFrame, *, words: int = 12, seed: int = 0) -> pd.Series:
    """Write each item a text whose words hint at labels as often as its votes give them."""
    rng = np.random.default_rng(seed)
    shares = pd.crosstab(pool["task"], pool["label"], normalize="index")
    hinted = (rng.random((len(shares), words, 1)) > shares.to_numpy().cumsum(1)[:, None]).sum(2)
    vocabulary = np.array(["".join(rng.choice([*"abcdefghijklmnop"], 6)) for _ in range(20 * 21)])
    chosen = vocabulary[20 * hinted + rng.integers(20, size=hinted.shape)]
    return pd.Series([" ".join(text) for text in chosen], shares.index)
