"""Counts of posts by board and period, and how much of each period is held."""
