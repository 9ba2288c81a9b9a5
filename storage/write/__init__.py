"""The one writer of boards, threads, posts and files."""
