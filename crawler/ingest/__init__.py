"""Which thread and which post a response shows: diffing, storing, and joining the ends of a move."""
