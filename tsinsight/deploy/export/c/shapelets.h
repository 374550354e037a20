/* ---- Shapelets of nine points slide along a view. A batch of them shares each window. ---- */

/* Centres the window around `middle` into `work->window`, and returns its mean. The view is zero past its ends. */
static inline float tsi_gather(tsi_workspace *work, int size, int middle, int width) {
    float mean = 0;
    for (int point = 0; point < 9; point++) {
        int step = middle + (point - 4) * width;
        work->window[point] = step >= 0 && step < size ? work->view[step] : 0;
        mean += work->window[point];
    }
    mean *= 1.0f / 9;
    for (int point = 0; point < 9; point++) work->window[point] -= mean;
    return mean;
}

/* Takes a window into the running measures of `count` shapelets. */
static inline void tsi_meet_window(tsi_workspace *work, float mean, int first, int count) {
    float energy = 0;
    for (int point = 0; point < 9; point++) energy += work->window[point] * work->window[point];
    float inverse_norm = 1 / sqrtf(energy + TSI_FLAT);
    for (int at = 0; at < count; at++) {
        /* A centred window sums to zero, so its product with a shapelet takes eight terms. */
        const tsi_stored *terms = tsi_shapelet_terms + (long)(first + at) * 8;
        float product = 0, gap = mean - tsi_shapelet_means[first + at];
        for (int term = 0; term < 8; term++) product += work->window[term] * (float)terms[term];
        product *= TSI_TERM_UNIT;
        float correlation = product > 0 ? product * inverse_norm : 0, square = correlation * correlation;
        float apart = energy - 2 * tsi_shapelet_norms[first + at] * product + 9 * gap * gap;
        if (correlation > work->best[at]) work->best[at] = correlation;
        work->often[at] += square * square;
        if (apart < work->nearest[at]) work->nearest[at] = apart;
        if (product > work->strongest[at]) work->strongest[at] = product;
    }
}

static inline float tsi_root(float value) { return value > 0 ? sqrtf(value) : 0; }

static inline float tsi_squash(float value) { return value / (3 + fabsf(value)); }

static inline void tsi_match_shapelets(tsi_workspace *work, int view, int size) {
    int width = (int)tsi_view_widths[view], stride = width < 3 ? 1 : width / 3, stop = (int)tsi_shapelet_starts[view + 1];
    float windows = (float)((size - 1) / stride + 1);
    for (int first = (int)tsi_shapelet_starts[view]; first < stop; first += TSI_BATCH) {
        int count = stop - first < TSI_BATCH ? stop - first : TSI_BATCH;
        for (int at = 0; at < count; at++) {
            work->best[at] = work->often[at] = 0;
            work->nearest[at] = TSI_FAR;
            work->strongest[at] = -TSI_FAR;
        }
        for (int middle = 0; middle < size; middle += stride) {
            tsi_meet_window(work, tsi_gather(work, size, middle, width), first, count);
        }
        for (int at = 0; at < count; at++) {
            int feature = 4 * (first + at);
            float norm = tsi_shapelet_norms[first + at];
            tsi_weigh(work, feature, tsi_root(1 - work->best[at]));
            tsi_weigh(work, feature + 1, tsi_root(work->often[at] / windows));
            tsi_weigh(work, feature + 2, tsi_squash(tsi_root(work->nearest[at] + norm * norm)));
            tsi_weigh(work, feature + 3, tsi_squash(work->strongest[at]));
        }
    }
}
