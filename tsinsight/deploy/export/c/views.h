/* ---- The views of a channel: its values, slope or bend at some smoothing, or its spectrum. ---- */

/* Standardise a channel, and stretch it to the model's length. */
static inline void tsi_load_channel(const tsi_query *query, int channel) {
    int last = tsi_steps(query) - 1, before = 0;
    long span = TSI_STRETCHED > 1 ? TSI_STRETCHED - 1 : 1, past = 0; /* the place is before + past / span */
    for (int step = 0; step < TSI_STRETCHED; step++) {
        for (past += step ? last : 0; past >= span; past -= span) before++;
        float value = tsi_value(query, before, channel);
        if (past) value += (float)past / (float)span * (tsi_value(query, before + 1, channel) - value);
        query->work->channel[step] = tsi_saturate((value - tsi_level_means[channel]) * tsi_level_gains[channel]);
    }
}

static inline float tsi_repeated_outward(const float *values, int step) {
    return values[step < 0 ? 0 : step < TSI_STRETCHED ? step : TSI_STRETCHED - 1];
}

/* The mean over `width` steps, differenced `kind` times. Returns the number of points. */
static inline int tsi_smoothed_view(tsi_workspace *work, int kind, int width, float gain) {
    int behind = width / 2, size = TSI_STRETCHED;
    float total = 0, scale = gain / (float)width;
    for (int step = -behind; step < width - behind - 1; step++) total += tsi_repeated_outward(work->channel, step);
    for (int step = 0; step < size; step++) {
        total += tsi_repeated_outward(work->channel, step + width - behind - 1);
        work->view[step] = total * scale;
        total -= tsi_repeated_outward(work->channel, step - behind);
    }
    for (; kind > 0; kind--) {
        size -= width;
        for (int step = 0; step < size; step++) work->view[step] = work->view[step + width] - work->view[step];
    }
    return size;
}
#if WITH_SPECTRUM

/* A radix-2 FFT, of input in bit-reversed order. `tsi_cosines` holds a quarter of a turn. */
static inline void tsi_transform(float *real, float *imaginary) {
    for (int half = 1; half < TSI_PADDED; half *= 2) {
        for (int turn = 0; turn < half; turn++) {
            int angle = turn * (TSI_PADDED / 2 / half), past_quarter = angle - TSI_QUARTER;
            float cosine = past_quarter > 0 ? -tsi_cosines[TSI_QUARTER - past_quarter] : tsi_cosines[angle];
            float sine = tsi_cosines[past_quarter > 0 ? past_quarter : -past_quarter];
            for (int even = turn, odd = turn + half; odd < TSI_PADDED; even += 2 * half, odd += 2 * half) {
                float turned_real = real[odd] * cosine + imaginary[odd] * sine;
                float turned_imaginary = imaginary[odd] * cosine - real[odd] * sine;
                real[odd] = real[even] - turned_real;
                imaginary[odd] = imaginary[even] - turned_imaginary;
                real[even] += turned_real;
                imaginary[even] += turned_imaginary;
            }
        }
    }
}

/* The root of each frequency's amplitude, after removing the mean and padding with zeros. */
static inline int tsi_spectrum_view(tsi_workspace *work, float gain) {
    float *real = work->view, *imaginary = work->spare, mean = 0;
    for (int step = 0; step < TSI_STRETCHED; step++) mean += work->channel[step];
    mean *= 1.0f / TSI_STRETCHED;
    for (int step = 0, place = 0; step < TSI_PADDED; step++) {
        int carry = TSI_PADDED / 2;
        real[place] = step < TSI_STRETCHED ? work->channel[step] - mean : 0;
        imaginary[place] = 0;
        for (; place & carry; carry /= 2) place ^= carry;
        place |= carry;
    }
    tsi_transform(real, imaginary);
    for (int frequency = 1; frequency <= TSI_PADDED / 2; frequency++) {
        float power = real[frequency] * real[frequency] + imaginary[frequency] * imaginary[frequency];
        work->view[frequency - 1] = gain * sqrtf(sqrtf(power));
    }
    return TSI_PADDED / 2;
}
#endif

static inline int tsi_fill_view(tsi_workspace *work, int view) {
#if WITH_SPECTRUM
    if (tsi_view_kinds[view] == TSI_SPECTRUM) return tsi_spectrum_view(work, tsi_view_gains[view]);
#endif
    return tsi_smoothed_view(work, (int)tsi_view_kinds[view], (int)tsi_view_widths[view], tsi_view_gains[view]);
}
