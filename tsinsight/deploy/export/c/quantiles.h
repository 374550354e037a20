/* ---- Quantiles of intervals of a view, and how close they come to the prototypes'. ---- */

/* Merges each two neighbouring runs of `run` sorted values. */
static inline void tsi_merge_runs(const float *from, float *to, int count, int run) {
    for (int first = 0; first < count; first += 2 * run) {
        const float *left = from + first, *middle = from + (count - first < run ? count : first + run), *right = middle;
        const float *end = from + (count - first < 2 * run ? count : first + 2 * run);
        if (right < end) {
            float a = *left, b = *right;
            for (;;) {
                if (b < a) {
                    *to++ = b;
                    if (++right == end) break;
                    b = *right;
                } else {
                    *to++ = a;
                    if (++left == middle) break;
                    a = *left;
                }
            }
        }
        if (left == middle) left = right, middle = end;
        while (left < middle) *to++ = *left++;
    }
}

static inline void tsi_order(float *low, float *high) {
    float a = *low, b = *high;
    *low = b < a ? b : a;
    *high = b < a ? a : b;
}

/* A merge sort takes about as long whatever the values. Returns the half of `work->spare` in which it ends. */
static inline const float *tsi_sorted(tsi_workspace *work, const float *values, int count) {
    float *to = work->spare, *other = work->spare + count;
    int whole = count - count % 4;
    for (int at = 0; at < whole; at += 4) { /* a network sorts each four */
        float a = values[at], b = values[at + 1], c = values[at + 2], d = values[at + 3];
        tsi_order(&a, &b), tsi_order(&c, &d), tsi_order(&a, &c), tsi_order(&b, &d), tsi_order(&b, &c);
        to[at] = a, to[at + 1] = b, to[at + 2] = c, to[at + 3] = d;
    }
    for (int at = whole; at < count; at++) {
        to[at] = values[at];
        for (int place = at; place > whole; place--) tsi_order(to + place - 1, to + place);
    }
    for (int run = 4; run < count; run *= 2) {
        float *from = to;
        to = other;
        other = from;
        tsi_merge_runs(from, to, count, run);
    }
    return to;
}

static inline void tsi_read_quantiles(tsi_workspace *work, int view) {
    const float *sorted = work->spare;
    int sorted_start = 0, sorted_stop = 0;
    for (int part = (int)tsi_quantile_starts[view]; part < (int)tsi_quantile_starts[view + 1]; part++) {
        int start = (int)tsi_interval_starts[part], stop = (int)tsi_interval_stops[part];
        if (start != sorted_start || stop != sorted_stop) {
            sorted_start = start;
            sorted_stop = stop;
            sorted = tsi_sorted(work, work->view + start, stop - start);
        }
        float gap = fabsf(sorted[tsi_quantile_ranks[part]] - tsi_quantile_targets[part]);
        tsi_weigh(work, 4 * TSI_SHAPELETS + part, 1 / (1 + gap * tsi_quantile_sharpness[part]));
    }
}
