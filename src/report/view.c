#include "report/view.h"

#include <string.h>

const char *const lin_row_names[LIN_ROWS] = {[LIN_ROW_START_UP] = "Start-up",
                                             [LIN_ROW_CPU] = "CPU",
                                             [LIN_ROW_GPU] = "GPU",
                                             [LIN_ROW_TRANSFERS] = "Transfers",
                                             [LIN_ROW_FILES] = "Files",
                                             [LIN_ROW_DISK] = "Disk",
                                             [LIN_ROW_RANKS] = "Ranks",
                                             [LIN_ROW_REUSE] = "Reuse",
                                             [LIN_ROW_EVICTIONS] = "Evictions",
                                             [LIN_ROW_ALLOCATION] = "Allocation"};

/* Of the kinds that a journal keeps. Those in the CPU's row go by their side. */
static const struct {
    const char *name;
    lin_row row;
} kinds[LIN_EVENT_KINDS] = {
    [LIN_EVENT_COMPILE] = {"compile", LIN_ROW_START_UP},
    [LIN_EVENT_DEVICE_START] = {"device_start", LIN_ROW_START_UP},
    [LIN_EVENT_LIBRARY_START] = {"library_start", LIN_ROW_START_UP},
    [LIN_EVENT_KERNEL_COMPILE] = {"kernel_compile", LIN_ROW_START_UP},
    [LIN_EVENT_OPERATOR] = {"operator", LIN_ROW_CPU},
    [LIN_EVENT_FUSE] = {"fused_member", LIN_ROW_CPU},
    [LIN_EVENT_STAGE] = {"stage", LIN_ROW_CPU},
    [LIN_EVENT_ALLOCATE] = {"allocate", LIN_ROW_ALLOCATION},
    [LIN_EVENT_ALLOCATE_REFUSED] = {"allocate_refused", LIN_ROW_ALLOCATION},
    [LIN_EVENT_RELEASE] = {"release", LIN_ROW_ALLOCATION},
    [LIN_EVENT_ZERO] = {"zero", LIN_ROW_ALLOCATION},
    [LIN_EVENT_LOCK] = {"lock", LIN_ROW_ALLOCATION},
    [LIN_EVENT_UPLOAD] = {"upload", LIN_ROW_TRANSFERS},
    [LIN_EVENT_DOWNLOAD] = {"download", LIN_ROW_TRANSFERS},
    [LIN_EVENT_STREAM] = {"stream", LIN_ROW_TRANSFERS},
    [LIN_EVENT_SPILL] = {"spill", LIN_ROW_DISK},
    [LIN_EVENT_RESTORE] = {"restore", LIN_ROW_DISK},
    [LIN_EVENT_FOLDER_HIT] = {"folder_hit", LIN_ROW_DISK},
    [LIN_EVENT_FOLDER_PUT] = {"folder_put", LIN_ROW_DISK},
    [LIN_EVENT_COLLECTIVE] = {"collective", LIN_ROW_RANKS},
    [LIN_EVENT_EVICT] = {"evict", LIN_ROW_EVICTIONS},
    [LIN_EVENT_FORCE_UNPINNED] = {"forced_unpinned", LIN_ROW_EVICTIONS},
    [LIN_EVENT_CACHE_EVICT] = {"cache_evict", LIN_ROW_EVICTIONS},
    [LIN_EVENT_CACHE_DROP] = {"cache_drop", LIN_ROW_EVICTIONS},
    [LIN_EVENT_HIT] = {"hit", LIN_ROW_REUSE},
    [LIN_EVENT_PARTIAL_HIT] = {"partial_hit", LIN_ROW_REUSE},
    [LIN_EVENT_FUNCTION_HIT] = {"function_hit", LIN_ROW_REUSE},
};

const char *lin_kind_name(lin_event_kind kind)
{
    return kinds[kind].name;
}

const char *lin_operator_name(const lin_view *view, const lin_journal_site *site)
{
    if (!site->opcode) return NULL;
    const lin_op *op = lin_registry_find_opcode(lin_engine_registry(view->engine), site->opcode);
    return op ? op->name : site->opcode;
}

const char *lin_outcome_name(const lin_record *record)
{
    if (!record->is_over) return "running";
    if (record->outcome.status == LIN_ERR_CANCELLED) return "interrupted";
    return record->outcome.status == LIN_OK ? "finished" : "failed";
}

lin_row lin_row_of(const lin_journal_site *site)
{
    if (site->kind == LIN_EVENT_STREAM && site->side == LIN_HOST) return LIN_ROW_DISK;
    if (kinds[site->kind].row != LIN_ROW_CPU) return kinds[site->kind].row;
    if (site->opcode && (strcmp(site->opcode, "read") == 0 || strcmp(site->opcode, "write") == 0))
        return LIN_ROW_FILES;
    return site->side == LIN_HOST ? LIN_ROW_CPU : LIN_ROW_GPU;
}

lin_status lin_view_write(lin_engine *engine, lin_view_writer *write, lin_text *text,
                          lin_error *err)
{
    /* Before the journal is opened, since the memory manager's lock comes before its own. */
    lin_view view = {.engine = engine};
    for (int side = 0; side < LIN_SIDES; side++)
        view.budgets[side] = lin_memory_used(lin_engine_memory(engine), side).budget;

    lin_journal *journal = lin_events_journal(lin_engine_events(engine));
    view.record = lin_journal_open(journal);
    lin_status status = LIN_OK;
    if (view.record) {
        /* In a search, lanes alone may have started the device. */
        view.budgets[LIN_DEVICE] =
            LIN_MAX(view.budgets[LIN_DEVICE], view.record->budgets[LIN_DEVICE]) *
            (size_t)lin_engine_settings(engine)->device_count;
        status = write(&view, text, err);
    } else {
        status = lin_fail(err, LIN_ERR_ARGUMENT,
                          "nothing was recorded for this report\n"
                          "Call lin_context_start_recording before the work.");
    }
    lin_journal_close(journal);
    return status == LIN_OK ? lin_text_status(text, err) : status;
}
