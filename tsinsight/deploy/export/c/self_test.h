/* ==== Checking a port ==== */

/* Labels TSI_TEST_SERIES series that the header holds. Returns how many get another label than in Python, or other
 * probabilities: 0 where compiler, flags and chip are sound. A program that does not call it holds none of them. */
static inline int tsi_self_test(void *scratch) {
    int failures = 0;
    for (int number = 0; number < TSI_TEST_SERIES; number++) {
        const float *series = tsi_test_values + (long)tsi_test_starts[number] * TSI_CHANNELS;
        int length = (int)(tsi_test_starts[number + 1] - tsi_test_starts[number]);
        float probabilities[TSI_CLASSES];
        int label = tsi_predict_proba(series, length, scratch, probabilities);
        failures += label != (int)tsi_test_labels[number] ||
                    !(fabsf(probabilities[label] - tsi_test_probabilities[number]) < 0.05f);
    }
    return failures;
}
