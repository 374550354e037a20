/* ---- The caller's series, as the model sees it. It is read in place, and never copied. ---- */

typedef struct {
    const float *values;
    int length;
    tsi_workspace *work;
} tsi_query;

/* By their bits, since -ffast-math assumes that every float is finite. */
static inline int tsi_are_finite(const float *values, long count) {
    for (long at = 0; at < count; at++) {
        uint32_t bits;
        memcpy(&bits, values + at, sizeof bits);
        if ((bits & 0x7f800000UL) == 0x7f800000UL) return 0;
    }
    return 1;
}

/* Values that the model knows are of size 1. Wilder ones stop here, so that no sum of squares can overflow. */
static inline float tsi_saturate(float value) { return fabsf(value) > 1e6f ? (value > 0 ? 1e6f : -1e6f) : value; }

#if WITH_NORMALIZE
/* Half the way from the channel's first value. That cannot overflow, and is exactly 0 for a constant. */
static inline float tsi_offset(const tsi_query *query, int step, int channel) {
    return 0.5f * query->values[(long)step * TSI_CHANNELS + channel] - 0.5f * query->values[channel];
}

static inline void tsi_measure_channel(const tsi_query *query, int channel) {
    float peak = 1e-36f, mean = 0, squares = 0;
    for (int step = 0; step < query->length; step++) {
        float size = fabsf(tsi_offset(query, step, channel));
        if (size > peak) peak = size;
    }
    for (int step = 0; step < query->length; step++) mean += tsi_offset(query, step, channel) / peak;
    mean /= (float)query->length;
    for (int step = 0; step < query->length; step++) {
        float gap = tsi_offset(query, step, channel) / peak - mean;
        squares += gap * gap;
    }
    query->work->means[channel] = mean * peak;
    query->work->deviations[channel] = sqrtf(squares / (float)query->length) * peak;
}

static inline float tsi_rescaled(const tsi_query *query, int step, int channel) {
    float deviation = query->work->deviations[channel];
    return deviation > 0 ? (tsi_offset(query, step, channel) - query->work->means[channel]) / deviation : 0;
}
#else
static inline float tsi_rescaled(const tsi_query *query, int step, int channel) {
    float value = query->values[(long)step * TSI_CHANNELS + channel];
    return tsi_saturate((value - tsi_origins[channel]) * tsi_gains[channel]);
}
#endif

#if WITH_DERIVATIVE
static inline int tsi_steps(const tsi_query *query) { return query->length - 2; }

static inline float tsi_value(const tsi_query *query, int step, int channel) {
    float before = tsi_rescaled(query, step, channel);
    float at = tsi_rescaled(query, step + 1, channel), after = tsi_rescaled(query, step + 2, channel);
    return (at - before + (after - before) / 2) / 2;
}
#else
static inline int tsi_steps(const tsi_query *query) { return query->length; }

static inline float tsi_value(const tsi_query *query, int step, int channel) {
    return tsi_rescaled(query, step, channel);
}
#endif

/* Returns 0, or an error code. The scratch may lie at any address, and is zero afterwards. */
static inline int tsi_open(tsi_query *query, const float *series, int length, void *scratch) {
    if (length < TSI_MIN_LENGTH || length > TSI_MAX_LENGTH) return TSI_ERROR_LENGTH;
    if (!series || !scratch) return TSI_ERROR_ARGUMENT;
    if (!tsi_are_finite(series, (long)length * TSI_CHANNELS)) return TSI_ERROR_VALUE;
    size_t padding = (size_t)((TSI_ALIGNMENT - (uintptr_t)scratch % TSI_ALIGNMENT) % TSI_ALIGNMENT);
    query->values = series;
    query->length = length;
    query->work = (tsi_workspace *)(void *)((char *)scratch + padding);
    memset(query->work, 0, sizeof *query->work);
#if WITH_NORMALIZE
    for (int channel = 0; channel < TSI_CHANNELS; channel++) tsi_measure_channel(query, channel);
#endif
    return 0;
}
