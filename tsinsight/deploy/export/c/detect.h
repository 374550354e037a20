/* ==== Detecting events in a stream, a sample at a time ==== */

typedef struct {
    uint32_t start, end; /* in samples from the stream's first; `end` is the first one past the event */
    int label;           /* a place in tsi_labels */
    float typicality;
} tsi_event;

typedef struct {
    float lead, typicality; /* sums over the windows for which a class has led the state */
    uint32_t run;           /* the number of those */
} tsi_rival;

typedef struct {
    float samples[(long)TSI_WINDOW * TSI_CHANNELS];
    tsi_event candidate;       /* the best of a run of overlapping windows, or the open stretch */
    float doubt, reject;       /* the candidate's doubt, and the least typicality */
    uint32_t count;            /* of all samples. It may wrap around. */
    int filled, hop;
    tsi_rival rivals[TSI_CLASSES];
    float probabilities[TSI_CLASSES]; /* of the latest window, if it follows states */
    uint32_t windows;                 /* in the open stretch */
    unsigned char follows_states;
    unsigned char is_pending;  /* the candidate is not reported yet */
    unsigned char is_resting;  /* windows still overlap the candidate, which was reported */
    unsigned char is_ignored[TSI_CLASSES];
} tsi_detector;

/* Call this first. A window is classified every `hop` samples: TSI_HOP, or 1 to TSI_WINDOW. Returns 0, or an error. */
static inline int tsi_start(tsi_detector *detector, int hop, float reject) {
    if (!detector) return TSI_ERROR_ARGUMENT;
    memset(detector, 0, sizeof *detector);
    if (hop < 1 || hop > TSI_WINDOW || !tsi_is_share(reject)) return TSI_ERROR_ARGUMENT;
    detector->hop = hop;
    detector->reject = reject;
    return 0;
}

/* Makes a class background, which gives no event. Returns 0, or an error if there is no such label. */
static inline int tsi_ignore(tsi_detector *detector, const char *text) {
    int label = tsi_find_label(text);
    if (!detector || label < 0) return TSI_ERROR_ARGUMENT;
    detector->is_ignored[label] = 1;
    return 0;
}

/* Normalising would blow the noise of a resting sensor up into shapes. Such noise is flat, or whiter than its class. */
static inline int tsi_is_noise(const tsi_query *query, int label) {
    int is_noise = 0;
#if WITH_NORMALIZE
    is_noise = 1;
    for (int channel = 0; channel < TSI_CHANNELS; channel++) {
        if (2 * query->work->deviations[channel] > tsi_floors[channel]) is_noise = 0;
    }
#endif
#if WITH_NOISE_LIMITS
    float squares = 0, varying = 0;
    for (int channel = 0; channel < TSI_CHANNELS; channel++) {
        if (query->work->deviations[channel] > 0) varying++;
        for (int step = 1; step < TSI_WINDOW; step++) {
            float change = tsi_rescaled(query, step, channel) - tsi_rescaled(query, step - 1, channel);
            squares += change * change;
        }
    }
    if (squares > 2 * varying * TSI_WINDOW * tsi_noise_limits[label]) is_noise = 1;
#endif
    (void)query;
    (void)label;
    return is_noise;
}

/* Ranks overlapping windows. */
static inline float tsi_doubt(const tsi_query *query, int label, float score) {
#if WITH_PROBABILITIES
    /* Over the label's probability to the fourth: a window that is off centre is seldom sure of its class. */
    const float *logits = query->work->scores;
    float odds = 0;
    for (int other = 0; other < TSI_CLASSES; other++) odds += expf(logits[other] - logits[label]);
    return score * (odds * odds) * (odds * odds);
#else
    (void)query;
    (void)label;
    return score;
#endif
}

static inline void tsi_consider_window(tsi_detector *detector, void *scratch) {
    tsi_query query;
    if (tsi_open(&query, detector->samples, TSI_WINDOW, scratch)) return;
    int label = tsi_decide(&query);
    if (detector->is_ignored[label] || tsi_is_noise(&query, label)) return;
    float score = tsi_score(&query, label), typicality = tsi_typicality_of(score), doubt = tsi_doubt(&query, label, score);
    if (typicality < detector->reject || (detector->is_pending && doubt >= detector->doubt)) return;
    detector->candidate.start = detector->count - TSI_WINDOW;
    detector->candidate.end = detector->count;
    detector->candidate.label = label;
    detector->candidate.typicality = typicality;
    detector->doubt = doubt;
    detector->is_pending = 1;
}

/* Takes the latest window. Returns 1 if an event became certain, and it wrote that. */
static inline int tsi_follow_events(tsi_detector *detector, void *scratch, tsi_event *event) {
    uint32_t since = detector->count - detector->candidate.end;
    int is_due = detector->is_pending && 4 * since > 3 * (uint32_t)TSI_WINDOW;
    if (is_due) {
        *event = detector->candidate;
        detector->is_pending = 0;
        detector->is_resting = 1;
    }
    if (since >= TSI_WINDOW) detector->is_resting = 0;
    if (!detector->is_resting) tsi_consider_window(detector, scratch);
    return is_due;
}
