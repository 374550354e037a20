/* ---- Edit distance with real penalty: a step that is left out costs its distance to the gap value. ---- */

static inline tsi_real tsi_query_deletion(const tsi_cell *cell) {
    tsi_real total = 0;
    for (int channel = 0; channel < TSI_CHANNELS; channel++) {
        tsi_real difference = (tsi_real)cell->work->step[channel] - tsi_gap[channel];
        total += difference * difference;
    }
    return tsi_sqrt(total);
}

static inline tsi_real tsi_prototype_deletion(const tsi_cell *cell) {
    tsi_real total = 0;
    for (int channel = 0; channel < TSI_CHANNELS; channel++) {
        tsi_real difference = (tsi_real)tsi_y(cell, 0, channel) - tsi_gap[channel];
        total += difference * difference;
    }
    return tsi_sqrt(total);
}

static inline tsi_real tsi_match(const tsi_cell *cell) { return tsi_step_distance(cell, cell->work->step, 0); }

static inline tsi_real tsi_to_distance(tsi_real total) { return total; }
