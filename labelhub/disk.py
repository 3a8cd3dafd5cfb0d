"""Whether the disk has room, for votes and for uploads."""

import shutil
import tempfile
from pathlib import Path

from django.conf import settings

FULL_BELOW_BYTES = 2**20
# Uploads leave this much for votes, or a tenth of a small disk.
RESERVE_BYTES = 2**28


def is_full() -> bool:
    """Whether the data folder has stopped taking writes, or is about to."""
    try:
        # Quotas and read-only mounts show only in a write.
        with tempfile.TemporaryFile(dir=settings.DATA_DIR, buffering=0) as probe:
            is_written = probe.write(bytes(4096)) == 4096
        return not is_written or free_bytes() < FULL_BELOW_BYTES
    except OSError:
        return True


def free_bytes() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def room_for_uploads() -> int:
    """An upload passes through the temporary folder on its way to the data folder."""
    return min(_spare_bytes(settings.DATA_DIR), _spare_bytes(tempfile.gettempdir()))


def _spare_bytes(folder: Path | str) -> int:
    usage = shutil.disk_usage(folder)
    return usage.free - min(RESERVE_BYTES, usage.total // 10)
