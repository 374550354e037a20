/* ---- States that last. A cumulative sum says when another class has led for long enough, and since when. ---- */

/* Call this in place of tsi_start. The events are then stretches that cover the stream. TSI_STATE_HOP is usual. */
static inline int tsi_start_states(tsi_detector *detector, int hop) {
    int error = tsi_start(detector, hop, 0);
    if (!error) detector->follows_states = 1;
    return error;
}

/* The place in tsi_labels of the stretch that is still open, or TSI_ERROR_ARGUMENT while there is none. */
static inline int tsi_state(const tsi_detector *detector) {
    int is_open = detector && detector->follows_states && detector->is_pending;
    return is_open ? detector->candidate.label : TSI_ERROR_ARGUMENT;
}

/* Takes the latest window into the open stretch. Returns 1 if that ended it, and it wrote the event. */
static inline int tsi_follow_state(tsi_detector *detector, void *scratch, tsi_event *event) {
    tsi_query query;
    tsi_event *open = &detector->candidate;
    float *chances = detector->probabilities, hop = (float)detector->hop;
    if (tsi_open(&query, detector->samples, TSI_WINDOW, scratch)) return 0;
    int label = tsi_decide(&query), rival = 0, is_due = 0;
    tsi_read_probabilities(&query, chances);
    float typicality = tsi_is_noise(&query, label) ? 0 : tsi_typicality_of(tsi_score(&query, label));
    if (!detector->is_pending) {
        memset(detector->rivals, 0, sizeof detector->rivals);
        open->start = detector->windows = 0;
        open->label = label;
        open->typicality = 0;
        detector->is_pending = 1;
    }
    open->typicality += (typicality - open->typicality) / (float)++detector->windows;
    for (label = 0; label < TSI_CLASSES; label++) {
        tsi_rival *other = detector->rivals + label;
        other->lead += chances[label] - chances[open->label];
        other->typicality += typicality;
        other->run++;
        if (other->lead <= TSI_LEAST_LEAD) memset(other, 0, sizeof *other);
        if (other->lead > detector->rivals[rival].lead) rival = label;
    }
    tsi_rival next = detector->rivals[rival];
    if (2 * hop * next.lead < 0.999f * TSI_WINDOW) return 0;

    float before = (float)(detector->windows - next.run);
    if (2 * hop * before >= TSI_WINDOW) { /* else the stream's first guess was wrong */
        uint32_t first = detector->count - TSI_WINDOW - (next.run - 1) * (uint32_t)detector->hop;
        float mean = open->typicality + ((float)next.run * open->typicality - next.typicality) / before;
        open->end = first + (uint32_t)(TSI_WINDOW - detector->hop) / 2;
        open->typicality = mean < 0 ? 0 : mean > 1 ? 1 : mean;
        is_due = !detector->is_ignored[open->label];
        if (is_due) *event = *open;
        open->start = open->end;
        open->typicality = next.typicality / (float)next.run;
        detector->windows = next.run;
    }
    open->label = rival;
    memset(detector->rivals, 0, sizeof detector->rivals);
    return is_due;
}
