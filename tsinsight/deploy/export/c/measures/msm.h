/* ---- Move-split-merge. Channels are aligned one by one, and added. ---- */

/* The cost, and the distance from `value` to the interval between a and b. */
static inline tsi_real tsi_split(float value, float a, float b) {
    float low = a < b ? a : b, high = a < b ? b : a;
    return TSI_COST + (tsi_real)(value < low ? low - value : value > high ? value - high : 0);
}

static inline tsi_real tsi_enter(const tsi_cell *cell, tsi_real diagonal, tsi_real above, tsi_real left) {
    float x = cell->work->step[0], y = tsi_y(cell, 0, 0);
    tsi_real best = diagonal + (tsi_real)fabsf(x - y);
    if (cell->i) best = tsi_lesser(best, above + tsi_split(x, cell->work->step_before[0], y));
    if (cell->j) best = tsi_lesser(best, left + tsi_split(y, tsi_y(cell, 1, 0), x));
    return best;
}

static inline tsi_real tsi_to_distance(tsi_real total) { return total; }
