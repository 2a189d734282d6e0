// Measures the emitted polynomials against glibc's double functions. check_polynomials.py builds it.
//
//   ./check STRIDE [FUNCTION...]
//
// The exit status is 1 if a function is over 3 ULP, leaves its range, or has a wrong sign, NaN or
// special value.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

INLINE uint32_t to_bits(float x) { uint32_t bits; memcpy(&bits, &x, 4); return bits; }
INLINE float from_bits(uint32_t bits) { float x; memcpy(&x, &bits, 4); return x; }

#if defined(__GNUC__) && !defined(__clang__) && defined(__x86_64__) && __GLIBC_MINOR__ >= 35
__attribute__((simd("notinbranch"), const)) double exp(double), exp2(double), expm1(double),
    log(double), log2(double), log10(double), log1p(double), tanh(double), erf(double),
    erfc(double);
#endif

enum { BLOCK = 1024 };

INLINE double expm1_nonpositive(double x) { const double y = expm1(x); return x > 0 ? 1 : y; }

// The reference's argument stays within [from, to], beyond which the f32 result no longer changes
// or is NaN, because glibc's vector functions turn slow there. The results lie in [low, high].
#define FUNCTIONS(F)                            \
    F(exp, -200, 200, 0, INFINITY)              \
    F(exp2, -200, 200, 0, INFINITY)             \
    F(expm1, -200, 200, -1, INFINITY)           \
    F(expm1_nonpositive, -200, 200, -1, 1)      \
    F(log, 0, INFINITY, -INFINITY, INFINITY)    \
    F(log2, 0, INFINITY, -INFINITY, INFINITY)   \
    F(log10, 0, INFINITY, -INFINITY, INFINITY)  \
    F(log1p, -1, INFINITY, -INFINITY, INFINITY) \
    F(tanh, -30, 30, -1, 1)                     \
    F(erf, -30, 30, -1, 1)                      \
    F(erfc, -12, 12, 0, 2)

#define DEFINE(name, from, to, low, high)                                         \
    void name##_forward_f32(const float *, float *, size_t);                      \
    static void true_##name(const double *restrict x, double *restrict y) {       \
        for (int i = 0; i < BLOCK; i++) y[i] = name(x[i]);                        \
    }
FUNCTIONS(DEFINE)

typedef struct {
    const char *name;
    void (*ours)(const float *, float *, size_t);
    void (*truth)(const double *, double *);
    double (*scalar)(double);
    float from, to, low, high;
} Function;

#define ROW(name, from, to, low, high) \
    {#name, name##_forward_f32, true_##name, name, from, to, low, high},
static const Function functions[] = {FUNCTIONS(ROW)};

// An infinity counts as 2^128, the float that would follow the largest.
INLINE double bounded(double y) {
    return copysign(fabs(y) < 0x1p128 ? y : 0x1p128, y);
}

// The error in ULP of the true value. A wrong NaN, sign, range or overflow is an infinite error.
INLINE float error(float y, double truth, float low, float high) {
    const double t = bounded(truth);
    uint64_t bits;
    memcpy(&bits, &t, sizeof bits);
    int64_t exponent = bits >> 52 & 0x7ff;
    exponent = exponent < 1023 - 126 ? 1023 - 126 : exponent;
    exponent = exponent > 1023 + 127 ? 1023 + 127 : exponent;
    const uint64_t inverse_bits = (uint64_t)(2046 + 23 - exponent) << 52;
    double inverse_ulp;
    memcpy(&inverse_ulp, &inverse_bits, sizeof inverse_ulp);
    const float ulps = (float)(fabs(bounded(y) - t) * inverse_ulp), rounded = (float)truth;
    const int sound = (y >= low) & (y <= high) & !((to_bits(y) ^ to_bits(rounded)) >> 31) &
                      ((fabsf(y) == INFINITY) == (fabsf(rounded) == INFINITY));
    const uint32_t unsound = -(uint32_t)!sound;
    const uint32_t both_nan = -(uint32_t)((y != y) & (rounded != rounded));
    const uint32_t one_nan = -(uint32_t)(rounded != rounded), wrong = unsound | one_nan;
    return from_bits(((to_bits(ulps) & ~wrong) | (to_bits(INFINITY) & wrong)) & ~both_nan);
}

// Values that must be the rounded true value, bit for bit.
static int wrong_special_values(const Function *f) {
    float x[BLOCK] = {0.0f, -0.0f, INFINITY, -INFINITY, NAN, -NAN}, y[BLOCK];
    int count = 6, wrong = 0;
    if (f->from == 0) x[count++] = 1;
    if (f->from == -1) x[count++] = -1;
    for (int k = -149; k <= 127; k++) {
        if (f->scalar == exp2) x[count++] = (float)k;
        if (f->scalar == log2) x[count++] = ldexpf(1, k);
        const int tiny = k < -30 && f->from != 0 && f->scalar != erf;
        const int saturated = k > 3 && f->high <= 2;
        if (tiny || saturated) x[count++] = ldexpf(1, k), x[count++] = ldexpf(-1, k);
    }
    f->ours(x, y, BLOCK);
    for (int i = 0; i < count; i++) {
        const float expected = (float)f->scalar(x[i]);
        if (isnan(expected) ? isnan(y[i]) : to_bits(y[i]) == to_bits(expected)) continue;
        printf("%s(%a) is %a, not %a\n", f->name, x[i], y[i], expected);
        wrong++;
    }
    return wrong;
}

static int passes(const Function *f, uint32_t stride) {
    _Alignas(64) float x[BLOCK], y[BLOCK], defined[BLOCK];  // 1, or NaN where the result is NaN.
    _Alignas(64) double argument[BLOCK], truth[BLOCK];
    _Alignas(64) uint32_t errors[BLOCK];  // As bits, whose maximum vectorises.
    const float from = f->from, to = f->to, low = f->low, high = f->high;
    const int logarithm = to == INFINITY;
    const float domain = logarithm ? from : -INFINITY, stand_in = logarithm ? 1 : from;
    uint32_t worst = 0;
    float worst_x = 0;
    for (uint64_t start = 0; start >> 32 == 0; start += (uint64_t)BLOCK * stride) {
        for (uint32_t i = 0; i < BLOCK; i++) {
            const float v = from_bits((uint32_t)start + i * stride);
            x[i] = v;
            const float above = v >= from ? v : stand_in;
            argument[i] = above < to ? above : to;
            defined[i] = v >= domain ? 1.0f : NAN;
        }
        f->ours(x, y, BLOCK);
        f->truth(argument, truth);
        uint32_t most = 0;
        for (int i = 0; i < BLOCK; i++) {
            const uint32_t e = to_bits(error(y[i], truth[i] * defined[i], low, high));
            errors[i] = e;
            most = e > most ? e : most;
        }
        for (int i = 0; most > worst; i++)
            if (errors[i] == most) worst = most, worst_x = x[i];
    }
    const int ok = (wrong_special_values(f) == 0) & (from_bits(worst) <= 3);
    printf("%-17s %s %.3f ULP at %.9g\n", f->name, ok ? "ok    " : "FAILED", from_bits(worst),
           worst_x);
    fflush(stdout);
    return ok;
}

int main(int argc, char **argv) {
    const int stride = argc > 1 ? atoi(argv[1]) : 1;
    int checked = 0, failed = 0;
    for (size_t i = 0; stride > 0 && i < sizeof functions / sizeof *functions; i++) {
        int chosen = argc < 3;
        for (int j = 2; j < argc; j++) chosen |= !strcmp(argv[j], functions[i].name);
        if (chosen) checked++, failed |= !passes(&functions[i], (uint32_t)stride);
    }
    if (checked && checked >= argc - 2) return failed;
    fprintf(stderr, "usage: %s [STRIDE [FUNCTION...]], with a positive stride\n", argv[0]);
    return 2;
}
