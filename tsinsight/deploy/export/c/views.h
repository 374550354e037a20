/* ---- The views of a channel, or of a band of its spectrogram: smoothed values, slope or bend, or the spectrum. ---- */

static inline float tsi_standardised(float value, int channel) {
    return tsi_saturate((value - tsi_level_means[channel]) * tsi_level_gains[channel]);
}

/* Standardise a channel, and stretch it to the model's length. */
static inline void tsi_load_channel(const tsi_query *query, int channel) {
    float *values = query->work->channel;
    int last = tsi_steps(query) - 1, before = 0;
    if (last == TSI_STRETCHED - 1) {
        for (int step = 0; step <= last; step++) {
            values[step] = tsi_standardised(tsi_value(query, step, channel), channel);
        }
        return;
    }
    long span = TSI_STRETCHED > 1 ? TSI_STRETCHED - 1 : 1, past = 0; /* the place is before + past / span */
    for (int step = 0; step < TSI_STRETCHED; step++) {
        for (past += step ? last : 0; past >= span; past -= span) before++;
        float value = tsi_value(query, before, channel);
        if (past) value += (float)past / (float)span * (tsi_value(query, before + 1, channel) - value);
        values[step] = tsi_standardised(value, channel);
    }
}

/* The mean over `width` steps, differenced `kind` times. The end values repeat outward. Returns its size. */
static inline int tsi_smoothed_view(tsi_workspace *work, const float *values, int size, int view) {
    int kind = (int)tsi_view_kinds[view], width = (int)tsi_view_widths[view], behind = width / 2;
    float total = 0, scale = tsi_view_gains[view] / (float)width;
    int last = size - 1, ahead = width - behind - 1;
    if (width == 1) {
        for (int step = 0; step < size; step++) work->view[step] = values[step] * scale;
    } else {
        for (int step = -behind; step < ahead; step++) total += values[step < 0 ? 0 : step < last ? step : last];
        const float *entering = values + (ahead < last ? ahead : last), *leaving = values;
        for (int step = 0; step < size; step++) {
            for (; step >= behind && entering < values + last; step++) { /* clear of both ends */
                total += *entering++;
                work->view[step] = total * scale;
                total -= *leaving++;
            }
            total += *entering;
            work->view[step] = total * scale;
            total -= *leaving;
            entering += entering < values + last;
            leaving += step >= behind;
        }
    }
    for (; kind > 0; kind--) {
        size -= width;
        for (int step = 0; step < size; step++) work->view[step] = work->view[step + width] - work->view[step];
    }
    return size;
}
#if WITH_FFT

/* A radix-2 FFT, of input in bit-reversed order. `tsi_cosines` holds a quarter of a turn. */
static inline void tsi_transform(float *real, tsi_word *imaginary, int size) {
    for (int half = 1; half < size; half *= 2) {
        for (int turn = 0; turn < half; turn++) {
            int angle = turn * (TSI_PADDED / 2 / half), past_quarter = angle - TSI_QUARTER;
            float cosine = past_quarter > 0 ? -tsi_cosines[TSI_QUARTER - past_quarter] : tsi_cosines[angle];
            float sine = tsi_cosines[past_quarter > 0 ? past_quarter : -past_quarter];
            for (int even = turn, odd = turn + half; odd < size; even += 2 * half, odd += 2 * half) {
                float turned_real = real[odd] * cosine + imaginary[odd].value * sine;
                float turned_imaginary = imaginary[odd].value * cosine - real[odd] * sine;
                real[odd] = real[even] - turned_real;
                imaginary[odd].value = imaginary[even].value - turned_imaginary;
                real[even] += turned_real;
                imaginary[even].value += turned_imaginary;
            }
        }
    }
}

/* fabsf tells the compiler that no errno need be set. */
static inline float tsi_fourth_root(float power) { return sqrtf(sqrtf(fabsf(power))); }

static inline float tsi_channel_mean(const tsi_workspace *work, int length) {
    float total = 0;
    for (int step = 0; step < length; step++) total += work->channel[step];
    return total * (1.0f / (float)length);
}

/* Writes each frequency's squared amplitude, from 1 on, after removing the mean and padding with zeros to `size`. */
static inline void tsi_power(tsi_workspace *work, int length, int size) {
    float *real = work->view, mean = tsi_channel_mean(work, length);
    tsi_word *imaginary = work->spare;
    for (int step = 0, place = 0; step < size; step++) {
        int carry = size / 2;
        real[place] = step < length ? work->channel[step] - mean : 0;
        imaginary[place].value = 0;
        for (; place & carry; carry /= 2) place ^= carry;
        place |= carry;
    }
    tsi_transform(real, imaginary, size);
    for (int at = 1; at <= size / 2; at++) {
        work->view[at - 1] = real[at] * real[at] + imaginary[at].value * imaginary[at].value;
    }
}
#endif
#if WITH_SPECTROGRAM

/* The 16th root of each band's power, in frames that spread over the series as it is. The taper is symmetric. */
static inline void tsi_load_spectrogram(const tsi_query *query, int channel) {
    tsi_workspace *work = query->work;
    int steps = tsi_steps(query), room = steps > TSI_FRAME ? steps - TSI_FRAME : 0;
    for (int frame = 0; frame < TSI_FRAMES; frame++) {
        int start = (int)((int64_t)frame * room / (TSI_FRAMES - 1));
        for (int step = 0; step < TSI_FRAME; step++) {
            float value = tsi_value(query, start + step < steps ? start + step : steps - 1, channel);
            work->channel[step] = tsi_standardised(value, channel);
        }
        float mean = tsi_channel_mean(work, TSI_FRAME);
        for (int step = 0; step < TSI_FRAME; step++) {
            float taper = tsi_taper[step < TSI_FRAME / 2 ? step : TSI_FRAME - 1 - step];
            work->channel[step] = (work->channel[step] - mean) * taper;
        }
        tsi_power(work, TSI_FRAME, TSI_FRAME);
        for (int band = 0; band < TSI_BANDS; band++) {
            int low = (int)tsi_band_edges[band], high = (int)tsi_band_edges[band + 1];
            float total = 0;
            for (int at = low; at < high; at++) total += work->view[at];
            float loudness = tsi_fourth_root(tsi_fourth_root(TSI_QUIET + total / (float)(TSI_FRAME * (high - low))));
            work->spectrogram[band * TSI_FRAMES + frame] = loudness - tsi_band_means[channel * TSI_BANDS + band];
        }
    }
}
#endif

/* Loads the channel or the spectrogram that a view looks at, unless the view before needed it too. */
static inline void tsi_load_source(const tsi_query *query, int view) {
    int channel = (int)tsi_view_channels[view], before = view ? view - 1 : 0;
    int is_new = !view || channel != (int)tsi_view_channels[before];
#if WITH_SPECTROGRAM
    is_new = is_new || !tsi_view_bands[view] != !tsi_view_bands[before];
    if (tsi_view_bands[view]) {
        if (is_new) tsi_load_spectrogram(query, channel);
        return;
    }
#endif
    if (is_new) tsi_load_channel(query, channel);
}

static inline int tsi_fill_view(tsi_workspace *work, int view) {
#if WITH_SPECTROGRAM
    int band = (int)tsi_view_bands[view];
    if (band) return tsi_smoothed_view(work, work->spectrogram + (band - 1) * TSI_FRAMES, TSI_FRAMES, view);
#endif
#if WITH_SPECTRUM
    if (tsi_view_kinds[view] == TSI_SPECTRUM) {
        tsi_power(work, TSI_STRETCHED, TSI_PADDED);
        for (int at = 0; at < TSI_PADDED / 2; at++) work->view[at] = tsi_view_gains[view] * tsi_fourth_root(work->view[at]);
        return TSI_PADDED / 2;
    }
#endif
    return tsi_smoothed_view(work, work->channel, TSI_STRETCHED, view);
}
