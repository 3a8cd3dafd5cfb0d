"""Tell bias from noise: what the votes say about each worker and about the whole campaign."""

from aggregation.diagnostics.axis import orient_sides
from aggregation.diagnostics.diagnosis import CrowdFindings, Diagnosis, diagnose
from aggregation.diagnostics.verdicts import VERDICTS
from aggregation.inference.alpha import krippendorff_alpha

__all__ = [
    "VERDICTS",
    "CrowdFindings",
    "Diagnosis",
    "diagnose",
    "krippendorff_alpha",
    "orient_sides",
]
