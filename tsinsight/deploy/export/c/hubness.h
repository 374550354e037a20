/* ---- Hubness-aware voting. Votes often tie, so they are added in double, to break ties as Python does. ---- */

static inline double tsi_vote(const tsi_query *query, int rank, int label) {
    const tsi_workspace *work = query->work;
    double vote = tsi_vote_values[tsi_vote_places[(long)work->neighbors[rank] * TSI_CLASSES + label]];
#if WITH_WEIGHTED_VOTES
    /* By 1 / d^2, relative to the nearest's. Neighbours at distance 0 vote alone. */
    tsi_real distance = tsi_to_distance(work->totals[rank]);
    tsi_real ratio = distance > 0 ? tsi_to_distance(work->totals[0]) / distance : 1;
    vote *= (double)(ratio * ratio);
#endif
    return vote;
}

static inline double tsi_sum_votes(const tsi_query *query, int label) {
    double score = 0;
    for (int rank = 0; rank < TSI_K; rank++) score += tsi_vote(query, rank, label);
#if WITH_CLASS_SIZES
    score += tsi_log_class_sizes[label];
#endif
    return score;
}

static inline int tsi_elect(const tsi_query *query) {
    int winner = 0;
    double best = 0;
    for (int label = 0; label < TSI_CLASSES; label++) {
        double score = tsi_sum_votes(query, label);
        if (label == 0 || score > best) {
            best = score;
            winner = label;
        }
    }
    return winner;
}

static inline int tsi_decide(const tsi_query *query) {
    tsi_find_neighbors(query);
    return tsi_elect(query);
}

static inline void tsi_read_probabilities(const tsi_query *query, float *probabilities) {
    double best = tsi_sum_votes(query, tsi_elect(query));
    float total = 0;
    for (int label = 0; label < TSI_CLASSES; label++) {
#if WITH_CLASS_SIZES
        probabilities[label] = expf((float)(tsi_sum_votes(query, label) - best)); /* these votes are logs */
#else
        probabilities[label] = (float)(tsi_sum_votes(query, label) / best);
#endif
        total += probabilities[label];
    }
    for (int label = 0; label < TSI_CLASSES; label++) probabilities[label] /= total;
}
