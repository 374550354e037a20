/* ---- A cell of the alignment: step i of the query beside step j of a prototype. ---- */

typedef struct {
    tsi_workspace *work; /* its `step` and `step_before` hold the query's steps i and i - 1 */
    const tsi_stored *y; /* the prototype's step j */
    float unit;          /* of the prototype's stored values */
    int i, j;
} tsi_cell;

static inline tsi_real tsi_lesser(tsi_real a, tsi_real b) { return a < b ? a : b; }

/* A value of the prototype, so many steps before j. */
static inline float tsi_y(const tsi_cell *cell, int back, int channel) {
#if WITH_INT16
    return (float)cell->y[channel - back * TSI_CHANNELS] * cell->unit;
#else
    return cell->y[channel - back * TSI_CHANNELS];
#endif
}

/* Between a step of the query, and the prototype's step so many before j. */
static inline tsi_real tsi_squared_gap(const tsi_cell *cell, const float *x, int back) {
    float total = 0;
    for (int channel = 0; channel < TSI_ALIGNED_CHANNELS; channel++) {
        float gap = x[channel] - tsi_y(cell, back, channel);
        total += gap * gap;
    }
    return (tsi_real)total;
}

static inline int tsi_lag(const tsi_cell *cell) { return cell->i > cell->j ? cell->i - cell->j : cell->j - cell->i; }
