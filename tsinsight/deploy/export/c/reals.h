/* At -O2, gcc would not unroll the short loops over channels, classes and points. */
#if defined(__GNUC__) && __GNUC__ >= 8 && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define TSI_UNROLLED _Pragma("GCC unroll 9")
#else
#define TSI_UNROLLED
#endif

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
