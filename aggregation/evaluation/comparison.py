"""Cross-validate one classifier per set of labels, and score them all alike."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec

import numpy as np
import pandas as pd

from aggregation.errors import InputError
from aggregation.evaluation.measures import measure
from aggregation.evaluation.sketch_features import sketch_features

COLUMNS = ["method", "against", "measure", "value", "low", "high", "items"]
UNLABELLED = -1


def is_installed() -> bool:
    """Whether the libraries of the `evaluate` extra are there."""
    return all(find_spec(name) for name in ("imblearn", "sklearn", "xgboost"))


def evaluate(
    contents: pd.Series,
    labels: Mapping[str, pd.Series],
    truth: pd.Series | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
    progress: Callable[[float], object] | None = None,
) -> pd.DataFrame:
    """Train a classifier on each method's labels and score its held-out predictions.

    `contents` holds a text or a list of strokes for each task. An item that a method left tied
    trains nothing but is still predicted, so all methods meet `truth` on the same items. So is one
    whose label is too rare to learn, as the ends of a long scale often are.
    """
    if not is_installed():
        raise InputError('Evaluation needs an optional extra: pip install "labelhub[evaluate]"')
    from aggregation.evaluation.classifier import train_and_predict

    if folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {folds}.")
    if not labels:
        raise InputError("There are no labels to evaluate: name at least one method.")
    tasks, inputs, copy_of = _inputs(contents)
    classes = _classes(labels, truth)
    codes = {name: _codes(given, tasks, classes, name) for name, given in labels.items()}
    learned = {name: _learnable(codes[name], copy_of, classes, name, folds) for name in labels}
    references = {}
    if truth is not None and truth.notna().any():
        references["truth"] = _codes(truth, tasks, classes, "the truth")

    tables = []
    for done, (name, own) in enumerate(codes.items()):
        fold_of, probas = _deal(own, copy_of, folds, seed), np.zeros((len(tasks), len(classes)))
        for fold in range(folds):
            test = fold_of == fold
            train = ~test & np.isin(own, learned[name])
            targets = np.searchsorted(learned[name], own[train])
            predicted = train_and_predict(inputs[train], targets, inputs[test], seed)
            probas[np.ix_(test, learned[name])] = predicted
            if progress:
                progress((done * folds + fold + 1) / (len(codes) * folds))
        for against, actual in ({"own labels": own} | references).items():
            known = actual != UNLABELLED
            table = measure(actual[known], probas[known], seed)
            tables.append(table.assign(method=name, against=against, items=known.sum()))
    return pd.concat(tables, ignore_index=True)[COLUMNS]


def _classes(labels: Mapping[str, pd.Series], truth: pd.Series | None) -> pd.Index:
    given = pd.concat(labels.values()).dropna().astype(object)
    # A truth that shares two labels is spelled as the methods' are, and its others are just rare.
    if truth is not None and truth[truth.isin(given)].nunique() >= 2:
        given = pd.concat([given, truth.dropna().astype(object)])
    return pd.Index(given.unique()).sort_values(key=lambda index: index.astype(str))


def _inputs(contents: pd.Series) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """The tasks with content, what the classifier sees of each, and a code shared by copies."""
    _refuse_repeats(contents, "the items")
    contents = contents.dropna().sort_index(key=lambda index: index.astype(str))
    is_text = np.array([isinstance(content, str) for content in contents], dtype=bool)
    texts = contents[is_text].map(lambda text: " ".join(text.lower().split()))
    texts = texts[texts != ""]
    sketches = {
        task: list(sketch_features(strokes).values())
        for task, strokes in contents[~is_text].items()
        if _has_points(task, strokes)
    }
    if sketches and len(texts):
        raise InputError("The items mix texts and sketches. Evaluate one kind at a time.")
    if sketches:
        features = np.array(list(sketches.values()))
        copy_of = np.unique(features, axis=0, return_inverse=True)[1].ravel()
        return pd.Index(list(sketches)), features, copy_of
    if texts.empty:
        raise InputError("No item has a text or a sketch for a classifier to learn from.")
    return texts.index, texts.to_numpy(dtype=object), pd.factorize(texts)[0]


def _has_points(task: object, strokes: list[dict]) -> bool:
    try:
        sizes = [len(stroke["coords"]) for stroke in strokes]
    except (TypeError, KeyError):
        raise InputError(f"Item {task!r} is neither a text nor a list of strokes.") from None
    if any(size % 2 for size in sizes):
        raise InputError(f"Item {task!r} has a stroke with an odd number of coordinates.")
    return any(sizes)


def _refuse_repeats(series: pd.Series, source: str) -> None:
    if series.index.has_duplicates:
        task = series.index[series.index.duplicated()].tolist()[0]
        raise InputError(f"Task {task!r} occurs more than once in {source}.")


def _codes(given: pd.Series, tasks: pd.Index, classes: pd.Index, source: str) -> np.ndarray:
    _refuse_repeats(given, source)
    if not given.index.isin(tasks).any():
        raise InputError(f"No task id in {source} matches an item that has a text or a sketch.")
    given = given.astype(object).reindex(tasks)
    codes = classes.get_indexer(pd.Index(given))
    strange = given[given.notna() & (codes == UNLABELLED)]
    if len(strange):
        raise InputError(
            f"No method gave any item the label {strange.iloc[0]!r}, which {source} has, so no "
            f"classifier can learn it. Their labels are {', '.join(map(repr, classes))}."
        )
    return codes


def _learnable(
    codes: np.ndarray, copy_of: np.ndarray, classes: pd.Index, name: str, folds: int
) -> np.ndarray:
    """The codes of the labels that have enough distinct items. There must be two."""
    if len(classes) < 2:
        raise InputError("A classifier needs items of two labels, and the methods gave fewer.")
    strata = _strata(codes, copy_of)
    counts = np.bincount(strata[strata != UNLABELLED], minlength=len(classes))
    # SMOTE draws between two items of a class, so every training part must keep two.
    needed = max(folds, 4)
    if np.sum(counts >= needed) < 2:
        rare = int(np.argmax(counts < needed))
        raise InputError(
            f"{name} gave the label {classes.tolist()[rare]!r} to only {counts[rare]} of the "
            f"distinct items, and {folds}-fold cross-validation needs at least {needed} of "
            "each of two labels."
        )
    return np.flatnonzero(counts >= needed)


def _deal(codes: np.ndarray, copy_of: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Give each item a fold, evenly by class. Copies share one, or they would leak the answer."""
    strata = _strata(codes, copy_of)
    order = np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))
    return (np.argsort(order) % folds)[copy_of]


def _strata(codes: np.ndarray, copy_of: np.ndarray) -> np.ndarray:
    return pd.Series(codes).groupby(copy_of).max().to_numpy()
