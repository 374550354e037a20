/* ---- Time warp edit distance. A first step cannot be deleted, so nothing need precede it. ---- */

static inline tsi_real tsi_query_deletion(const tsi_cell *cell) {
    float total = 0;
    for (int channel = 0; cell->i && channel < TSI_CHANNELS; channel++) {
        float change = cell->work->step[channel] - cell->work->step_before[channel];
        total += change * change;
    }
    return (tsi_real)sqrtf(total) + (TSI_STIFFNESS + TSI_PENALTY);
}

static inline tsi_real tsi_prototype_deletion(const tsi_cell *cell) {
    float total = 0;
    for (int channel = 0; cell->j && channel < TSI_CHANNELS; channel++) {
        float change = tsi_y(cell, 0, channel) - tsi_y(cell, 1, channel);
        total += change * change;
    }
    return (tsi_real)sqrtf(total) + (TSI_STIFFNESS + TSI_PENALTY);
}

static inline tsi_real tsi_match(const tsi_cell *cell) {
    tsi_real cost = tsi_step_distance(cell, cell->work->step, 0);
    if (cell->i && cell->j) cost += tsi_step_distance(cell, cell->work->step_before, 1);
    return cost + 2 * TSI_STIFFNESS * (tsi_real)tsi_lag(cell);
}

static inline tsi_real tsi_to_distance(tsi_real total) { return total; }
