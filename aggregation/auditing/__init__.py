"""Audit models' labels against people's votes."""

from aggregation.auditing.report import Audit, audit, full_audit

__all__ = ["Audit", "audit", "full_audit"]
