"""A platform's public keys, kept so that its key server need not answer for each arrival."""

import logging
import threading
import time
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import jwt

logger = logging.getLogger(__name__)

FRESH_SECONDS = 3600
TIMEOUT_SECONDS = 5
# How long into a fetch others than its starter wait for it. Each holds one of the server's threads.
COMPANY_SECONDS = 2
# Made-up key ids, or a server that is down, cause no more fetches than one in this time.
REST_SECONDS = 10
# The timeout is for each read, so a server that drips its reply could keep a fetch for ever.
GIVE_UP_SECONDS = 60


class Unreachable(Exception):
    pass


@dataclass
class _Fetch:
    started: float = field(default_factory=time.monotonic)
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def age(self) -> float:
        return time.monotonic() - self.started


class SigningKeys:
    """A known key is returned at once. Fetches run in the background, one at a time."""

    def __init__(self, url: str) -> None:
        self._client = jwt.PyJWKClient(url, cache_jwk_set=False, timeout=TIMEOUT_SECONDS)
        self._keys: dict[str | None, Any] = {}
        self._latest: _Fetch | None = None
        self._has_failed = False
        self._starting = threading.Lock()

    def find(self, key_id: str | None) -> Any:
        """Return the key, or None if the platform has no such key. Raise Unreachable if unsure."""
        if (key := self._keys.get(key_id)) is not None:
            self._fetch_if_older_than(REST_SECONDS if self._has_failed else FRESH_SECONDS)
            return key
        fetch, is_mine = self._fetch_if_older_than(0 if self._has_failed else REST_SECONDS)
        patience = TIMEOUT_SECONDS if is_mine else 0 if self._has_failed else COMPANY_SECONDS
        if not fetch.ended.wait(max(0, patience - fetch.age)) or self._has_failed:
            raise Unreachable
        return self._keys.get(key_id)

    def _fetch_if_older_than(self, seconds: float) -> tuple[_Fetch, bool]:
        """Return the latest fetch, and whether this call started it."""
        with self._starting:
            latest = self._latest
            if latest and latest.age < (seconds if latest.ended.is_set() else GIVE_UP_SECONDS):
                return latest, False
            self._latest = _Fetch()
            threading.Thread(target=self._fetch, args=[self._latest], daemon=True).start()
            return self._latest, True

    def _fetch(self, fetch: _Fetch) -> None:
        try:
            self._keys = {key.key_id: key.key for key in self._client.get_signing_keys()}
            self._has_failed = False
        except (jwt.PyJWTError, ValueError, OSError) as error:
            logger.error("Signing keys could not be fetched: %s", error)
            self._has_failed = True
        finally:
            fetch.ended.set()


@cache
def served_at(url: str) -> SigningKeys:
    return SigningKeys(url)
