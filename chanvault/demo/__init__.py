"""An imageboard of our own, for the demo, the tests and the benchmarks.

A `Site` holds boards and records their history, a `Crowd` posts on it, and an `Api` shows it as an engine would.
None of them does I/O or reads a clock; `chanvault.demo.server.Server` puts an `Api` on loopback.
"""

from chanvault.demo.api import Api, Response
from chanvault.demo.crowd import Crowd, Habits
from chanvault.demo.model import Board, Post, Thread, Upload
from chanvault.demo.site import Site
from chanvault.demo.words import marker_in
from chanvault.demo.yotsuba import YotsubaApi

__all__ = ["Api", "Board", "Crowd", "Habits", "Post", "Response", "Site", "Thread", "Upload", "YotsubaApi", "marker_in"]
