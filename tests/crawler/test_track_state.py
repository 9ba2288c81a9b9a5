"""The state machine of a track: its rules on random walks, its stored form, and its tables in the docs."""

from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from config.file_rules import ANY_FILE, FileRule
from crawler.schedule import track_state as events
from crawler.schedule.track_state import NEXT_VISIT, PRESENCE, Event, transition
from storage.queue import CaptureOptions, NextVisit, Presence, Reason, Track, Tracks
from storage.write import ensure_board
from tests.crawler.world import World

DOCS = Path(__file__).parents[2] / "docs/internals/track-states.md"
MIN_INTERVAL = 10
NOW = 1000
RULES = st.sampled_from([ANY_FILE, (FileRule(("mp4",), 8),)])
NEW = Track(supplier="sim", board_id=1, number=1, watch_board_id=1, options=CaptureOptions("none", False, []))

ids = st.integers(1, 3)
VALUES = {
    **dict.fromkeys(("now", "since"), st.just(NOW)),
    **dict.fromkeys(("thread_id", "missing"), ids),
    **dict.fromkeys(("watch_board_id", "ts", "reply_count", "absent_at", "changed_at", "modified"), st.none() | ids),
    **dict.fromkeys(("cyclic", "is_tail", "unconfirmed_loss", "whole", "unconditional", "full"), st.booleans()),
    **dict.fromkeys(("signature", "validator"), st.sampled_from("ab")),
    **dict.fromkeys(("weight", "delay", "back_off"), st.sampled_from([0.5, 20, 300])),
    "until": st.just(NOW + MIN_INTERVAL),
    "end_state": st.sampled_from(["pruned", "deleted", "gone"]),
    "options": st.builds(CaptureOptions, st.sampled_from(["none", "full"]), st.booleans(), st.just(["label"]), RULES),
}
EVENTS = {
    kind: st.builds(kind, **{field.name: VALUES[field.name] for field in fields(kind)})
    for kind in Event.__subclasses__()
}
walks = st.lists(st.one_of(*EVENTS.values()), min_size=10, max_size=30)


def after(track, *happened):
    for event in happened:
        track = transition(track, event, MIN_INTERVAL)
    return track


def axes(track):
    return track.reason, track.presence, track.next_visit


@pytest.fixture(scope="module")
def tracks(tmp_path_factory):
    with World(tmp_path_factory.mktemp("tracks")).archive as archive:
        assert ensure_board(archive, "sim", "a").id == NEW.board_id
        yield Tracks(archive)


def check_step(before, event, track):
    assert (track.signature is not None) == (track.presence is Presence.LISTED)
    assert (track.end_state is not None) == (track.presence is Presence.LEFT)
    assert track.next_visit is not NextVisit.FINAL_CHECK or track.presence is Presence.LEFT
    if track.due != before.due and track.fetched_at is not None:
        assert track.due >= track.fetched_at + MIN_INTERVAL
    if track.reason is not before.reason:
        assert isinstance(event, events.Followed) and (before.ignored or track.reason is Reason.NAMED)
    if before.ignored and not track.ignored:
        assert isinstance(event, events.Wanted | events.NeedsVisit | events.NeedsBackfill)
    if track.not_found > before.not_found:
        assert isinstance(event, events.NotFound)
    if isinstance(event, events.Failed):
        assert track._replace(fetched_at=before.fetched_at, failures=before.failures, due=before.due) == before


@settings(max_examples=60, deadline=None)
@given(walks)
def test_every_walk_keeps_the_rules_and_is_stored_as_it_is(tracks, walk):
    track = NEW
    for event in walk:
        before, track = track, after(track, event)
        check_step(before, event, track)
        tracks.save(track)
        assert tracks.find(track.board_id, track.number) == track


@settings(max_examples=5, deadline=None)
@given(st.tuples(*EVENTS.values()))
def test_every_state_is_reached_and_every_event_is_safe_in_it(tracks, one_of_each):
    reached, todo = {axes(NEW)}, [NEW]
    while todo:
        before = todo.pop()
        for event in one_of_each:
            check_step(before, event, track := after(before, event))
            tracks.save(track)
            assert tracks.find(track.board_id, track.number) == track
            if axes(track) not in reached:
                reached.add(axes(track))
                todo.append(track)
    possible = {(p, v) for p in Presence for v in NextVisit if v is not NextVisit.FINAL_CHECK or p is Presence.LEFT}
    assert {(presence, visit) for _, presence, visit in reached} == possible


@pytest.mark.parametrize(("states", "table"), [(Presence, PRESENCE), (NextVisit, NEXT_VISIT)])
def test_the_docs_show_the_tables(states, table):
    def cell(row, state):
        return "·" if row.get(state, state) is state else f"`{row[state].name}`"

    rows = [["Event", *(f"`{state.name}`" for state in states)], ["---"] * (len(states) + 1)]
    rows += [[f"`{event.__name__}`", *(cell(row, state) for state in states)] for event, row in table.items()]
    expected = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    assert expected in DOCS.read_text(encoding="utf-8").split("\n\n"), f"the table should be:\n{expected}"


def test_the_docs_explain_every_state():
    text = DOCS.read_text(encoding="utf-8")
    assert [state for state in (*Reason, *Presence, *NextVisit) if f"\n| `{state.name}` | " not in text] == []


@pytest.mark.parametrize(
    ("listed", "signature", "verdict", "tier", "weight", "presence", "visit"),
    [
        (0, None, None, 3, 5, Presence.UNLISTED, NextVisit.POLL),
        (1, "a", None, None, 0, Presence.LISTED, NextVisit.NEVER),
        (1, "", None, 2, 0, Presence.RECONSIDER, NextVisit.SWEEP),
        (1, "a", None, 1, 0.25, Presence.LISTED, NextVisit.BACKFILL),
        (0, None, "pruned", 1, 0.25, Presence.LEFT, NextVisit.FINAL_CHECK),
        (0, None, "deleted", 1, 20, Presence.LEFT, NextVisit.BACKFILL),
        (0, None, "deleted", 0, 0.25, Presence.LEFT, NextVisit.URGENT),
    ],
)
def test_rows_of_format_1_load(tracks, listed, signature, verdict, tier, weight, presence, visit):
    tracks.save(NEW)
    sql = "UPDATE tracks SET (listed, signature, verdict, tier, weight) = (?, ?, ?, ?, ?)"
    tracks.archive.run(sql, listed, signature, verdict, tier, weight)
    assert axes(tracks.find(1, 1)) == (Reason.WATCHED, presence, visit)


@pytest.mark.parametrize("link", [events.PostsStored(7), events.LeadFound(7)])
def test_a_takedown_does_what_the_ignored_event_does(tracks, link):
    tracks.save(track := after(NEW, link, events.FellOff("pruned", NOW)))
    tracks.ignore_thread(8)
    assert tracks.find(1, 1) == track
    tracks.ignore_thread(7)
    assert tracks.find(1, 1) == after(track, events.Ignored())


def test_needs_add_up_and_wait_for_the_least_interval():
    needs = events.NeedsVisit(3, since=100, whole=False), events.NeedsVisit(1, since=104), events.NeedsBackfill(99, 105)
    track = after(NEW, events.Answered(100), *needs)
    assert (track.next_visit, track.weight, track.since, track.due, track.whole) == (
        NextVisit.URGENT,
        4,
        101,
        110,
        True,
    )


def test_a_new_need_does_not_cut_a_back_off_short_but_a_pass_does():
    track = after(NEW, events.NeedsVisit(1, 0), events.Failed(100, back_off=500), events.NeedsVisit(1, 101))
    assert track.due == 600
    assert after(track, events.PassStarted(full=False)).due == 110


@pytest.mark.parametrize("sign_of_life", [events.PostsStored(1), events.NotModified(), events.Listed("a", False, None)])
def test_only_404s_in_a_row_end_a_thread(sign_of_life):
    assert events.is_end_confirmed(after(NEW, events.NotFound(), events.NotFound()), still_listed=False)
    interrupted = after(NEW, events.NotFound(), sign_of_life, events.NotFound())
    assert not events.is_end_confirmed(interrupted, still_listed=False)
