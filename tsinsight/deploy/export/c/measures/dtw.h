/* ---- Dynamic time warping. ---- */

static inline tsi_real tsi_enter(const tsi_cell *cell, tsi_real diagonal, tsi_real above, tsi_real left) {
    return tsi_lesser(tsi_lesser(diagonal, above), left) + (tsi_real)tsi_squared_gap(cell, cell->work->step, 0);
}

static inline tsi_real tsi_to_distance(tsi_real total) { return tsi_sqrt(total); }
