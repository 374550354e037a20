/* ==== Detecting events in a stream, a sample at a time ==== */

typedef struct {
    uint32_t start, end; /* in samples from the stream's first; `end` is the first one past the event */
    int label;           /* a place in tsi_labels */
    float typicality;
} tsi_event;

typedef struct {
    float samples[(long)TSI_WINDOW * TSI_CHANNELS];
    tsi_event candidate;       /* the best of a run of overlapping windows */
    float doubt, reject;       /* the candidate's doubt, and the least typicality */
    uint32_t count;            /* of all samples. It may wrap around. */
    int filled, hop;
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
#if WITH_NORMALIZE

/* Normalising would blow the noise of a resting sensor up into shapes. */
static inline int tsi_is_flat(const tsi_query *query) {
    for (int channel = 0; channel < TSI_CHANNELS; channel++) {
        if (2 * query->work->deviations[channel] > tsi_floors[channel]) return 0;
    }
    return 1;
}
#endif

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
#if WITH_NORMALIZE
    if (tsi_is_flat(&query)) return;
#endif
    int label = tsi_decide(&query);
    if (detector->is_ignored[label]) return;
    float score = tsi_score(&query, label), typicality = tsi_typicality_of(score), doubt = tsi_doubt(&query, label, score);
    if (typicality < detector->reject || (detector->is_pending && doubt >= detector->doubt)) return;
    detector->candidate.start = detector->count - TSI_WINDOW;
    detector->candidate.end = detector->count;
    detector->candidate.label = label;
    detector->candidate.typicality = typicality;
    detector->doubt = doubt;
    detector->is_pending = 1;
}

/* Takes one sample of TSI_CHANNELS values. Returns 1 if it wrote an event, 0 if not, or an error, which leaves the
 * detector as it was. */
static inline int tsi_feed(tsi_detector *detector, const float *sample, void *scratch, tsi_event *event) {
    if (!detector || !sample || !scratch || !event || detector->hop < 1) return TSI_ERROR_ARGUMENT;
    if (TSI_MAX_LENGTH < TSI_WINDOW) return TSI_ERROR_LENGTH;
    if (!tsi_are_finite(sample, TSI_CHANNELS)) return TSI_ERROR_VALUE;
    memcpy(detector->samples + (long)detector->filled * TSI_CHANNELS, sample, TSI_CHANNELS * sizeof(float));
    detector->count++;
    if (++detector->filled < TSI_WINDOW) return 0;

    uint32_t since = detector->count - detector->candidate.end;
    int is_due = detector->is_pending && 4 * since > 3 * (uint32_t)TSI_WINDOW;
    if (is_due) {
        *event = detector->candidate;
        detector->is_pending = 0;
        detector->is_resting = 1;
    }
    if (since >= TSI_WINDOW) detector->is_resting = 0;
    if (!detector->is_resting) tsi_consider_window(detector, scratch);

    detector->filled -= detector->hop;
    size_t kept_bytes = (size_t)detector->filled * TSI_CHANNELS * sizeof(float);
    memmove(detector->samples, detector->samples + (long)detector->hop * TSI_CHANNELS, kept_bytes);
    return is_due;
}

/* Ends the stream, and begins a new one with the same settings. Returns 1 if it wrote a last event, 0, or an error. */
static inline int tsi_flush(tsi_detector *detector, tsi_event *event) {
    if (!detector || !event) return TSI_ERROR_ARGUMENT;
    int is_due = detector->is_pending;
    if (is_due) *event = detector->candidate;
    detector->is_pending = detector->is_resting = 0;
    detector->count = 0;
    detector->filled = 0;
    return is_due;
}
