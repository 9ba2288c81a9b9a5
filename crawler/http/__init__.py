"""Sending requests: rate limits, back-off, robots.txt and the network."""
