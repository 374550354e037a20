/* ---- The nearest prototypes. Of equal distances, the earlier prototype's comes first. ---- */

static inline void tsi_find_neighbors(const tsi_query *query) {
    tsi_real *totals = query->work->totals;
    int32_t *neighbors = query->work->neighbors;
    for (int prototype = 0; prototype < TSI_PROTOTYPES; prototype++) {
        int is_full = prototype >= TSI_K, rank = is_full ? TSI_K - 1 : prototype;
#if WITH_HUBNESS_WEIGHTS
        /* Hubness reduction: a prototype from a crowded place counts as farther. No weight is below 1. */
        tsi_real weight = (tsi_real)tsi_hubness_weights[prototype], limit = is_full ? totals[rank] / weight : TSI_FAR;
        tsi_real total = tsi_total(query, prototype, limit);
        if (is_full && total > limit) continue;
        total = total < TSI_FAR / weight ? total * weight : TSI_FAR;
#else
        tsi_real total = tsi_total(query, prototype, is_full ? totals[rank] : TSI_FAR);
#endif
        if (is_full && total >= totals[rank]) continue;
#if WITH_SEVERAL_NEIGHBORS
        for (; rank > 0 && total < totals[rank - 1]; rank--) {
            totals[rank] = totals[rank - 1];
            neighbors[rank] = neighbors[rank - 1];
        }
#endif
        totals[rank] = total;
        neighbors[rank] = prototype;
    }
}

static inline int tsi_class_of_neighbor(const tsi_query *query, int rank) {
    return (int)tsi_codes[query->work->neighbors[rank]];
}
#if WITH_TYPICALITY

/* The distance to the nearest prototype of a class. */
static inline tsi_real tsi_nonconformity(const tsi_query *query, int label) {
#if WITH_HUBNESS_WEIGHTS
    /* Without the weights, so the neighbours' totals do not tell it. */
#else
    for (int rank = 0; rank < TSI_K; rank++) {
        if (tsi_class_of_neighbor(query, rank) == label) return tsi_to_distance(query->work->totals[rank]);
    }
#endif
    tsi_real least = TSI_FAR;
    for (int prototype = 0; prototype < TSI_PROTOTYPES; prototype++) {
        if ((int)tsi_codes[prototype] == label) least = tsi_lesser(least, tsi_total(query, prototype, least));
    }
    return tsi_to_distance(least);
}
#endif
