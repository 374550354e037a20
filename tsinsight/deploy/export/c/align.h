/* ---- Aligning the query with a prototype, in a single row of the table. ---- */

/* Every prediction takes the same time, unless TSI_STOP_EARLY is 1. An alignment that cannot matter is then given up,
 * which mostly saves time, and at worst costs a quarter more. */
#ifndef TSI_STOP_EARLY
#define TSI_STOP_EARLY 0
#endif

#if WITH_EQUAL_LENGTHS
static inline long tsi_first_step(int prototype) { return (long)prototype * TSI_LONGEST_PROTOTYPE; }
#else
static inline long tsi_first_step(int prototype) { return (long)tsi_starts[prototype]; }
#endif

/* The table's last cell, for the channels from `first_channel` on. Past `limit`, it may be TSI_FAR. */
static inline tsi_real tsi_align(const tsi_query *query, int prototype, int first_channel, tsi_real limit) {
    tsi_workspace *work = query->work;
    const tsi_stored *y = tsi_prototypes + tsi_first_step(prototype) * TSI_CHANNELS + first_channel;
    int n = tsi_steps(query), m = (int)(tsi_first_step(prototype + 1) - tsi_first_step(prototype));
    int behind = TSI_RADIUS + (n > m ? n - m : 0), ahead = TSI_RADIUS + (m > n ? m - n : 0);
    tsi_real *row = work->row; /* row[j + 1] is column j, and row[0] the border */
#if WITH_INT16
    tsi_cell cell = {work, y, tsi_units[prototype], 0, 0};
#else
    tsi_cell cell = {work, y, 1, 0, 0};
#endif
#if WITH_LAG_WEIGHTS
    tsi_weigh_lags(work, n > m ? n : m);
#endif

    row[0] = 0;
    for (cell.j = 0; cell.j < m; cell.j++) {
#if WITH_DELETIONS
        cell.y = y + (long)cell.j * TSI_CHANNELS;
        work->deletions[cell.j] = tsi_prototype_deletion(&cell);
#endif
#if WITH_BORDERS
        row[cell.j + 1] = cell.j < ahead ? row[cell.j] + work->deletions[cell.j] : TSI_FAR;
#else
        row[cell.j + 1] = TSI_FAR;
#endif
    }

    for (cell.i = 0; cell.i < n; cell.i++) {
        TSI_UNROLLED
        for (int channel = 0; channel < TSI_ALIGNED_CHANNELS; channel++) {
#if WITH_STEP_BEFORE
            if (cell.i) work->step_before[channel] = work->step[channel];
#endif
            work->step[channel] = tsi_value(query, cell.i, first_channel + channel);
        }
        int first = cell.i > behind ? cell.i - behind : 0, stop = m - cell.i > ahead ? cell.i + ahead + 1 : m;
#if WITH_DELETIONS
        tsi_real deletion = tsi_query_deletion(&cell);
#endif
#if WITH_BORDERS
        /* As an int, this makes gcc -O3 split off a loop that never runs, and warn of it. */
        tsi_real left = (unsigned)cell.i < (unsigned)behind ? row[0] + deletion : TSI_FAR;
#else
        tsi_real left = TSI_FAR;
#endif
        tsi_real diagonal = row[first], least = left;
        row[first] = left;
        for (cell.j = first; cell.j < stop; cell.j++) {
            tsi_real above = row[cell.j + 1];
            cell.y = y + (long)cell.j * TSI_CHANNELS;
#if WITH_DELETIONS
            tsi_real deleted = tsi_lesser(above + deletion, left + work->deletions[cell.j]);
            left = tsi_lesser(diagonal + tsi_match(&cell), deleted);
#else
            left = tsi_enter(&cell, diagonal, above, left);
#endif
            row[cell.j + 1] = left;
            least = tsi_lesser(least, left);
            diagonal = above;
        }
        if (TSI_STOP_EARLY && least > limit) return TSI_FAR;
    }
    return row[m];
}

/* What `tsi_to_distance` takes. Past `limit`, it may be any larger number. */
static inline tsi_real tsi_total(const tsi_query *query, int prototype, tsi_real limit) {
    tsi_real total = 0;
    for (int channel = 0; channel < TSI_CHANNELS; channel += TSI_ALIGNED_CHANNELS) {
        if (TSI_STOP_EARLY && total > limit) break;
        total += tsi_align(query, prototype, channel, limit - total);
    }
    return total;
}
