"""Texts as TF-IDF features, in any script and in a time that long documents cannot stretch."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from aggregation.votes import Ints

# Past this many bytes in all, the longest texts are read only in part, but never less than that.
MOST_BYTES, LEAST_READ = 24_000_000, 240
# Finer features make up for having few examples, and cost too much where there are many.
MOST_BYTES_FOR_PAIRS, MOST_BYTES_FOR_PIECES = 4_000_000, 1_000_000
# Scripts that put no spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
OUTER_PUNCTUATION = r"^\pP+|\pP+$"


def readable(texts: pd.Series) -> pd.Series:
    """Return what will be read of the texts that are not blank, in the order of their index."""
    limit = _longest_read(pa.array(texts, pa.large_string()))
    read = texts if limit is None else texts.str.slice(0, limit)
    return read[read.str.strip().str.len() > 0].sort_index()


def features(texts: pd.Series) -> sparse.csr_array:
    """(texts, features) words, and where the texts are few, pairs and pieces of words."""
    if texts.empty:
        return sparse.csr_array((0, 0))
    read = pa.chunked_array(pa.array(texts, pa.large_string())).combine_chunks()
    size = pc.sum(pc.binary_length(read)).as_py()
    has_pairs = size <= MOST_BYTES_FOR_PAIRS
    word, starts = _words(read, 1 if has_pairs else 2)
    counts = _counts(word, starts)
    kinds = [sparse.hstack([counts, _pairs(word, starts)], format="csr") if has_pairs else counts]
    if size <= MOST_BYTES_FOR_PIECES:
        kinds.append(_pieces(read))
    weighed = [_weighed(kind) for kind in kinds]
    return weighed[0] if len(kinds) == 1 else sparse.hstack(weighed, format="csr") * 0.5**0.5


def _longest_read(texts: pa.Array) -> int | None:
    """The number of characters to cut the longest texts to, so that all fit in `MOST_BYTES`."""
    lengths = np.sort(pc.binary_length(texts).fill_null(0).to_numpy())
    if lengths.sum() <= MOST_BYTES:
        return None
    limits = (MOST_BYTES - lengths.cumsum() + lengths) // np.arange(len(lengths), 0, -1)
    limit = max(int(limits[np.argmax(limits < lengths)]), LEAST_READ)
    return int(limit * pc.sum(pc.utf8_length(texts)).as_py() / lengths.sum())


def _split(texts: pa.Array) -> tuple[Ints, Ints, pa.Array]:
    """Return a code for each run between spaces, where each text's codes start, and the runs."""
    runs = pc.utf8_split_whitespace(texts)
    coded = runs.flatten().dictionary_encode()
    return coded.indices.to_numpy(), runs.offsets.to_numpy(), coded.dictionary


def _words(texts: pa.Array, unspaced_length: int) -> tuple[Ints, Ints]:
    """Return each word's code, whatever its case and punctuation, and where each text's start."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.replace_substring_regex(texts, f"{UNSPACED}{{1,{unspaced_length}}}", r" \0 ")
    run, starts, runs = _split(texts)
    bare = pc.replace_substring_regex(pc.utf8_lower(runs), OUTER_PUNCTUATION, "")
    return bare.dictionary_encode().indices.to_numpy()[run], starts


def _counts(codes: Ints, starts: Ints) -> sparse.csr_array:
    shape = len(starts) - 1, codes.max(initial=0) + 1
    layout = np.ones(len(codes), np.float32), codes.astype(np.int32), starts.astype(np.int32)
    # Going through columns sorts each row in linear time.
    counts = sparse.csr_array(layout, shape=shape).tocsc()
    counts.sum_duplicates()
    return counts.tocsr()


def _pairs(word: Ints, starts: Ints) -> sparse.csr_array:
    following = np.append(word[1:], -1).astype(np.int64)
    following[starts[1:] - 1] = -1
    return _counts(pd.factorize(following << 32 | word)[0], starts)


def _pieces(texts: pa.Array) -> sparse.csr_array:
    """Count stretches of three to five characters. Each distinct word is cut up only once."""
    run, starts, runs = _split(texts)
    cutter = HashingVectorizer(
        analyzer="char_wb",
        ngram_range=(3, 5),
        lowercase=False,
        n_features=2**20,
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    )
    return _counts(run, starts) @ sparse.csr_array(cutter.transform(runs.to_pylist()))


def _weighed(counts: sparse.csr_array) -> sparse.csr_array:
    """A feature of one text alone cannot link it to another, so it is dropped."""
    is_shared = np.bincount(counts.indices, minlength=counts.shape[1]) > 1
    weighed = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    return sparse.csr_array(weighed)[:, np.flatnonzero(is_shared)]
