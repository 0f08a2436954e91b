/* report_stats.c: -stats. SystemDS's lines keep their labels and layout, because people parse
 * them; a part that counts something Lineal never does is 0. */
#include "api/reports.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static lin_tally on_device(lin_engine *engine, lin_event_kind kind)
{
    return lin_total(engine, kind, LIN_DEVICE);
}

static void add_times(lin_engine *engine, lin_text *text)
{
    double compiling = lin_total_of_both(engine, LIN_EVENT_COMPILE).seconds;
    double executing = lin_total_of_both(engine, LIN_EVENT_EXECUTE).seconds;
    lin_text_printf(text, "Total elapsed time:\t\t%.3f sec.\n", compiling + executing);
    lin_text_printf(text, "Total compilation time:\t\t%.3f sec.\n", compiling);
    lin_text_printf(text, "Total execution time:\t\t%.3f sec.\n", executing);
}

static void add_device_allocations(lin_engine *engine, lin_text *text)
{
    lin_tally fresh = on_device(engine, LIN_EVENT_ALLOCATE);
    lin_tally refused = on_device(engine, LIN_EVENT_ALLOCATE_REFUSED);
    lin_tally pooled = on_device(engine, LIN_EVENT_POOL_REUSE);
    lin_tally released = on_device(engine, LIN_EVENT_RELEASE);
    lin_tally zeroed = on_device(engine, LIN_EVENT_ZERO);
    lin_text_printf(text,
                    "GPU mem alloc time  (alloc(success/fail) / dealloc / set0):\t"
                    "%.3f(%.3f/%.3f) / %.3f / %.3f sec.\n",
                    fresh.seconds + refused.seconds + pooled.seconds, fresh.seconds,
                    refused.seconds, released.seconds, zeroed.seconds);
    lin_text_printf(text,
                    "GPU mem alloc count (alloc(success/fail/reuse) / dealloc / set0):\t"
                    "%" PRIu64 "(%" PRIu64 "/%" PRIu64 "/%" PRIu64 ") / %" PRIu64 " / %" PRIu64
                    ".\n",
                    fresh.count + refused.count + pooled.count, fresh.count, refused.count,
                    pooled.count, released.count, zeroed.count);
}

static void add_device_transfers(lin_engine *engine, lin_text *text)
{
    lin_tally up = on_device(engine, LIN_EVENT_UPLOAD),
              down = on_device(engine, LIN_EVENT_DOWNLOAD);
    lin_tally evicted = on_device(engine, LIN_EVENT_EVICT);
    lin_text_printf(text,
                    "GPU mem tx time  (toDev(d2f/s2d) / fromDev(f2d/s2h) / evict(d2s/size)):\t"
                    "%.3f(0.000/0.000) / %.3f(0.000/0.000) / %.3f(0.000/%.3f) sec.\n",
                    up.seconds, down.seconds, evicted.seconds, evicted.seconds);
    lin_text_printf(text,
                    "GPU mem tx count (toDev(d2f/s2d) / fromDev(f2d/s2h) / evict(d2s/size)):\t"
                    "%" PRIu64 "(0/0) / %" PRIu64 "(0/0) / %" PRIu64 "(0/%" PRIu64 ").\n",
                    up.count, down.count, evicted.count, evicted.count);
    lin_text_printf(text, "GPU mem tx MiB   (toDev / fromDev / evict):\t%.1f / %.1f / %.1f.\n",
                    lin_mebibytes(up.bytes), lin_mebibytes(down.bytes),
                    lin_mebibytes(evicted.bytes));

    lin_tally pool = on_device(engine, LIN_EVENT_FORCE_POOL);
    lin_tally unpinned = on_device(engine, LIN_EVENT_FORCE_UNPINNED);
    lin_tally trimmed = on_device(engine, LIN_EVENT_POOL_RELEASE);
    lin_text_printf(text, "GPU mem forced evict time  (pool / unpinned):\t%.3f / %.3f sec.\n",
                    pool.seconds, unpinned.seconds);
    lin_text_printf(text,
                    "GPU mem forced evict count (pool / unpinned):\t%" PRIu64 " / %" PRIu64 ".\n",
                    pool.count, unpinned.count);
    lin_text_printf(text, "GPU mem pool releases (count / time):\t%" PRIu64 " / %.3f sec.\n",
                    trimmed.count, trimmed.seconds);
}

static void add_streamed(lin_engine *engine, lin_side side, lin_text *text)
{
    lin_tally moved = lin_total(engine, LIN_EVENT_STREAM, side);
    if (moved.seconds <= 0) return;
    lin_text_printf(text, "%s streamed (size / time / rate):\t%.1f MiB / %.3f sec / %.1f GB/s.\n",
                    side == LIN_HOST ? "Host" : "GPU", lin_mebibytes(moved.bytes), moved.seconds,
                    (double)moved.bytes / moved.seconds / 1e9);
}

static void add_device(lin_engine *engine, lin_text *text)
{
    lin_text_printf(text, "CUDA/CuLibraries init time:\t%.3f/%.3f sec.\n",
                    on_device(engine, LIN_EVENT_DEVICE_START).seconds,
                    on_device(engine, LIN_EVENT_LIBRARY_START).seconds);
    lin_text_printf(text, "Number of executed GPU inst:\t%" PRIu64 ".\n",
                    on_device(engine, LIN_EVENT_OPERATOR).count);
    add_device_allocations(engine, text);
    add_device_transfers(engine, text);
    add_streamed(engine, LIN_DEVICE, text);
    lin_text_add(text, "GPU conversion time  (sparseConv / sp2dense / dense2sp):\t"
                       "0.000 / 0.000 / 0.000 sec.\n"
                       "GPU conversion count (sparseConv / sp2dense / dense2sp):\t0 / 0 / 0.\n");
}

static void add_host(lin_engine *engine, lin_text *text)
{
    lin_tally restored = lin_total(engine, LIN_EVENT_RESTORE, LIN_HOST);
    lin_tally spilled = lin_total(engine, LIN_EVENT_SPILL, LIN_HOST);
    lin_text_printf(text, "Number of executed CPU inst:\t%" PRIu64 ".\n",
                    lin_total(engine, LIN_EVENT_OPERATOR, LIN_HOST).count);
    lin_text_printf(text, "Host mem disk count (write / read):\t%" PRIu64 " / %" PRIu64 ".\n",
                    spilled.count, restored.count);
    lin_text_printf(text, "Host mem disk time  (write / read):\t%.3f / %.3f sec.\n",
                    spilled.seconds, restored.seconds);
    add_streamed(engine, LIN_HOST, text);
    lin_tally exchanged = lin_total(engine, LIN_EVENT_COLLECTIVE, LIN_HOST);
    if (exchanged.count > 0)
        lin_text_printf(text,
                        "Collectives (count / size / time):\t%" PRIu64 " / %.1f MiB / %.3f sec.\n",
                        exchanged.count, lin_mebibytes(exchanged.bytes), exchanged.seconds);
}

static void add_reuse(lin_engine *engine, lin_text *text)
{
    lin_tally hits = lin_total_of_both(engine, LIN_EVENT_HIT);
    lin_tally loaded = lin_total_of_both(engine, LIN_EVENT_FOLDER_HIT);
    lin_tally saved = lin_total_of_both(engine, LIN_EVENT_FOLDER_PUT);
    lin_text_printf(text, "LinCache hits (Mem/FS/Del): \t%" PRIu64 "/%" PRIu64 "/0.\n",
                    hits.count - LIN_MIN(hits.count, loaded.count), loaded.count);
    lin_text_printf(text, "LinCache MultiLevel (Ins/SB/Fn):%" PRIu64 "/0/%" PRIu64 ".\n",
                    hits.count, lin_total_of_both(engine, LIN_EVENT_FUNCTION_HIT).count);
    if (lin_engine_device(engine)) {
        lin_tally dropped = on_device(engine, LIN_EVENT_CACHE_DROP);
        lin_text_printf(text, "LinCache GPU (Hit/PF): \t%" PRIu64 "/0.\n",
                        on_device(engine, LIN_EVENT_HIT).count);
        lin_text_printf(text,
                        "LinCache GPU (Recyc/Del/Miss): \t%" PRIu64 "/%" PRIu64 "/%" PRIu64 ".\n",
                        dropped.count, on_device(engine, LIN_EVENT_CACHE_EVICT).count,
                        on_device(engine, LIN_EVENT_MISS).count);
        lin_text_printf(text, "LinCache GPU evict time: \t%.3f sec.\n", dropped.seconds);
    }
    lin_text_printf(text, "LinCache writes (Mem/FS/Del): \t%" PRIu64 "/%" PRIu64 "/%" PRIu64 ".\n",
                    lin_total_of_both(engine, LIN_EVENT_CACHE_PUT).count, saved.count,
                    lin_total_of_both(engine, LIN_EVENT_CACHE_EVICT).count +
                        lin_total_of_both(engine, LIN_EVENT_CACHE_DROP).count);
    lin_text_printf(text, "LinCache FStimes (Rd/Wr): \t%.3f/%.3f sec.\n", loaded.seconds,
                    saved.seconds);
    lin_text_printf(text, "LinCache Computetime (S/M/P): \t%.3f/%.3f/0.000 sec.\n", hits.seconds,
                    lin_total_of_both(engine, LIN_EVENT_MISS).seconds);
    lin_text_printf(text, "LinCache Rewrites:    \t\t%" PRIu64 ".\n",
                    lin_total_of_both(engine, LIN_EVENT_PARTIAL_HIT).count);
}

static void add_plans(lin_engine *engine, lin_text *text)
{
    lin_tally compiled = lin_total_of_both(engine, LIN_EVENT_KERNEL_COMPILE);
    lin_text_printf(text, "Fused operators:\t\t%" PRIu64 ".\n",
                    lin_total_of_both(engine, LIN_EVENT_FUSE).count);
    lin_text_printf(text, "Plans replayed:\t\t\t%" PRIu64 ".\n",
                    lin_total_of_both(engine, LIN_EVENT_PLAN_REPLAY).count);
    lin_text_printf(text, "Kernels compiled (count / time):\t%" PRIu64 " / %.3f sec.\n",
                    compiled.count, compiled.seconds);
}

static void add_budgets(lin_engine *engine, lin_text *text)
{
    const lin_settings *settings = lin_engine_settings(engine);
    lin_memory_usage host = lin_memory_used(lin_engine_memory(engine), LIN_HOST);
    lin_memory_usage device = lin_memory_used(lin_engine_memory(engine), LIN_DEVICE);
    lin_text_printf(text, "Threads:\t\t\t%d.\n", settings->threads);
    lin_text_printf(text, "Budgets (Host/GPU/LinCache):\t%.1f/%.1f/%.1f MiB.\n",
                    lin_mebibytes(host.budget), lin_mebibytes(device.budget),
                    lin_mebibytes(settings->cache_budget));
    lin_text_printf(text, "Peak memory (Host/GPU):\t\t%.1f/%.1f MiB.\n", lin_mebibytes(host.peak),
                    lin_mebibytes(device.peak));
}

static lin_status add_heavy_hitters(lin_engine *engine, int most, lin_text *text, lin_error *err)
{
    lin_hitter *hitters = NULL;
    size_t count = 0;
    LIN_TRY(lin_heavy_hitters(engine, &hitters, &count, err));
    lin_text_printf(text, "Heavy hitter instructions:\n %2s  %-15s  %7s  %7s\n", "#", "Instruction",
                    "Time(s)", "Count");
    for (size_t i = 0; i < count && i < (size_t)most && hitters[i].count > 0; i++) {
        const char *prefix = hitters[i].side == LIN_DEVICE ? "gpu_" : "";
        lin_text_printf(text, " %2zu  %s%-*s  %7.3f  %7" PRIu64 "\n", i + 1, prefix,
                        15 - (int)strlen(prefix), hitters[i].opcode, hitters[i].seconds,
                        hitters[i].count);
    }
    free(hitters);
    return LIN_OK;
}

lin_status lin_report_stats(lin_engine *engine, int heavy_hitters, lin_text *text, lin_error *err)
{
    lin_text_add(text, "SystemDS Statistics:\n");
    add_times(engine, text);
    if (lin_engine_device(engine)) add_device(engine, text);
    add_host(engine, text);
    if (!lin_engine_settings(engine)->no_reuse) add_reuse(engine, text);
    add_plans(engine, text);
    add_budgets(engine, text);
    return add_heavy_hitters(engine, heavy_hitters, text, err);
}
