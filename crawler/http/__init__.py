"""Requests on their way: budgets, back-off, robots.txt and the network."""
