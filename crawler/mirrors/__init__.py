"""Following other archives: their feeds, their files, and what they say of their own tags."""
