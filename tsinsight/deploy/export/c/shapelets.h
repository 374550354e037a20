/* ---- Shapelets of nine points slide along a view. A batch of them shares each window. ---- */

/* A shapelet's row of `work->batch` holds eight terms, two constants, and four running measures. */
enum { tsi_mean_at = 8, tsi_norm_at, tsi_best_at, tsi_often_at, tsi_nearest_at, tsi_strongest_at, tsi_row_size };

static inline void tsi_load_shapelet(float *row, int shapelet) {
    const tsi_stored *terms = tsi_shapelet_terms + (long)shapelet * 8;
    for (int term = 0; term < 8; term++) row[term] = (float)terms[term] * TSI_TERM_UNIT;
    row[tsi_mean_at] = 3 * tsi_shapelet_means[shapelet];
    row[tsi_norm_at] = 2 * tsi_shapelet_norms[shapelet];
    row[tsi_best_at] = row[tsi_often_at] = 0;
    row[tsi_nearest_at] = TSI_FAR;
    row[tsi_strongest_at] = -TSI_FAR;
}

/* Takes the window of every `width`-th point into the rows before `end`. Its points stay in registers meanwhile. */
static inline void tsi_meet_window(const tsi_word *at, int width, float *row, const float *end) {
    float a = at->value, b = (at += width)->value, c = (at += width)->value, d = (at += width)->value;
    float e = (at += width)->value, f = (at += width)->value, g = (at += width)->value, h = (at += width)->value;
    float i = at[width].value;
    float mean = (a + b + c + d + e + f + g + h + i) * (1.0f / 9), level = 3 * mean;
    a -= mean, b -= mean, c -= mean, d -= mean, e -= mean, f -= mean, g -= mean, h -= mean, i -= mean;
    float energy = a * a + b * b + c * c + d * d + e * e + f * f + g * g + h * h + i * i;
    float half_inverse_norm = 0.5f / sqrtf(fabsf(energy + TSI_FLAT));
    for (; row < end; row += tsi_row_size) {
        /* A centred window sums to zero, so its product with a shapelet takes eight terms. */
        float product = a * row[0] + b * row[1] + c * row[2] + d * row[3] +
                        e * row[4] + f * row[5] + g * row[6] + h * row[7];
        float correlation = (product + fabsf(product)) * half_inverse_norm, square = correlation * correlation;
        float gap = level - row[tsi_mean_at], apart = energy - row[tsi_norm_at] * product + gap * gap;
        row[tsi_often_at] += square * square;
        if (correlation > row[tsi_best_at]) row[tsi_best_at] = correlation;
        if (apart < row[tsi_nearest_at]) row[tsi_nearest_at] = apart;
        if (product > row[tsi_strongest_at]) row[tsi_strongest_at] = product;
    }
}

static inline float tsi_root(float value) { return value > 0 ? sqrtf(value) : 0; }

static inline float tsi_squash(float value) { return value / (3 + fabsf(value)); }

static inline void tsi_match_shapelets(tsi_workspace *work, int view, int size) {
    int width = (int)tsi_view_widths[view], stride = width < 3 ? 1 : width / 3, stop = (int)tsi_shapelet_starts[view + 1];
    float windows = (float)((size - 1) / stride + 1);
    if ((int)tsi_shapelet_starts[view] == stop) return;
    /* Windows reach past the view's ends, where it is 0. */
    for (int step = 0; step < 4 * width; step++) work->spare[step].value = work->spare[4 * width + size + step].value = 0;
    for (int step = 0; step < size; step++) work->spare[4 * width + step].value = work->view[step];
    for (int first = (int)tsi_shapelet_starts[view]; first < stop; first += TSI_BATCH) {
        int count = stop - first < TSI_BATCH ? stop - first : TSI_BATCH;
        for (int at = 0; at < count; at++) tsi_load_shapelet(work->batch + at * tsi_row_size, first + at);
        for (int start = 0; start < size; start += stride) {
            tsi_meet_window(work->spare + start, width, work->batch, work->batch + count * tsi_row_size);
        }
        for (int at = 0; at < count; at++) {
            const float *row = work->batch + at * tsi_row_size;
            int feature = 4 * (first + at);
            float norm = tsi_shapelet_norms[first + at];
            tsi_weigh(work, feature, tsi_root(1 - row[tsi_best_at]));
            tsi_weigh(work, feature + 1, tsi_root(row[tsi_often_at] / windows));
            tsi_weigh(work, feature + 2, tsi_squash(tsi_root(row[tsi_nearest_at] + norm * norm)));
            tsi_weigh(work, feature + 3, tsi_squash(row[tsi_strongest_at]));
        }
    }
}
