"""Brings in what other tools have saved. `detect.sources` recognises a path, and `batches.Import` stores it."""
