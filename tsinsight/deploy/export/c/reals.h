#if WITH_DOUBLE
/* This measure's costs span more than a float holds. */
typedef double tsi_real;
#define TSI_FAR 1e300
static inline tsi_real tsi_exp(tsi_real x) { return exp(x); }
static inline tsi_real tsi_log(tsi_real x) { return log(x); }
static inline tsi_real tsi_sqrt(tsi_real x) { return sqrt(x); }
#else
typedef float tsi_real;
#define TSI_FAR 1e30f
static inline tsi_real tsi_exp(tsi_real x) { return expf(x); }
static inline tsi_real tsi_log(tsi_real x) { return logf(x); }
static inline tsi_real tsi_sqrt(tsi_real x) { return sqrtf(x); }
#endif
