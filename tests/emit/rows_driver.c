// Prints a hash of each kernel's results on rows of many lengths, which end where memory does. The
// test defines KERNELS(F), with F(kernel, bytes of an element, bits of its 1, bits of its infinity) for each.
// It also puts fenced.h before this file.
#include <stdio.h>

enum { ROWS = 11, ROOM = 1 << 20 };
typedef void Kernel(const void *, const void *, void *, size_t, size_t);

static char *a, *b, *got;
static uint32_t seed;

// Of either sign, over a few binades above 1. The second row has one NaN.
static void fill(char *to, size_t cols, size_t size, uint32_t one, uint32_t infinity) {
    for (size_t i = 0; i < ROWS * cols; i++) {
        seed = seed * 1664525 + 1013904223;
        uint32_t bits = (one + (seed >> 4) % (3 * (one & -one))) | (seed >> 31) << (8 * size - 1);
        if (i == cols + 7 * cols / 9) bits = infinity + 1;
        memcpy(to + i * size, &bits, size);
    }
}

static void report(const char *name, Kernel *kernel, size_t size, uint32_t one, uint32_t infinity) {
    uint32_t hash = 0;
    for (size_t cols = 1; cols < 12000; cols = cols < 140 ? cols + 1 : 3 * cols + 10) {
        const size_t bytes = ROWS * cols * size;
        fill(a - bytes, cols, size, one, infinity), fill(b - bytes, cols, size, one, infinity);
        memset(got - bytes - 64, 0x5a, bytes + 64);
        kernel(a - bytes, b - bytes, got - bytes, ROWS, cols);
        for (const char *at = got - bytes - 64; at < got; at += size) {
            uint32_t bits = 0;
            memcpy(&bits, at, size);
            hash = hash * 31 + ((bits & ~(1u << (8 * size - 1))) > infinity ? infinity + 1 : bits);
        }
    }
    printf("%s %08x\n", name, (unsigned)hash);
}

int main(void) {
    a = fenced(ROOM), b = fenced(ROOM), got = fenced(ROOM);
#define REPORT(kernel, size, one, infinity) report(#kernel, (Kernel *)kernel, size, one, infinity);
    KERNELS(REPORT)
}
