import logging
import re

_KEY = re.compile(r"(?<![0-9a-f])[0-9a-f]{24}(?![0-9a-f])")


class KeyHidingFormatter(logging.Formatter):
    """A campaign's key lets anyone join. It turns up in the paths of requests and of files."""

    def format(self, record: logging.LogRecord) -> str:
        return _KEY.sub("KEY", super().format(record))
