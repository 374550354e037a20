/* ---- Move-split-merge. Channels are aligned one by one, and added. ---- */

/* The cost, and the distance from a value to the interval between two others, given its gaps to those. */
static inline tsi_real tsi_split(float a, float b) {
    return TSI_COST + (tsi_real)(0.5f * (fabsf(a) + fabsf(b) - fabsf(a - b)));
}

/* In the first row `above` is TSI_FAR, and in the first column `left`, so any finite step will do as the one before. */
static inline tsi_real tsi_enter(const tsi_cell *cell, tsi_real diagonal, tsi_real above, tsi_real left) {
    float x = cell->work->step[0], y = tsi_y(cell, 0, 0);
    above += tsi_split(x - y, x - cell->work->step_before[0]);
    left += tsi_split(x - y, tsi_y(cell, cell->j > 0, 0) - y);
    return tsi_lesser(diagonal + (tsi_real)fabsf(x - y), tsi_lesser(above, left));
}

static inline tsi_real tsi_to_distance(tsi_real total) { return total; }
