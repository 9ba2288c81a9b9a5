"""Alerts: messages about new posts that match a query, and about the archive's health."""

from publish.alerts.alerter import Alerter

__all__ = ["Alerter"]
