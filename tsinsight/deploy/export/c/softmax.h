/* ---- The classes' scores are the logs of their probabilities, up to a constant. ---- */

static inline void tsi_read_probabilities(const tsi_query *query, float *probabilities) {
    const tsi_real *scores = query->work->scores;
    tsi_real best = scores[0];
    float total = 0;
    for (int label = 1; label < TSI_CLASSES; label++) {
        if (scores[label] > best) best = scores[label];
    }
    for (int label = 0; label < TSI_CLASSES; label++) {
        probabilities[label] = best - scores[label] < 80 ? expf((float)(scores[label] - best)) : 0;
        total += probabilities[label];
    }
    for (int label = 0; label < TSI_CLASSES; label++) probabilities[label] /= total;
}
