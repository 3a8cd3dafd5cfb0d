"""Draw texts and models' labels that say something about the truth."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

VOCABULARY, TELLING_WORDS = 30_000, 20
TEXTS_AT_ONCE = 2_000


def simulate_predictions(
    truth: pd.Series, accuracies: Sequence[float], seed: int = 0
) -> pd.DataFrame:
    """One model for each accuracy, as task, worker, label. They err independently."""
    rng = np.random.default_rng(seed)
    frames = [
        pd.DataFrame({"task": truth.index, "worker": f"m{n}", "label": _blurred(truth, each, rng)})
        for n, each in enumerate(accuracies, start=1)
    ]
    return pd.concat(frames, ignore_index=True)


def simulate_texts(
    truth: pd.Series,
    *,
    words: int = 12,
    telling: float = 0.2,
    accuracy: float = 1,
    first_letter: str = "a",
    seed: int = 0,
) -> pd.Series:
    """Made-up words, of which the share `telling` belong to a label: the true one, by `accuracy`.

    The alphabet starts at `first_letter`. From Thai on in Unicode, words have no spaces between.
    """
    rng = np.random.default_rng(seed)
    label = pd.factorize(_blurred(truth, accuracy, rng))[0]
    letters, lengths, space = (20, (3, 9), " ") if first_letter < "\u0e00" else (40, (2, 4), "")
    spelled = rng.integers(letters, size=(VOCABULARY, lengths[1])) + ord(first_letter)
    spelled[np.arange(lengths[1]) >= rng.integers(*lengths, size=(VOCABULARY, 1))] = 0
    vocabulary = spelled.astype(np.uint32).view(f"U{lengths[1]}").ravel().astype(object)
    parts = []
    for own in np.array_split(label, len(label) // TEXTS_AT_ONCE + 1):
        shape = len(own), words
        # Common words are as much commoner than rare ones as in real text.
        usual = (VOCABULARY ** rng.random(shape)).astype(int) - 1
        of_label = -1 - own[:, None] * TELLING_WORDS - rng.integers(TELLING_WORDS, size=shape)
        drawn = vocabulary[np.where(rng.random(shape) < telling, of_label, usual)]
        parts.append(pd.Series([space.join(row) for row in drawn.tolist()], dtype="str"))
    return pd.concat(parts).set_axis(truth.index).rename("text")


def _blurred(truth: pd.Series, accuracy: float, rng: np.random.Generator) -> pd.Index:
    codes, labels = pd.factorize(truth, sort=True)
    shift = rng.integers(1, max(len(labels), 2), len(codes)) * (rng.random(len(codes)) >= accuracy)
    return labels[(codes + shift) % len(labels)]
