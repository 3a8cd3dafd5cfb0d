import io
import zipfile

import pandas as pd
import pytest

from annotation import exports


@pytest.fixture
def table(db):
    """Export as CSV, and read every cell back as text."""

    def read(campaign, what, **options):
        content = b"".join(exports.export(campaign, what, **options).blocks)
        return pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)

    return read


@pytest.fixture
def unpack(tmp_path):
    def unpack(campaign, **options):
        file = exports.export(campaign, "bundle", **options)
        zipfile.ZipFile(io.BytesIO(b"".join(file.blocks))).extractall(tmp_path / "bundle")
        return tmp_path / "bundle"

    return unpack


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    import datasets  # Reads those variables when it is imported.

    return lambda folder: datasets.load_dataset(str(folder), cache_dir=tmp_path / "cache")["train"]
