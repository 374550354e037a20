"""A detector's events are scored against a log's own labels."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from tsinsight.io.samples import Stretch
from tsinsight.streams.events import Event

_SECONDS_AN_HOUR = 3600


def score_events(
    events: Sequence[Event], truth: Sequence[Stretch], classes: Collection[str], seconds: float | None
) -> dict[str, Any]:
    """An event is right if it shares over half of itself, or of a shorter stretch, with a stretch of its label.

    Only the stretches of `classes` are to be found. Events spell their labels as those do.
    """
    wanted, found, right = [stretch for stretch in truth if stretch.label in classes], set(), set()
    for event, stretch, shared in _overlaps(events, wanted):
        if 2 * shared > min(event.end - event.start, stretch.end - stretch.start):
            found.add(stretch)
            right.add(event)
    false_alarms = len(events) - len(right)
    return {
        "labelled_stretches": len(wanted),
        "precision": len(right) / len(events) if events else None,
        "recall": len(found) / len(wanted) if wanted else None,
        "false_alarms": false_alarms,
        "false_alarms_per_hour": false_alarms * _SECONDS_AN_HOUR / seconds if seconds else None,
    }


def score_states(events: Sequence[Event], truth: Sequence[Stretch], classes: Collection[str]) -> dict[str, Any]:
    """Time without a label, or with one outside `classes`, cannot be right, and is left out."""
    wanted = [stretch for stretch in truth if stretch.label in classes]
    samples = sum(stretch.end - stretch.start for stretch in wanted)
    right = sum(shared for _, _, shared in _overlaps(events, wanted))
    return {"labelled_stretches": len(wanted), "share_of_time": right / samples if samples else None}


def _overlaps(events: Sequence[Event], truth: Sequence[Stretch]) -> Iterator[tuple[Event, Stretch, int]]:
    """Give each event with each stretch of its label that it meets, and the samples that they share."""
    ends = [stretch.end for stretch in truth]
    for event in events:
        place = bisect_right(ends, event.start)
        while place < len(truth) and (stretch := truth[place]).start < event.end:
            if stretch.label == event.label:
                yield event, stretch, min(event.end, stretch.end) - max(event.start, stretch.start)
            place += 1
