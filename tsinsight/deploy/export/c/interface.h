#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* What the functions return in place of a label. */
#define TSI_ERROR_LENGTH (-1)   /* outside TSI_MIN_LENGTH to TSI_MAX_LENGTH */
#define TSI_ERROR_VALUE (-2)    /* NaN or infinity */
#define TSI_ERROR_ARGUMENT (-3) /* a null pointer, or a setting out of range */
#if WITH_TYPICALITY
#define TSI_REJECTED (-4)       /* unlike its class */
#endif

/* Define this before the #include to accept longer series. They need no more scratch. */
#ifndef TSI_MAX_LENGTH
#define TSI_MAX_LENGTH TSI_LONGEST
#endif
