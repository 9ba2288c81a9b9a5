"""Erasing posts and files, and keeping them from being stored again."""
