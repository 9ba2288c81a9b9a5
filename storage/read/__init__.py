"""The one reader, from which pages, search results, exports and feeds are made."""
