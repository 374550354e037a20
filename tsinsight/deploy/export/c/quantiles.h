/* ---- Quantiles of intervals of a view, and how close they come to the prototypes'. ---- */

/* Shell's sort, which needs neither memory nor recursion. */
static inline void tsi_sort(float *values, int count) {
    int gap = 1;
    while (gap < count / 3) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
        for (int next = gap; next < count; next++) {
            float value = values[next];
            int place = next;
            for (; place >= gap && values[place - gap] > value; place -= gap) values[place] = values[place - gap];
            values[place] = value;
        }
    }
}

static inline void tsi_read_quantiles(tsi_workspace *work, int view) {
    int sorted_start = 0, sorted_stop = 0;
    for (int part = (int)tsi_quantile_starts[view]; part < (int)tsi_quantile_starts[view + 1]; part++) {
        int start = (int)tsi_interval_starts[part], stop = (int)tsi_interval_stops[part];
        if (start != sorted_start || stop != sorted_stop) {
            sorted_start = start;
            sorted_stop = stop;
            for (int step = start; step < stop; step++) work->spare[step - start] = work->view[step];
            tsi_sort(work->spare, stop - start);
        }
        float gap = fabsf(work->spare[tsi_quantile_ranks[part]] - tsi_quantile_targets[part]);
        tsi_weigh(work, 4 * TSI_SHAPELETS + part, 1 / (1 + gap * tsi_quantile_sharpness[part]));
    }
}
