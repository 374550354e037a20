"""The sections, in the order of the pages."""

from benchmarks import (
    audit,
    beats,
    classification,
    device,
    estimate,
    groups,
    labelling,
    large,
    parts,
    peers,
    reading,
    scale,
    selection,
    streams,
    subsets,
    toolbox,
)

SECTIONS = {
    "selectors": selection.SECTION,
    "any-model": subsets.SECTION,
    "parts": parts.SECTION,
    "classifiers": classification.SECTION,
    "few-labels": labelling.SECTION,
    "toolbox": toolbox.SECTION,
    "audit": audit.SECTION,
    "streams": streams.SECTION,
    "device": device.SECTION,
    "groups": groups.SECTION,
    "estimate": estimate.SECTION,
    "peers": peers.SECTION,
    "scale": scale.SECTION,
    "large-sets": large.SECTION,
    "beats": beats.SECTION,
    "reading": reading.SECTION,
}
MEASUREMENTS = {measurement.name: measurement for section in SECTIONS.values() for measurement in section.measurements}
