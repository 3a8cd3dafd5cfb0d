"""Turn crowd votes into labels, and see how the voters are biased. Needs no Django."""

from aggregation.adaptive import mark_adaptive
from aggregation.auditing import Audit, audit, full_audit
from aggregation.diagnostics import Diagnosis, diagnose
from aggregation.errors import InputError
from aggregation.groups import GroupComparison, compare_groups
from aggregation.inference import (
    LabelComparison,
    accuracy,
    agreement,
    compare_labels,
    label_shares,
)
from aggregation.intervals import Interval
from aggregation.methods import METHODS, create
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
from aggregation.methods.parameters import Parameter
from aggregation.methods.vi_bp import VIBP
from aggregation.methods.zencrowd import ZenCrowd
from aggregation.planning import Plan, plan

__all__ = [
    "CBCC",
    "DLA",
    "EBCC",
    "GLAD",
    "MACE",
    "METHODS",
    "VIBP",
    "Audit",
    "Auto",
    "ConfirmationBias",
    "DLAHistory",
    "DawidSkene",
    "Diagnosis",
    "GroupComparison",
    "InputError",
    "Interval",
    "LabelComparison",
    "MajorityVote",
    "Method",
    "Minimax",
    "Multi",
    "Parameter",
    "Plan",
    "ZenCrowd",
    "accuracy",
    "agreement",
    "audit",
    "compare_groups",
    "compare_labels",
    "create",
    "diagnose",
    "full_audit",
    "label_shares",
    "mark_adaptive",
    "plan",
]
