/* ==== Rejecting what is unlike its class ==== */

#if WITH_ROUGHNESS
/* The mean squared change from step to step. Warping finds a near match even in noise, which this gives away. */
static inline float tsi_roughness(const tsi_query *query) {
    int steps = tsi_steps(query);
    float total = 0;
    for (int channel = 0; channel < TSI_CHANNELS; channel++) {
        float before = tsi_value(query, 0, channel);
        for (int step = 1; step < steps; step++) {
            float value = tsi_value(query, step, channel);
            total += (value - before) * (value - before);
            before = value;
        }
    }
    return steps > 1 ? total / (float)(steps - 1) : 0;
}

#endif
/* The lower, the more typical. */
static inline float tsi_score(const tsi_query *query, int label) {
    tsi_real score = tsi_nonconformity(query, label) / tsi_usual_nonconformity[label];
#if WITH_ROUGHNESS
    float roughness = tsi_roughness(query);
    if (roughness > TSI_ROUGHEST) score = score * (tsi_real)roughness / (tsi_real)TSI_ROUGHEST;
#endif
    return score < (tsi_real)1e30f ? (float)score : 1e30f;
}

/* About the share of the training series that score as badly. Past the worst of them, it falls on towards 0. */
static inline float tsi_typicality_of(float score) {
    int below = 0;
    while (below < TSI_TRAINING_SCORES && tsi_training_scores[below] < score) below++;
    if (below < TSI_TRAINING_SCORES) return (float)(1 + TSI_TRAINING_SCORES - below) / (TSI_TRAINING_SCORES + 1);
    float ratio = tsi_training_scores[TSI_TRAINING_SCORES - 1] / score;
    return ratio * ratio * ratio * ratio / (TSI_TRAINING_SCORES + 1);
}

/* As tsi_predict. Unless that gives an error, `typicality` is set, from 0 to 1. */
static inline int tsi_predict_with_typicality(const float *series, int length, void *scratch, float *typicality) {
    tsi_query query;
    int error = typicality ? tsi_open(&query, series, length, scratch) : TSI_ERROR_ARGUMENT;
    if (error) return error;
    int label = tsi_decide(&query);
    *typicality = tsi_typicality_of(tsi_score(&query, label));
    return label;
}

static inline int tsi_is_share(float value) { return tsi_are_finite(&value, 1) && value >= 0 && value < 1; }

/* As tsi_predict, but TSI_REJECTED if the typicality is below `reject`, such as 0.05f. */
static inline int tsi_predict_or_reject(const float *series, int length, void *scratch, float reject) {
    float typicality = 0;
    if (!tsi_is_share(reject)) return TSI_ERROR_ARGUMENT;
    int label = tsi_predict_with_typicality(series, length, scratch, &typicality);
    return label >= 0 && typicality < reject ? TSI_REJECTED : label;
}
