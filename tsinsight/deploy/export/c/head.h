/* ---- The linear head. Each feature goes into the classes' scores at once, so none is kept. ---- */

static inline void tsi_weigh(tsi_workspace *work, int feature, float value) {
    const tsi_stored *weights = tsi_weights + (long)feature * TSI_CLASSES;
    for (int label = 0; label < TSI_CLASSES; label++) work->scores[label] += value * (float)weights[label];
#if WITH_TYPICALITY
    if (feature % TSI_PROBE_STRIDE) return;
    int probe = feature / TSI_PROBE_STRIDE;
    for (int label = 0; label < TSI_CLASSES; label++) {
        float usual = (float)tsi_probe_centres[(long)probe * TSI_CLASSES + label] * TSI_PROBE_UNIT;
        work->nonconformity[label] += tsi_probe_sharpness[probe] * fabsf(value - usual);
    }
#endif
}
#if WITH_TYPICALITY

/* How far some of the features lie from what is usual in a class. */
static inline tsi_real tsi_nonconformity(const tsi_query *query, int label) {
    return query->work->nonconformity[label] / TSI_PROBES;
}
#endif
