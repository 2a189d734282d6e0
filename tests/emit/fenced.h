#include <sys/mman.h>
#include <unistd.h>

// The end of `room` bytes, where a page begins that may not be touched.
static char *fenced(size_t room) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *start = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(start + room, page, PROT_NONE);
    return start + room;
}
