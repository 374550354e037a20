/* ---- Feeding a detector. ---- */

/* Takes one sample of TSI_CHANNELS values. Returns 1 if it wrote an event, 0 if not, or an error, which leaves the
 * detector as it was. */
static inline int tsi_feed(tsi_detector *detector, const float *sample, void *scratch, tsi_event *event) {
    if (!detector || !sample || !scratch || !event || detector->hop < 1) return TSI_ERROR_ARGUMENT;
    if (TSI_MAX_LENGTH < TSI_WINDOW) return TSI_ERROR_LENGTH;
    if (!tsi_are_finite(sample, TSI_CHANNELS)) return TSI_ERROR_VALUE;
    memcpy(detector->samples + (long)detector->filled * TSI_CHANNELS, sample, TSI_CHANNELS * sizeof(float));
    detector->count++;
    if (++detector->filled < TSI_WINDOW) return 0;

    int is_due = detector->follows_states ? tsi_follow_state(detector, scratch, event)
                                          : tsi_follow_events(detector, scratch, event);
    detector->filled -= detector->hop;
    size_t kept_bytes = (size_t)detector->filled * TSI_CHANNELS * sizeof(float);
    memmove(detector->samples, detector->samples + (long)detector->hop * TSI_CHANNELS, kept_bytes);
    return is_due;
}

/* Ends the stream, and begins a new one with the same settings. Returns 1 if it wrote a last event, 0, or an error. */
static inline int tsi_flush(tsi_detector *detector, tsi_event *event) {
    if (!detector || !event) return TSI_ERROR_ARGUMENT;
    int is_due = detector->is_pending && !detector->is_ignored[detector->candidate.label];
    if (detector->follows_states) detector->candidate.end = detector->count;
    if (is_due) *event = detector->candidate;
    detector->is_pending = detector->is_resting = 0;
    detector->count = 0;
    detector->filled = 0;
    return is_due;
}
