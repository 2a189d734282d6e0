// Holds kernels on vectors to those on single values. The test defines KERNELS(F), with
// F(on vectors, on single values, bytes of an element, bits of its infinity) for each.
// It also puts fenced.h before this file.
#include <stdio.h>

enum { MANY = 1 << 16, ROOM = 4 * MANY };
typedef void Kernel(const void *, const void *, void *, size_t);

// Every code of 16 bits. In f32 they are the high half, and so have zeros, infinities and subnormals.
static void fill(char *end, size_t size, uint32_t step) {
    for (uint32_t i = 0; i < MANY; i++) {
        const uint32_t code = (i * step + 0x3f00) & 0xffff, low = code % 4 ? i * 2654435761u >> 16 : 0;
        uint32_t bits = size == 2 ? code : code << 16 | low;
        if ((bits & 0x7fffffff) > 0x7f800000) bits |= 0x400000;  // fmax need only ignore a quiet NaN
        memcpy(end - (i + 1) * size, &bits, size);
    }
}

static uint32_t element(const char *end, size_t back, size_t size, uint32_t infinity) {
    uint32_t bits = 0;
    memcpy(&bits, end - back * size, size);
    return (bits & (size == 2 ? 0x7fff : 0x7fffffff)) > infinity ? infinity + 1 : bits;
}

static char *a, *b, *got, *due;

static int differs(const char *name, Kernel *ours, Kernel *theirs, size_t size, uint32_t infinity) {
    fill(a, size, 101), fill(b, size, 40503);
    for (size_t n = 0; n <= MANY; n = n == 140 ? MANY : n + 1) {
        const size_t bytes = n * size, seen = n < MANY ? n + 32 : n;
        memset(got - seen * size, 0x5a, seen * size), memset(due - seen * size, 0x5a, seen * size);
        ours(a - bytes, b - bytes, got - bytes, n), theirs(a - bytes, b - bytes, due - bytes, n);
        for (size_t back = 1; back <= seen; back++)
            if (element(got, back, size, infinity) != element(due, back, size, infinity))
                return printf("%s differs at element %zu of %zu\n", name, n - back, n), 1;
    }
    return 0;
}

int main(void) {
    int failed = 0;
    a = fenced(ROOM), b = fenced(ROOM), got = fenced(ROOM), due = fenced(ROOM);
#define CHECK(ours, theirs, size, infinity) \
    failed |= differs(#ours, (Kernel *)ours, (Kernel *)theirs, size, infinity);
    KERNELS(CHECK)
    printf("%zu lanes\n", sizeof(oa_vec) / sizeof(float));
    return failed;
}
