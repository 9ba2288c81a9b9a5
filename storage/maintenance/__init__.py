"""Keeping an archive sound: health, checks, backups and disk space."""
