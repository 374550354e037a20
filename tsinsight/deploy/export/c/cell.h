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
static inline float tsi_squared_gap(const tsi_cell *cell, const float *x, int back) {
    float gap = x[0] - tsi_y(cell, back, 0), total = gap * gap;
#if WITH_SEVERAL_CHANNELS
    TSI_UNROLLED
    for (int channel = 1; channel < TSI_ALIGNED_CHANNELS; channel++) {
        gap = x[channel] - tsi_y(cell, back, channel);
        total += gap * gap;
    }
#endif
    return total;
}

/* The root of that. Of a square, fabsf tells the compiler that no errno need be set. */
static inline tsi_real tsi_step_distance(const tsi_cell *cell, const float *x, int back) {
#if WITH_SEVERAL_CHANNELS
    return (tsi_real)sqrtf(fabsf(tsi_squared_gap(cell, x, back)));
#else
    return (tsi_real)fabsf(x[0] - tsi_y(cell, back, 0));
#endif
}

static inline int tsi_lag(const tsi_cell *cell) { return cell->i > cell->j ? cell->i - cell->j : cell->j - cell->i; }
