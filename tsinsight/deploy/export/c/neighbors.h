/* ---- The vote of the nearest prototypes. Of tied classes, the nearest one's wins. ---- */

static inline int tsi_decide(const tsi_query *query) {
    int winner = 0, most = 0;
    tsi_find_neighbors(query);
    for (int rank = 0; rank < TSI_K; rank++) {
        int label = tsi_class_of_neighbor(query, rank), votes = 0;
        for (int other = rank; other < TSI_K; other++) votes += tsi_class_of_neighbor(query, other) == label;
        if (votes > most) {
            most = votes;
            winner = label;
        }
    }
    return winner;
}

static inline void tsi_read_probabilities(const tsi_query *query, float *probabilities) {
    for (int label = 0; label < TSI_CLASSES; label++) {
        int votes = 0;
        for (int rank = 0; rank < TSI_K; rank++) votes += tsi_class_of_neighbor(query, rank) == label;
        probabilities[label] = (float)votes / TSI_K;
    }
}
