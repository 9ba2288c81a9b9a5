"""The pages of an archive. One set of templates serves the static site and the web interface."""

from publish.pages.links import Link, Links
from publish.pages.render import Page
from publish.pages.site import Pages

__all__ = ["Link", "Links", "Page", "Pages"]
