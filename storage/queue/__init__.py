"""The crawler's queue and memory."""
