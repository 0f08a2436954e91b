#include "cuda/fused/compiler.h"

#include "cache/kernel_folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The build lists these files too, so that a change to one reaches here. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(portable_text, "base/portable.h");
EMBED(cell_math_text, "graph/cell_math.h");
EMBED(row_index_text, "graph/row_index.h");
EMBED(sizes_text, "graph/fused_sizes.h");
EMBED(arguments_text, "cuda/fused/arguments.h");
EMBED(rows_text, "cuda/fused/rows.cuh");
EMBED(products_text, "cuda/fused/products.cuh");
EMBED(results_text, "cuda/fused/results.cuh");

static const struct {
    const char *name, *text;
} headers[] = {
    {"base/portable.h", portable_text},
    {"graph/cell_math.h", cell_math_text},
    {"graph/row_index.h", row_index_text},
    {"graph/fused_sizes.h", sizes_text},
    {"cuda/fused/arguments.h", arguments_text},
    {"cuda/fused/rows.cuh", rows_text},
    {"cuda/fused/products.cuh", products_text},
    {"cuda/fused/results.cuh", results_text},
    /* NVRTC has the C library's functions, but none of its headers. */
    {"stdbool.h", ""},
    {"stdint.h", "typedef long long int64_t;"},
    {"math.h",
     "#define INFINITY __int_as_float(0x7F800000)\n#define NAN __int_as_float(0x7FC00000)"},
};

/* ---- On disk --------------------------------------------------------------------------------- */

static lin_key key_of(const char *source, int architecture)
{
    const int target[] = {architecture, CUDA_VERSION};
    lin_key key = lin_hash_after(lin_hash(target, sizeof target), source, strlen(source));
    for (size_t i = 0; i < LIN_COUNT(headers); i++)
        key = lin_hash_after(key, headers[i].text, strlen(headers[i].text));
    return key;
}

bool lin_find_compiled(const char *source, int architecture, lin_text *code)
{
    return lin_kernel_folder_find(key_of(source, architecture), code);
}

/* ---- Compiling ------------------------------------------------------------------------------- */

typedef nvrtcResult size_fn(nvrtcProgram program, size_t *size);
typedef nvrtcResult copy_fn(nvrtcProgram program, char *to);

static lin_status append_part(nvrtcProgram program, size_fn *size_of, copy_fn *copy, lin_text *out,
                              lin_error *err)
{
    size_t size = 0;
    char *bytes = size_of(program, &size) == NVRTC_SUCCESS ? malloc(size + 1) : NULL;
    bool copied = bytes && copy(program, bytes) == NVRTC_SUCCESS;
    if (copied) lin_text_append(out, bytes, size);
    free(bytes);
    return copied ? lin_text_status(out, err) : lin_fail_memory(err);
}

static lin_status build(const lin_nvrtc *nvrtc, nvrtcProgram program, int architecture,
                        lin_text *code, lin_error *err)
{
    char target[32];
    (void)snprintf(target, sizeof target, "-arch=sm_%d", architecture);
    const char *options[] = {target, "-std=c++17", "-fmad=false"};
    nvrtcResult result = nvrtc->compile(program, (int)LIN_COUNT(options), options);
    if (result == NVRTC_SUCCESS)
        return append_part(program, nvrtc->code_size, nvrtc->code, code, err);

    LIN_TRY(append_part(program, nvrtc->log_size, nvrtc->log, code, err));
    return lin_fail(err, result == NVRTC_ERROR_COMPILATION ? LIN_ERR_DEVICE : LIN_ERR_UNSUPPORTED,
                    "NVRTC cannot compile a fused kernel: %s", lin_text_string(code));
}

lin_status lin_compile(lin_nvrtc *nvrtc, const char *source, int architecture, lin_text *code,
                       lin_error *err)
{
    LIN_TRY(lin_nvrtc_open(nvrtc, err));
    const char *names[LIN_COUNT(headers)], *texts[LIN_COUNT(headers)];
    for (size_t i = 0; i < LIN_COUNT(headers); i++) {
        names[i] = headers[i].name;
        texts[i] = headers[i].text;
    }
    nvrtcProgram program = NULL;
    if (nvrtc->create(&program, source, "fused.cu", (int)LIN_COUNT(headers), texts, names) !=
        NVRTC_SUCCESS)
        return lin_fail_memory(err);
    lin_status status = build(nvrtc, program, architecture, code, err);
    nvrtc->destroy(&program);
    if (status == LIN_OK)
        lin_kernel_folder_keep(key_of(source, architecture), code, LIN_KERNEL_FOLDER_BYTES);
    return status;
}
