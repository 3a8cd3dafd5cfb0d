"""The table of methods. A new method is one module and one line here."""

from typing import Any

from aggregation.errors import InputError
from aggregation.methods.auto import Auto
from aggregation.methods.base import Method
from aggregation.methods.cbcc import CBCC
from aggregation.methods.confirmation_bias import ConfirmationBias
from aggregation.methods.dawid_skene import DawidSkene
from aggregation.methods.dla import DLA, DLAHistory
from aggregation.methods.ebcc import EBCC
from aggregation.methods.glad import GLAD
from aggregation.methods.mace import MACE
from aggregation.methods.majority import MajorityVote
from aggregation.methods.minimax import Minimax
from aggregation.methods.multi import Multi
from aggregation.methods.vi_bp import VIBP
from aggregation.methods.zencrowd import ZenCrowd

_CLASSES: list[type[Method]] = [
    Auto,
    MajorityVote,
    DLA,
    DLAHistory,
    ConfirmationBias,
    DawidSkene,
    GLAD,
    MACE,
    ZenCrowd,
    Multi,
    VIBP,
    Minimax,
    CBCC,
    EBCC,
]
METHODS = {method.name: method for method in _CLASSES}


def create(name: str, **options: Any) -> Method:
    """Return the method called `name`, ready to fit."""
    if name not in METHODS:
        raise InputError(f"There is no method '{name}'. Choose from: {', '.join(METHODS)}.")
    allowed = [*METHODS[name].parameters(), *METHODS[name].other_options]
    if unknown := [option for option in options if option not in allowed]:
        raise InputError(f"{name} has no option '{unknown[0]}'. It takes: {', '.join(allowed)}.")
    return METHODS[name](**options)
