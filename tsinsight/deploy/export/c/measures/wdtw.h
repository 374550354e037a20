/* ---- Weighted DTW: squares weigh more, by a logistic curve, far from the diagonal. ---- */

/* `longer` is the longer one's length, of the query and the prototype. */
static inline tsi_real tsi_lag_weight(int lag, int longer) {
    tsi_real exponent = TSI_STEEPNESS * ((tsi_real)longer / 2 - (tsi_real)lag);
    return 1 / (1 + tsi_exp(tsi_lesser(exponent, TSI_LARGEST_EXPONENT)));
}

static inline void tsi_weigh_lags(tsi_workspace *work, int longer) {
    if (work->weighed_for[0] == longer) return;
    work->weighed_for[0] = longer;
    for (int lag = 0; lag < TSI_LAGS; lag++) work->lag_weights[lag] = tsi_lag_weight(lag, longer);
}

static inline tsi_real tsi_enter(const tsi_cell *cell, tsi_real diagonal, tsi_real above, tsi_real left) {
    const tsi_workspace *work = cell->work;
    int lag = tsi_lag(cell);
    tsi_real weight = lag < TSI_LAGS ? work->lag_weights[lag] : tsi_lag_weight(lag, (int)work->weighed_for[0]);
    return tsi_lesser(tsi_lesser(diagonal, above), left) + weight * (tsi_real)tsi_squared_gap(cell, work->step, 0);
}

static inline tsi_real tsi_to_distance(tsi_real total) { return tsi_sqrt(total); }
