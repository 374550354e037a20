/* ---- Quantiles of intervals of a view, and how close they come to the prototypes'. ---- */

/* Keys are in the order of their floats, and compare in a third of the instructions. A second flip undoes the first. */
static inline int32_t tsi_flipped(int32_t bits) { return bits < 0 ? bits ^ INT32_C(0x7fffffff) : bits; }

static inline int32_t tsi_key_of(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return tsi_flipped(bits);
}

static inline float tsi_value_of(int32_t key) {
    float value;
    key = tsi_flipped(key);
    memcpy(&value, &key, sizeof value);
    return value;
}

/* Merges two neighbouring runs of sorted keys. The one that ends lower runs out first, so only that one is watched. */
static inline void tsi_merge(const tsi_word *first, const tsi_word *middle, const tsi_word *end, tsi_word *to) {
    const tsi_word *low = first, *low_end = middle, *high = middle, *high_end = end;
    if (middle[-1].key > end[-1].key) low = middle, low_end = end, high = first, high_end = middle;
    int32_t other = (high++)->key;
    do {
        int32_t key = (low++)->key;
        for (; other < key; other = (high++)->key) (to++)->key = other;
        (to++)->key = key;
    } while (low < low_end);
    for (high--; high < high_end; high++) (to++)->key = high->key;
}

static inline void tsi_order(int32_t *low, int32_t *high) {
    int32_t a = *low, b = *high;
    *low = b < a ? b : a;
    *high = b < a ? a : b;
}

/* A merge sort takes about as long whatever the values. Returns the half of `work->spare` in which it ends. */
static inline const tsi_word *tsi_sorted(tsi_workspace *work, const float *values, int count) {
    tsi_word *to = work->spare, *other = work->spare + count;
    int whole = count - count % 4;
    for (int at = 0; at < whole; at += 4) { /* a network sorts each four */
        int32_t a = tsi_key_of(values[at]), b = tsi_key_of(values[at + 1]);
        int32_t c = tsi_key_of(values[at + 2]), d = tsi_key_of(values[at + 3]);
        tsi_order(&a, &b), tsi_order(&c, &d), tsi_order(&a, &c), tsi_order(&b, &d), tsi_order(&b, &c);
        to[at].key = a, to[at + 1].key = b, to[at + 2].key = c, to[at + 3].key = d;
    }
    for (int at = whole; at < count; at++) {
        int32_t key = tsi_key_of(values[at]);
        int place = at;
        for (; place > whole && key < to[place - 1].key; place--) to[place].key = to[place - 1].key;
        to[place].key = key;
    }
    for (int run = 4; run < count; run *= 2) {
        tsi_word *from = to;
        int at = 0;
        to = other;
        other = from;
        for (; count - at > run; at += 2 * run) {
            tsi_merge(from + at, from + at + run, from + (count - at < 2 * run ? count : at + 2 * run), to + at);
        }
        for (; at < count; at++) to[at].key = from[at].key;
    }
    return to;
}

static inline void tsi_read_quantiles(tsi_workspace *work, int view) {
    const tsi_word *sorted = work->spare;
    int sorted_start = 0, sorted_stop = 0;
    for (int part = (int)tsi_quantile_starts[view]; part < (int)tsi_quantile_starts[view + 1]; part++) {
        int start = (int)tsi_interval_starts[part], stop = (int)tsi_interval_stops[part];
        if (start != sorted_start || stop != sorted_stop) {
            sorted_start = start;
            sorted_stop = stop;
            sorted = tsi_sorted(work, work->view + start, stop - start);
        }
        float gap = fabsf(tsi_value_of(sorted[tsi_quantile_ranks[part]].key) - tsi_quantile_targets[part]);
        tsi_weigh(work, 4 * TSI_SHAPELETS + part, 1 / (1 + gap * tsi_quantile_sharpness[part]));
    }
}
