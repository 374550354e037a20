/* ---- Amerced DTW: a move off the diagonal costs a penalty. ---- */

static inline tsi_real tsi_enter(const tsi_cell *cell, tsi_real diagonal, tsi_real above, tsi_real left) {
    tsi_real before = tsi_lesser(diagonal, tsi_lesser(above, left) + TSI_PENALTY);
    return before + (tsi_real)tsi_squared_gap(cell, cell->work->step, 0);
}

static inline tsi_real tsi_to_distance(tsi_real total) { return tsi_sqrt(total); }
