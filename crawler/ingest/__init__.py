"""Brings snapshots, records and the bytes of files into the archive, and joins the ends of a move.

`snapshot` and `record` each find their thread and posts (`match`, `pairing`) and put the posts in one form
(`incoming`). From there they share one path: `posts` has `diff` work out the changes, and `storage.write` applies them.
"""
