/* ==== Labelling a series ==== */

/* A place in tsi_labels, or a negative code. `series` holds length x TSI_CHANNELS values: step by step, and the
 * channels within a step. `scratch` is TSI_SCRATCH_BYTES of any content, and keeps nothing between calls. */
static inline int tsi_predict(const float *series, int length, void *scratch) {
    tsi_query query;
    int error = tsi_open(&query, series, length, scratch);
    return error ? error : tsi_decide(&query);
}

/* As tsi_predict. Unless that gives an error, the TSI_CLASSES `probabilities` are set, in the order of tsi_labels. */
static inline int tsi_predict_proba(const float *series, int length, void *scratch, float *probabilities) {
    tsi_query query;
    int error = probabilities ? tsi_open(&query, series, length, scratch) : TSI_ERROR_ARGUMENT;
    if (error) return error;
    int label = tsi_decide(&query);
    tsi_read_probabilities(&query, probabilities);
    return label;
}

/* The place of a label in tsi_labels, or TSI_ERROR_ARGUMENT. */
static inline int tsi_find_label(const char *text) {
    for (int label = 0; text && label < TSI_CLASSES; label++) {
        if (strcmp(text, tsi_labels[label]) == 0) return label;
    }
    return TSI_ERROR_ARGUMENT;
}
