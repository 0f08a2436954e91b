#include "memory/chunk.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CACHE_LINE_BYTES = 64,
    PAGED_BYTES = 128 << 10, /* from here on a chunk shares no page with another */
    HUGE_PAGE_BYTES = 2 << 20
};

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(size_t bytes)
{
    return bytes + -bytes % page_bytes();
}

static void *allocate_aligned(size_t alignment, size_t bytes)
{
    void *address = NULL;
    return posix_memalign(&address, alignment, bytes) == 0 ? address : NULL;
}

#ifdef __SANITIZE_ADDRESS__ /* which sees overruns only on the heap */

static void *map(size_t bytes)
{
    return allocate_aligned(page_bytes(), bytes);
}

static void unmap(void *address, size_t bytes)
{
    (void)madvise(address, whole_pages(bytes), MADV_DOFORK);
    free(address);
}

#else

/* Not malloc, which holds on to freed blocks of up to 32 MiB. Huge pages are several times faster
 * to touch and to lock. */
static void *map(size_t bytes)
{
    size_t length = whole_pages(bytes), slack = bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
    char *start =
        mmap(NULL, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    if (slack == 0) return start;
    size_t skipped = -(uintptr_t)start % HUGE_PAGE_BYTES;
    if (skipped > 0) (void)munmap(start, skipped);
    (void)munmap(start + skipped + length, slack - skipped);
    (void)madvise(start + skipped, length, MADV_HUGEPAGE);
    return start + skipped;
}

static void unmap(void *address, size_t bytes)
{
    (void)munmap(address, bytes);
}

#endif

lin_chunk lin_chunk_allocate(size_t bytes)
{
    if (bytes >= PAGED_BYTES) return (lin_chunk){.address = map(bytes), .bytes = bytes};
    void *address = bytes < 4096 ? malloc(bytes) : allocate_aligned(CACHE_LINE_BYTES, bytes);
    return (lin_chunk){.address = address, .bytes = bytes};
}

void lin_chunk_free(lin_chunk chunk)
{
    if (chunk.locked_by) chunk.locked_by->unlock_pages(chunk.locked_by->state, chunk.address);
    if (chunk.bytes >= PAGED_BYTES)
        unmap(chunk.address, chunk.bytes);
    else
        free(chunk.address);
}

void lin_chunk_lock(lin_chunk *chunk, const lin_device *device)
{
    if (chunk->locked_by || chunk->bytes < PAGED_BYTES) return;
    size_t length = whole_pages(chunk->bytes);
    if (!device->lock_pages(device->state, chunk->address, length)) return;
    chunk->locked_by = device;
    /* Or a write after a fork could move a page from under the device. */
    (void)madvise(chunk->address, length, MADV_DONTFORK);
}
