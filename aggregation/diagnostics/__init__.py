"""Tell bias from noise: what the votes say about each worker and about the whole campaign."""

from aggregation.diagnostics.agreement import krippendorff_alpha
from aggregation.diagnostics.axis import orient_sides
from aggregation.diagnostics.diagnosis import CrowdFindings, Diagnosis, diagnose
from aggregation.diagnostics.verdicts import VERDICTS

__all__ = [
    "VERDICTS",
    "CrowdFindings",
    "Diagnosis",
    "diagnose",
    "krippendorff_alpha",
    "orient_sides",
]
