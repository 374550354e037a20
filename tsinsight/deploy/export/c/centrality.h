/* ---- Graph centrality. A class's similarities are summed relative to its largest, so that none vanishes. ---- */

static inline tsi_real tsi_squared_distance(tsi_real total) {
#if WITH_SUMS_OF_SQUARES
    return total;
#else
    return total * total;
#endif
}

/* The similarity at one total, over that at a lesser one. */
static inline tsi_real tsi_log_ratio(tsi_real total, tsi_real lesser) {
    return -tsi_lesser(TSI_SHARPNESS * (tsi_squared_distance(total) - tsi_squared_distance(lesser)), TSI_FAR);
}

/* Past this total, a prototype adds less to its class's sum than rounding does. */
static inline tsi_real tsi_reach(tsi_real nearest) {
#if WITH_SUMS_OF_SQUARES
    return nearest + TSI_NEGLIGIBLE / TSI_SHARPNESS;
#else
    return tsi_sqrt(nearest * nearest + TSI_NEGLIGIBLE / TSI_SHARPNESS);
#endif
}

static inline void tsi_sum_similarities(const tsi_query *query) {
    tsi_real *nearest = query->work->nearest, *sums = query->work->scores;
    for (int label = 0; label < TSI_CLASSES; label++) nearest[label] = TSI_FAR;
    for (int prototype = 0; prototype < TSI_PROTOTYPES; prototype++) {
        int label = (int)tsi_codes[prototype];
        tsi_real limit = sums[label] > 0 ? tsi_reach(nearest[label]) : TSI_FAR;
        tsi_real total = tsi_total(query, prototype, limit);
        if (total < nearest[label]) {
            if (sums[label] > 0) sums[label] *= tsi_exp(tsi_log_ratio(nearest[label], total));
            sums[label] += 1;
            nearest[label] = total;
        } else if (total <= limit) {
            sums[label] += tsi_exp(tsi_log_ratio(total, nearest[label]));
        }
    }
}

/* Turns the sums into the logs of the classes' probabilities, up to a constant. Returns the likeliest class. */
static inline int tsi_score_classes(const tsi_query *query) {
    tsi_real *nearest = query->work->nearest, *scores = query->work->scores, least = TSI_FAR;
    int winner = 0;
    for (int label = 0; label < TSI_CLASSES; label++) {
        if (tsi_is_possible[label]) least = tsi_lesser(least, nearest[label]);
    }
    for (int label = 0; label < TSI_CLASSES; label++) {
        if (tsi_is_possible[label]) {
            tsi_real log_sum = tsi_log(scores[label]) + tsi_log_ratio(nearest[label], least);
            scores[label] = TSI_POWER * log_sum + tsi_biases[label];
        } else {
            scores[label] = -TSI_FAR;
        }
        if (scores[label] > scores[winner]) winner = label;
    }
    return winner;
}

#if WITH_COSTS
/* The class of the least expected cost. It is found in double, where unlikely classes still break ties. */
static inline int tsi_decide(const tsi_query *query) {
    tsi_workspace *work = query->work;
    tsi_sum_similarities(query);
    int likeliest = tsi_score_classes(query), winner = 0;
    double least = 0;
    for (int label = 0; label < TSI_CLASSES; label++) {
        work->chances[label] = exp((double)(work->scores[label] - work->scores[likeliest]));
    }
    for (int label = 0; label < TSI_CLASSES; label++) {
        double cost = 0;
        for (int truth = 0; truth < TSI_CLASSES; truth++) {
            cost += work->chances[truth] * (double)tsi_costs[(long)truth * TSI_CLASSES + label];
        }
        if (label == 0 || cost < least) {
            least = cost;
            winner = label;
        }
    }
    return winner;
}
#else
static inline int tsi_decide(const tsi_query *query) {
    tsi_sum_similarities(query);
    return tsi_score_classes(query);
}
#endif
#if WITH_TYPICALITY

/* The distance to the nearest prototype of a class. */
static inline tsi_real tsi_nonconformity(const tsi_query *query, int label) {
    return tsi_to_distance(query->work->nearest[label]);
}
#endif
