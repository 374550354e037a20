"""A local search swaps a prototype for another series while an objective rises.

Each series remembers its two nearest friends and enemies among the prototypes. As in FasterPAM (Schubert
and Rousseeuw, 2021), one walk over a candidate's distances then prices its swap with every prototype.
"""

from typing import Any, NamedTuple

import numpy as np

from tsinsight.data.series import Indices
from tsinsight.selection.shortlist import Lists, Neighborhood
from tsinsight.simd.compiling import inlined, kernel, subroutine
from tsinsight.support import progress

_SHARPNESS = 10.0
_TILE_ENTRIES = 5 * 10**6
_FRIEND, _ENEMY = 0, 1


class _State(NamedTuple):
    labels: Any
    members: Any  # the prototype in each slot
    slot_of: Any  # per series, or -1
    spare: Any  # per class, the prototypes that it has beyond its floor
    near: Any  # (n, friend or enemy, first or second) distances
    near_slots: Any  # their slots; -1 where the distance is only the end of the series' list
    removal: Any  # per slot, the change in the objective if it were emptied
    change: Any


@inlined
def _merit(friend: float, enemy: float, margin: bool) -> float:
    """A series adds a smooth step on its margin to the objective or, for medoids, minus its distance."""
    if not margin:
        return -friend
    if friend == enemy:
        return 0.0
    if max(friend, enemy) == np.inf:
        return (1.0 if friend < enemy else -1.0) * _SHARPNESS / (1 + _SHARPNESS)
    return _SHARPNESS * (enemy - friend) / (friend + enemy + _SHARPNESS * abs(enemy - friend))


@inlined
def _side_merit(side: int, own: float, other: float, margin: bool) -> float:
    return _merit(own, other, margin) if side == _FRIEND else _merit(other, own, margin)


@inlined
def _span(lists: Lists, row: int) -> tuple[int, int, int]:
    """Return where the row's distances start, where its row numbers start, and how many there are."""
    start = lists.starts[row]
    return start, 0 if lists.complete else start, lists.starts[row + 1] - start


@subroutine
def _rescan(row: int, around: Neighborhood, state: _State, margin: bool) -> None:
    near, slots, lists = state.near[row], state.near_slots[row], around.of_series
    for side in (_FRIEND, _ENEMY):
        near[side, 0] = near[side, 1] = around.reach[row, side]
        slots[side, 0] = slots[side, 1] = -1
    start, _, count = _span(lists, row)
    for place in range(len(state.members) if lists.complete else count):
        other = state.members[place] if lists.complete else lists.rows[start + place]
        slot = state.slot_of[other]
        if slot < 0 or (margin and other == row):
            continue
        distance = lists.distances[start + (other if lists.complete else place)]
        side = _FRIEND if state.labels[other] == state.labels[row] else _ENEMY
        if distance < near[side, 0]:
            near[side, 1], slots[side, 1] = near[side, 0], slots[side, 0]
            near[side, 0], slots[side, 0] = distance, slot
        elif distance < near[side, 1]:
            near[side, 1], slots[side, 1] = distance, slot


@subroutine
def _price_removals(state: _State, margin: bool) -> None:
    for slot in range(len(state.removal)):
        state.removal[slot] = 0.0
    for row in range(len(state.near)):
        near = state.near[row]
        now = _merit(near[_FRIEND, 0], near[_ENEMY, 0], margin)
        for side in (_FRIEND, _ENEMY):
            if state.near_slots[row, side, 0] >= 0:
                without = _side_merit(side, near[side, 1], near[1 - side, 0], margin)
                state.removal[state.near_slots[row, side, 0]] += without - now


@subroutine
def _best_swap(candidate: int, lists: Lists, state: _State, margin: bool) -> tuple[float, int]:
    change, label, gain = state.change, state.labels[candidate], 0.0
    for slot in range(len(change)):
        change[slot] = state.removal[slot]
    start, first_row, count = _span(lists, candidate)
    for place in range(count):
        row, distance = lists.rows[first_row + place], lists.distances[start + place]
        side = _FRIEND if state.labels[row] == label else _ENEMY
        if distance >= state.near[row, side, 1] or (margin and row == candidate):
            continue
        own, other = state.near[row, side, 0], state.near[row, 1 - side, 0]
        closer = min(own, distance)
        added = _side_merit(side, closer, other, margin) - _side_merit(side, own, other, margin)
        gain += added
        # `removal` priced the loss of this series' nearest prototypes without the candidate to fall back on.
        if state.near_slots[row, side, 0] >= 0:
            second = state.near[row, side, 1]
            cushion = _side_merit(side, distance, other, margin) - _side_merit(side, second, other, margin)
            change[state.near_slots[row, side, 0]] += cushion - added
        if state.near_slots[row, 1 - side, 0] >= 0:
            second = state.near[row, 1 - side, 1]
            cushion = _side_merit(side, closer, second, margin) - _side_merit(side, own, second, margin)
            change[state.near_slots[row, 1 - side, 0]] += cushion - added
    best, best_slot = -np.inf, -1
    for slot in range(len(change)):
        leaving = state.labels[state.members[slot]]
        if change[slot] > best and (leaving == label or state.spare[leaving] > 0):
            best, best_slot = change[slot], slot
    return gain + best, best_slot


@kernel
def _try_candidates(
    candidates: Any, around: Neighborhood, state: _State, margin: bool, tolerance: float, first_call: bool
) -> int:
    if first_call:
        for row in range(len(state.near)):
            _rescan(row, around, state, margin)
        _price_removals(state, margin)
    swaps, lists = 0, around.of_candidates
    for candidate in candidates:
        if state.slot_of[candidate] >= 0:
            continue
        gain, slot = _best_swap(candidate, lists, state, margin)
        if not gain > tolerance:
            continue
        leaving = state.members[slot]
        state.members[slot], state.slot_of[leaving], state.slot_of[candidate] = candidate, -1, slot
        state.spare[state.labels[leaving]] -= 1
        state.spare[state.labels[candidate]] += 1
        for mover in (leaving, candidate):
            start, first_row, count = _span(lists, mover)
            for place in range(count):
                row = lists.rows[first_row + place]
                side = _FRIEND if state.labels[row] == state.labels[mover] else _ENEMY
                if lists.distances[start + place] <= state.near[row, side, 1]:
                    _rescan(row, around, state, margin)
        _price_removals(state, margin)
        swaps += 1
    return swaps


def improve(
    around: Neighborhood, labels: Indices, start: Indices, floors: Indices, random: Any, *, margin: bool
) -> Indices:
    """Swap from `start` until no swap helps. The objective is the margin's or else the medoids'."""
    total = len(labels)
    slot_of = np.full(total, -1, np.intp)
    slot_of[start] = np.arange(len(start))
    state = _State(
        labels,
        start.copy(),
        slot_of,
        np.bincount(labels[start], minlength=len(floors)) - floors,
        np.empty((total, 2, 2)),
        np.empty((total, 2, 2), np.intp),
        np.empty(len(start)),
        np.empty(len(start)),
    )
    # Far above the rounding of the sums, so that no two sets can each look better than the other.
    tolerance = 1e-12 * total * (1.0 if margin else float(around.reach[:, _FRIEND].max()))
    order = random.permutation(around.candidates)
    tiles = np.array_split(order, min(len(order), 1 + len(order) * total // _TILE_ENTRIES))
    calls = quiet = 0
    with progress.task("Swapping prototypes", None) as advance:
        while quiet < len(tiles):
            swaps = _try_candidates(tiles[calls % len(tiles)], around, state, margin, tolerance, calls == 0)
            calls, quiet = calls + 1, 0 if swaps else quiet + 1
            advance(1)
    return np.sort(state.members)
