"""Typicality, as its module's docstring defines it, and the detector of docs/reference/streams.md, plainly."""

import naive_parts
import numpy as np


def roughness(x):
    x = x[~np.isnan(x[:, 0])]
    return (np.diff(x, axis=0) ** 2).sum() / max(1, len(x) - 1)


def scales(raw, y, classes):
    usual = np.median(raw)
    shares = [np.sum(y == label) ** 2 / (np.sum(y == label) ** 2 + 9) for label in classes]
    return {c: np.median(raw[y == c]) ** s * usual ** (1 - s) for c, s in zip(classes, shares, strict=True)}


def ranked(raw, y, raw_queries, predicted, judged=None):
    scale = scales(raw, y, np.unique(y))
    scores = [value / scale[label] for value, label in judged or zip(raw, y, strict=True)]
    found = []
    for value, label in zip(raw_queries, predicted, strict=True):
        score = value / scale[label]
        tail = min(1, max(scores) / score) ** 4 if score else 1
        found.append(tail * (1 + sum(other >= score for other in scores)) / (1 + len(scores)))
    return np.array(found)


def by_distance(D, y, kept, D_queries, predict, X, queries):
    """D and D_queries hold the distances to all training series, of which the rows `kept` are prototypes."""

    def to_class(i, label):
        return min((D[i, j] for j in kept if j != i and y[j] == label), default=np.inf)

    raw, predicted = np.array([to_class(i, label) for i, label in enumerate(y)]), predict(queries)
    given = [y[i] if i in kept else label for i, label in enumerate(predict(X))]
    judged = [(to_class(i, label), label) for i, label in enumerate(given) if to_class(i, label) < np.inf]
    roughest = max(map(roughness, X))
    raw_queries = [
        min(row[j] for j in kept if y[j] == label) * max(1, roughness(query) / roughest)
        for row, label, query in zip(D_queries, predicted, queries, strict=True)
    ]
    return ranked(raw[np.isfinite(raw)], y[np.isfinite(raw)], raw_queries, predicted, judged)


def by_probes(parts, X, y, queries, predicted):
    stride = next(odd for odd in range(1, 999, 2) if len(range(0, parts.feature_count, odd)) <= 128)
    known, new = (np.array([naive_parts.features(parts, x)[::stride] for x in side]) for side in (X, queries))
    others = ~np.eye(len(y), dtype=bool)
    gaps = np.array([abs(known[i] - known[others[i] & (y == y[i])].mean(axis=0)) for i in range(len(y))])
    raw = np.array([np.mean(gaps[i] / (gaps[others[i]].mean(axis=0) + 0.01)) for i in range(len(y))])
    new_gaps = [abs(probes - known[y == label].mean(axis=0)) for probes, label in zip(new, predicted, strict=True)]
    return ranked(raw, y, (new_gaps / (gaps.mean(axis=0) + 0.01)).mean(axis=1), predicted)


def events(model, stream, window, hop, reject, ignore=()):
    """A window at a time, from the offline answers."""
    found, pending, free_from = [], None, 0
    for start in range(0, len(stream) - window + 1, hop):
        if pending and start - pending[1] > 0.75 * window:
            found.append(pending[1:])
            pending, free_from = None, pending[2]
        x = stream[None, start : start + window]
        label, typicality = model.predict(x)[0], model.typicality(x)[0]
        if start >= free_from and label not in ignore and typicality >= reject:
            query = model.prepare(x)
            score = model.require_typicality().score(query, model.nonconformity(query))[0]
            if hasattr(model, "n_part_features_"):
                score /= model.predict_proba(x).max() ** 4
            if not pending or score < pending[0]:
                pending = (score, start, start + window, label, typicality)
    return [*found, pending[1:]] if pending else found


def states(model, stream, window, hop):
    """A class takes over once it has led by half a window's worth over some run of windows since the last change."""
    starts = np.arange(0, len(stream) - window + 1, hop)
    X = np.array([stream[start : start + window] for start in starts])
    chances, typicality = model.predict_proba(X), model.typicality(X)
    code, settled, firsts, codes = list(model.classes_).index(model.predict(X[:1])[0]), 0, [0], []
    for last in range(len(X)):
        runs = [
            (round((chances[first : last + 1, other] - chances[first : last + 1, code]).sum(), 3), -other, first)
            for other in range(len(model.classes_))
            for first in range(settled, last + 1)
        ]
        lead, other, first = max(runs)
        if lead * hop >= 0.999 * window / 2:
            if (first - firsts[-1]) * hop >= window / 2:
                firsts.append(first)
                codes.append(code)
            code, settled = -other, last + 1
    edges = [0, *(starts[first] + (window - hop) // 2 for first in firsts[1:]), len(stream)]
    means = [part.mean() for part in np.split(typicality, firsts[1:])]
    return list(zip(edges[:-1], edges[1:], model.classes_[[*codes, code]], means, strict=True))
