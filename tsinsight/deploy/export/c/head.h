/* ---- The linear head. Each feature goes into the classes' scores at once, so none is kept. ---- */

static inline void tsi_weigh(tsi_workspace *work, int feature, float value) {
    const tsi_stored *weights = tsi_weights + (long)feature * TSI_OUTPUTS;
    TSI_UNROLLED
    for (int output = 0; output < TSI_OUTPUTS; output++) work->scores[output] += value * (float)weights[output];
#if WITH_TYPICALITY
    if (feature % TSI_PROBE_STRIDE) return;
    int probe = feature / TSI_PROBE_STRIDE;
    for (int label = 0; label < TSI_CLASSES; label++) {
        float usual = (float)tsi_probe_centres[(long)probe * TSI_CLASSES + label] * TSI_PROBE_UNIT;
        work->nonconformity[label] += tsi_probe_sharpness[probe] * fabsf(value - usual);
    }
#endif
}
#if WITH_SIMILARITIES

/* The outputs past the classes are principal components. Their similarity to each prototype's adds to the scores. */
static inline void tsi_compare_with_prototypes(tsi_workspace *work) {
    float *components = work->scores + TSI_CLASSES, energy = TSI_TINY;
    for (int at = 0; at < TSI_COMPONENTS; at++) {
        components[at] = components[at] * TSI_WEIGHT_UNIT * TSI_COMPONENT_SCALE - tsi_component_offsets[at];
        energy += components[at] * components[at];
    }
    float scale = 0.5f / sqrtf(energy);
    for (long prototype = 0; prototype < TSI_COMPARED; prototype++) {
        float product = 0;
        for (int at = 0; at < TSI_COMPONENTS; at++) {
            product += components[at] * tsi_prototype_vectors[prototype * TSI_COMPONENTS + at];
        }
        float base = 0.5f + product * scale, similarity = (base * base) * (base * base);
        for (int label = 0; label < TSI_CLASSES; label++) {
            work->scores[label] += similarity * tsi_similarity_weights[prototype * TSI_CLASSES + label];
        }
    }
}
#endif
#if WITH_TYPICALITY

/* How far some of the features lie from what is usual in a class. */
static inline tsi_real tsi_nonconformity(const tsi_query *query, int label) {
    return query->work->nonconformity[label] / TSI_PROBES;
}
#endif
