/* data_files.h: what the targets for the formats of read() share. A first line that starts with a
 * brace is the .mtd file, and the rest is the data. What can be read must survive being written
 * and read again, and a matrix must not depend on how it is stored. */
#ifndef LIN_FUZZ_DATA_FILES_H
#define LIN_FUZZ_DATA_FILES_H

#include "api/context.h"
#include "fuzz/harness.h"
#include "io/frame_files.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROOM_BYTES = 2 << 20, MOST_COMPARED_CELLS = 1 << 17 };

static inline void take_warning(void *user, const char *line)
{
    (void)user;
    FUZZ_EXPECT(strstr(line, "data") == line && !strchr(line, '\n'));
}

/* A small budget and no disk to spill to, so that a huge matrix is refused, not made. */
static inline lin_io small_io(void)
{
    static lin_memory *memory;
    lin_engine *engine = fuzz_context()->engine;
    lin_threads *threads = lin_engine_threads(engine);
    if (!memory) {
        lin_error err;
        lin_memory_settings settings = {.host_budget = ROOM_BYTES, .eager_release = true};
        FUZZ_EXPECT(setenv("TMPDIR", "absent", 1) == 0);
        FUZZ_EXPECT(lin_memory_new(&settings, threads, lin_engine_events(engine), &memory, &err) ==
                    LIN_OK);
    }
    return (lin_io){memory, threads, .blocking = {SIZE_MAX, 1}, .warner = {.warn = take_warning}};
}

static inline lin_status read_matrix(const lin_io *io, const lin_file *file, lin_value **out,
                                     lin_error *err)
{
    lin_reading *reading = NULL;
    lin_status status = lin_reading_open(io, file, &reading, err);
    if (status == LIN_OK) status = lin_read_matrix(reading, out, err);
    lin_reading_close(reading);
    return status;
}

/* Releases the matrix. The caller frees the cells, which are NULL if there would be too many. */
static inline lin_tile cells_of(lin_value *matrix)
{
    lin_tile all = {.rows = matrix->rows, .cols = matrix->cols, .stride = matrix->cols};
    if ((all.rows + 1) * (all.cols + 1) <= MOST_COMPARED_CELLS)
        all.data = calloc((size_t)(all.rows * all.cols) + 1, sizeof(double));
    lin_error err;
    lin_csr csr;
    if (matrix->kind == LIN_SPARSE) {
        FUZZ_EXPECT(lin_sparse_pin(matrix, LIN_HOST, LIN_READ, &csr, &err) == LIN_OK);
        FUZZ_EXPECT(lin_csr_is_valid(&csr));
        for (int64_t i = 0; all.data && i < all.rows; i++)
            for (int64_t k = csr.starts[i]; k < csr.starts[i + 1]; k++)
                all.data[i * all.cols + csr.indices[k]] = csr.values[k];
        lin_sparse_unpin(matrix, LIN_HOST);
    }
    for (size_t b = 0; all.data && b < matrix->count; b++) {
        const lin_block *block = &matrix->blocks[b];
        lin_tile part;
        FUZZ_EXPECT(lin_block_pin(block, LIN_HOST, LIN_READ, &part, &err) == LIN_OK);
        memcpy(all.data + block->row * all.cols, part.data, lin_block_reach(block));
        lin_buffer_unpin(block->buffer, LIN_HOST);
    }
    lin_value_release(matrix);
    return all;
}

static inline void expect_matrix(const lin_io *io, const lin_file *file, lin_tile want)
{
    lin_error err;
    lin_value *matrix = NULL;
    FUZZ_EXPECT(read_matrix(io, file, &matrix, &err) == LIN_OK);
    lin_tile got = cells_of(matrix);
    FUZZ_EXPECT(got.data && got.rows == want.rows && got.cols == want.cols);
    for (int64_t i = 0; i < got.rows * got.cols; i++)
        FUZZ_EXPECT(got.data[i] == want.data[i] || (isnan(got.data[i]) && isnan(want.data[i])));
    free(got.data);
}

static inline lin_status walk_tile(void *tile, lin_rows_fn *visit, void *job, lin_error *err)
{
    const lin_tile *cells = tile;
    return cells->rows * cells->cols > 0 ? visit(job, 0, *cells, err) : LIN_OK;
}

/* Replacing a file would wait for the disk. */
static inline void remove_copy(void)
{
    unlink("data-copy");
    unlink("data-copy.mtd");
}

static inline void check_matrix(const lin_file *file, const lin_file *copy)
{
    lin_io io = small_io();
    lin_error err = {0};
    lin_value *matrix = NULL;
    if (!fuzz_succeeded(read_matrix(&io, file, &matrix, &err), &err)) return;
    FUZZ_EXPECT(matrix);
    lin_tile cells = cells_of(matrix);
    if (!cells.data) return;
    io.dense_only = true;
    io.blocking.budget = LIN_LEAST_BLOCK_BYTES;
    if (cells.rows * cells.cols * (int64_t)sizeof(double) > LIN_LEAST_BLOCK_BYTES)
        expect_matrix(&io, file, cells);
    lin_rows rows = {cells.rows, cells.cols, walk_tile, .matrix = &cells};
    if (fuzz_succeeded(lin_write_matrix(&io, copy, &rows, NULL, &err), &err))
        expect_matrix(&io, &(lin_file){.path = copy->path}, cells);
    free(cells.data);
}

/* Text formats add quotes and drop padding, so only the shape is sure to come back. */
static inline void check_frame(const lin_file *file, const lin_file *copy)
{
    lin_error err = {0};
    lin_warner warner = {.warn = take_warning};
    lin_frame *frame, *again;
    if (!fuzz_succeeded(lin_read_frame(file, ROOM_BYTES, warner, &frame, &err), &err)) return;
    if (frame->cols > 0 && fuzz_succeeded(lin_write_frame(copy, frame, &err), &err)) {
        lin_file written = {.path = copy->path};
        FUZZ_EXPECT(lin_read_frame(&written, ROOM_BYTES, warner, &again, &err) == LIN_OK);
        FUZZ_EXPECT(again->rows == frame->rows && again->cols == frame->cols);
        lin_frame_release(again);
    }
    lin_frame_release(frame);
}

/* `name` settles the format where the .mtd file does not. Copies are written in one of two. */
static inline void fuzz_data_file(const char *name, const char *const formats[2],
                                  const uint8_t *data, size_t size)
{
    char metadata[32];
    stpcpy(stpcpy(metadata, name), ".mtd");
    const uint8_t *end = size > 0 && *data == '{' ? memchr(data, '\n', size) : NULL;
    size_t head = end ? (size_t)(end + 1 - data) : 0;
    lin_file file = {.path = fuzz_file(name, data + head, size - head)};
    if (head > 0)
        fuzz_file(metadata, data, head);
    else
        unlink(metadata);

    lin_file copy = {"data-copy", &(lin_file_option){"format", formats[size % 2]}, 1};
    remove_copy();
    check_matrix(&file, &copy);
    remove_copy();
    check_frame(&file, &copy);
}

#endif
