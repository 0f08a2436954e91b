/* Stands in for libFuzzer: gives the target each file that is named, by its absolute path. */
#include "fuzz/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void replay(const char *path)
{
    struct stat about;
    FILE *file = fopen(path, "rb");
    FUZZ_EXPECT(file && fstat(fileno(file), &about) == 0);
    size_t size = (size_t)about.st_size;
    /* No byte to spare, so that a sanitizer sees a read past the end. */
    uint8_t *data = malloc(size ? size : 1);
    FUZZ_EXPECT(data && fread(data, 1, size, file) == size);
    fclose(file);
    fprintf(stderr, "Running: %s\n", path);
    LLVMFuzzerTestOneInput(data, size);
    fprintf(stderr, "Executed %s\n", path);
    free(data);
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        replay(arguments[i]);
    return 0;
}
