"""Trying a site with a few requests, to see whether capture would work there. Nothing is stored."""

from crawler.check.client import Client, Recorder
from crawler.check.report import Finding, Report, Step, Verdict
from crawler.check.run import check_target, check_targets, describe_site

__all__ = [
    "Client",
    "Finding",
    "Recorder",
    "Report",
    "Step",
    "Verdict",
    "check_target",
    "check_targets",
    "describe_site",
]
