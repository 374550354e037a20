"""Slow, obvious versions of the methods. They share no code with the package, and see only matrices and lists."""

import math

import numpy as np


def as_steps(series):
    steps = np.asarray(series, float).reshape(len(series), -1)
    return steps[~np.isnan(steps).all(axis=1)]


def cost_table(a, b, radius):
    a, b = as_steps(a), as_steps(b)
    n, m = len(a), len(b)
    costs = ((a[:, None] - b[None]) ** 2).sum(axis=2).tolist()
    table = [[math.inf] * (m + 1) for _ in range(n + 1)]
    table[0][0] = 0.0
    for i in range(n):
        for j in range(m):
            if radius is None or -radius - max(0, n - m) <= j - i <= radius + max(0, m - n):
                table[i + 1][j + 1] = costs[i][j] + min(table[i][j], table[i][j + 1], table[i + 1][j])
    return table


def dtw(a, b, radius=None):
    return math.sqrt(cost_table(a, b, radius)[-1][-1])


def dtw_matrix(X, Y, radius=None):
    return np.array([[dtw(a, b, radius) for b in Y] for a in X])


def path(a, b, radius):
    table = cost_table(a, b, radius)
    i, j, pairs = len(table) - 1, len(table[0]) - 1, []
    while i:
        pairs.append((i - 1, j - 1))
        i, j = min([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=lambda cell: table[cell[0]][cell[1]])
    return pairs


def nearest(D, row, k=1, among=None):
    others = [other for other in (range(len(D)) if among is None else among) if other != row]
    return sorted(others, key=lambda other: (D[row, other], other))[:k]


def vote(labels):
    return max(labels, key=labels.count, default=None)


def good_and_bad(D, y, k=1):
    good, bad = np.zeros((2, len(y)), int)
    for row in range(len(y)):
        for other in nearest(D, row, k):
            (good if y[row] == y[other] else bad)[other] += 1
    return good, bad


def count_right(D, y, voters, kept):
    return sum(y[other] == y[voter] for voter in voters for other in nearest(D, voter, 1, kept))


def best_window(matrices, y):
    everyone = range(len(y))
    return max(matrices, key=lambda radius: (count_right(matrices[radius], y, everyone, everyone), -radius))


def award(X, y, matrices, budget, voters, lots, floor=1):
    """The removal order and the radius after each removal. With one matrix, this is Naive Rank."""
    radii = [radius for radius in sorted(matrices) if radius >= best_window(matrices, y)]
    kept, order, windows = list(range(len(y))), [], []

    def may_go(row):
        return sum(y[other] == y[row] for other in kept) > floor

    def remove(row):
        kept.remove(row)
        order.append(row)

    for row in range(len(y)):
        duplicate = any(y[other] == y[row] and np.array_equal(X[other], X[row]) for other in range(row))
        if duplicate and len(kept) > budget and may_go(row):
            remove(row)
            windows.append(radii[0])
    voting = kept if voters == "kept" else list(range(len(y)))
    while len(kept) > budget:
        D = matrices[radii[0]]
        score, closeness = dict.fromkeys(kept, 0), {row: [] for row in kept}
        for voter in voting:
            for row in nearest(D, voter, 1, kept):
                score[row] += 1 if y[row] == y[voter] else -2
                closeness[row].append(1 / (D[voter, row] * D[voter, row]) if D[voter, row] else math.inf)
        remove(min(filter(may_go, kept), key=lambda row: (score[row], math.fsum(closeness[row]), lots[row])))
        if radii[1:] and count_right(matrices[radii[1]], y, voting, kept) > count_right(D, y, voting, kept):
            radii.pop(0)
        windows.append(radii[0])
    return order, windows


def margin_objective(D, y, kept):
    total = 0.0
    for row in range(len(y)):
        a = min((D[row, other] for other in kept if other != row and y[other] == y[row]), default=math.inf)
        b = min((D[row, other] for other in kept if y[other] != y[row]), default=math.inf)
        z = 10 * (0 if a == b else -1 if a == math.inf else 1 if b == math.inf else (b - a) / (a + b))
        total += z / (1 + abs(z))
    return total


def medoid_objective(D, y, kept):
    return -sum(min(D[row, other] for other in kept if y[other] == y[row]) for row in range(len(y)))


def cnn(D, y, order):
    kept = [next(row for row in order if y[row] == label) for label in set(y)]
    size = 0
    while size < len(kept):
        size = len(kept)
        for row in order:
            if row not in kept and y[nearest(D, row, 1, kept)[0]] != y[row]:
                kept.append(row)
    return sorted(kept)


def wins_vote(D, y, row, kept):
    return bool(vote([y[other] for other in nearest(D, row, 3, kept)]) == y[row])


def enn(D, y):
    return [row for row in range(len(y)) if wins_vote(D, y, row, None)]


def enemy_distance(D, y, row, kept):
    return min((D[row, other] for other in kept if y[other] != y[row]), default=math.inf)


def drop3(D, y):
    kept = enn(D, y)
    for row in sorted(kept, key=lambda row: -enemy_distance(D, y, row, kept)):
        associates = [voter for voter in range(len(y)) if row in nearest(D, voter, 3, kept)]
        without = [other for other in kept if other != row]
        if sum(wins_vote(D, y, a, without) - wins_vote(D, y, a, kept) for a in associates) >= 0:
            kept = without
    return kept


def icf(D, y):
    kept, size = enn(D, y), None
    while size != len(kept):
        size = len(kept)
        local = {x: {z for z in kept if z != x and D[x, z] < enemy_distance(D, y, x, kept)} for x in kept}
        kept = [x for x in kept if len(local[x]) <= sum(x in members for members in local.values())]
    return kept


def wilson(hits, trials, z):
    if not trials:
        return 0.0, 1.0
    p = hits / trials
    spread = z * math.sqrt(p * (1 - p) / trials + z * z / (4 * trials * trials))
    return tuple((p + z * z / (2 * trials) + sign * spread) / (1 + z * z / trials) for sign in (-1, 1))


def ib3(D, y, random):
    records, seen = {}, []

    def frequency(row, z):
        return wilson(seen.count(y[row]), len(seen), z)

    def acceptable():
        return [row for row in sorted(records) if wilson(*records[row], 0.9)[0] > frequency(row, 0.9)[1]]

    for row in random.permutation(len(y)):
        seen.append(y[row])
        stored = sorted(records)
        if stored:
            judge = nearest(D, row, 1, acceptable())[0] if acceptable() else stored[random.randint(len(stored))]
            for other in stored:
                if D[row, other] <= D[row, judge]:
                    records[other] = (records[other][0] + (y[other] == y[row]), records[other][1] + 1)
                    if wilson(*records[other], 0.7)[1] < frequency(other, 0.7)[0]:
                        del records[other]
        if not stored or y[judge] != y[row]:
            records[row] = (0, 0)
    return acceptable()


def centrality(W, w, graph):
    """One class's score by the eigenvector, before its prior. W: similarities within it; w: the query's."""
    degrees = W.sum(axis=1)
    symmetric = graph == "symmetric"
    walk = W / np.sqrt(np.outer(degrees, degrees)) if symmetric else (W / degrees[:, None]).T
    values, vectors = np.linalg.eig(walk)
    v = np.abs(vectors[:, values.real.argmax()])
    v /= v.sum()
    return len(W) * np.sum(v * w / (np.sqrt(w.sum() * degrees) if symmetric else degrees))


def hubness_aware(D, y, query, kept, voting, k, count_k, weighted, include_self, counts):
    """Class probabilities for a query's distances to all training series."""
    classes, voters = sorted(set(y)), list(range(len(y))) if counts == "training" else kept
    n, C = len(voters), len(classes)
    N = {row: dict.fromkeys(classes, 0) for row in kept}
    for voter in voters:
        for row in nearest(D, voter, count_k, kept):
            N[row][y[voter]] += 1
    bad = {row: sum(N[row].values()) - N[row][y[row]] for row in kept}
    mean, sd = np.mean(list(bad.values())), np.std(list(bad.values()))
    N1 = {row: {c: N[row][c] + (include_self and y[row] == c) for c in classes} for row in kept}
    information = {row: math.log2(n / max(1, sum(N1[row].values()))) for row in kept}
    least = min(information.values())
    neighbors = sorted(kept, key=lambda row: (query[row], row))[:k]

    def weight(row):
        return 1 if not weighted else float(query[row] == 0) if query[neighbors[0]] == 0 else query[row] ** -2.0

    def part(row, c):
        if voting == "hw-knn":
            return (y[row] == c) * (math.exp(-(bad[row] - mean) / sd) if sd else 1)
        total = sum(N1[row].values())
        if voting == "hfnn":
            return (N1[row][c] + 0.001) / (total + 0.001 * C)
        alpha = (information[row] - least) / (math.log2(n) - least)
        return information[row] / math.log2(n) * (alpha * (y[row] == c) + (1 - alpha) * N1[row][c] / max(1, total))

    def score(c):
        size = sum(y[voter] == c for voter in voters)
        if voting == "nhbnn":
            return size / n * math.prod((N1[row][c] + 1) / (size + C) for row in neighbors)
        return sum(weight(row) * part(row, c) for row in neighbors)

    scores = np.array([score(c) for c in classes])
    return scores / scores.sum()
