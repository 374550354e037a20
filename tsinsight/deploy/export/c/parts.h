/* ---- Classifying by parts. ---- */

static inline int tsi_decide(const tsi_query *query) {
    tsi_workspace *work = query->work;
    int winner = 0;
    for (int view = 0; view < TSI_VIEWS; view++) {
        tsi_load_source(query, view);
#if WITH_SHAPELETS
        tsi_match_shapelets(work, view, tsi_fill_view(work, view));
#else
        tsi_fill_view(work, view);
#endif
#if WITH_QUANTILES
        tsi_read_quantiles(work, view);
#endif
    }
    for (int label = 0; label < TSI_CLASSES; label++) {
        work->scores[label] = work->scores[label] * TSI_WEIGHT_UNIT + tsi_intercepts[label];
    }
#if WITH_SIMILARITIES
    tsi_compare_with_prototypes(work);
#endif
    for (int label = 1; label < TSI_CLASSES; label++) {
        if (work->scores[label] > work->scores[winner]) winner = label;
    }
    return winner;
}
