/* source.c: writes a line for each instruction and result; the .cuh files have all the logic. */
#include "cuda/fused/source.h"

typedef struct writer {
    const lin_fused_program *program;
    const lin_fused_layout *layout;
    lin_text *out;
} writer;

static int width_of(const writer *self, int index)
{
    return self->program->instructions[index].width;
}

static bool is_product(const lin_fused_instruction *step)
{
    return step->code == LIN_FUSED_TIMES || step->code == LIN_FUSED_TIMES_T;
}

static void write_product_type(const writer *self, int index)
{
    const lin_fused_instruction *step = &self->program->instructions[index];
    int from = width_of(self, step->operands[0]);
    lin_text_printf(self->out, "%s_product<%d, %d, %d, %d>",
                    LIN_IS_TILED(from, step->width) ? "tiled" : "thin", from, step->width,
                    step->code == LIN_FUSED_TIMES_T, self->layout->weights_at[index]);
}

static void write_result_type(const writer *self, int index)
{
    const lin_fused_result *result = &self->program->results[index];
    int width = width_of(self, result->operand);
    if (result->ending == LIN_FUSED_STORE)
        lin_text_printf(self->out, "store<%d>", width);
    else if (result->ending != LIN_FUSED_CROSS)
        lin_text_printf(self->out, "fold_%s<%d, %d>",
                        result->ending == LIN_FUSED_FOLD_ALL ? "all" : "columns", result->fn,
                        width);
    else if (LIN_IS_TILED(width, width_of(self, result->other)))
        lin_text_printf(self->out, "tiled_cross<%d, %d, %d>", width, width_of(self, result->other),
                        self->layout->staging_at[index]);
    else
        lin_text_printf(self->out, "thin_cross<%d, %d>", width, width_of(self, result->other));
}

static void write_instruction(const writer *self, int index)
{
    const lin_fused_instruction *step = &self->program->instructions[index];
    lin_text *out = self->out;
    lin_text_printf(out, "const row<%d> r%d = ", step->width, index);
    switch ((lin_fused_code)step->code) {
    case LIN_FUSED_LOAD: lin_text_printf(out, "(in.r%d", index); break;
    case LIN_FUSED_BROADCAST:
        lin_text_printf(out, "load<%d>(job.inputs[%d], 0", step->width, step->source);
        break;
    case LIN_FUSED_NUMBER: lin_text_printf(out, "number(job.numbers[%d]", step->source); break;
    case LIN_FUSED_CELL: lin_text_printf(out, "cellwise<%d, %d>(", step->fn, step->width); break;
    case LIN_FUSED_FOLD: lin_text_printf(out, "fold<%d>(", step->fn); break;
    case LIN_FUSED_INDEX: lin_text_printf(out, "index_of_extreme<%d>(", step->fn); break;
    case LIN_FUSED_TIMES:
    case LIN_FUSED_TIMES_T:
        write_product_type(self, index);
        lin_text_add(out, "::of(");
        break;
    }
    for (size_t i = 0; i < LIN_COUNT(step->operands) && step->operands[i] >= 0; i++)
        lin_text_printf(out, "%sr%d", i ? ", " : "", step->operands[i]);
    lin_text_add(out, ");\n");
}

static void write_fetch(const writer *self)
{
    const lin_fused_instruction *steps = self->program->instructions;
    lin_text_add(self->out, "struct loaded {\n");
    for (int i = 0; i < self->program->instruction_count; i++)
        if (steps[i].code == LIN_FUSED_LOAD)
            lin_text_printf(self->out, "row<%d> r%d;\n", steps[i].width, i);
    lin_text_add(self->out, "};\nINLINE loaded fetch(arguments job, int64_t at) { return {\n");
    for (int i = 0; i < self->program->instruction_count; i++)
        if (steps[i].code == LIN_FUSED_LOAD)
            lin_text_printf(self->out, "load<%d>(job.inputs[%d], at),\n", steps[i].width,
                            steps[i].source);
    lin_text_add(self->out, "}; }\n");
}

static void write_start(const writer *self)
{
    lin_text_add(self->out, "INLINE void start(arguments job) {\n");
    for (int i = 0; i < self->program->instruction_count; i++) {
        const lin_fused_instruction *step = &self->program->instructions[i];
        if (!is_product(step)) continue;
        write_product_type(self, i);
        lin_text_printf(self->out, "::start(job.inputs[%d]);\n", step->source);
    }
    lin_text_add(self->out, "}\n");
}

static void write_run(const writer *self)
{
    lin_text_add(self->out,
                 "INLINE void run(arguments job, const loaded &in, int64_t at, bool counts) {\n");
    for (int i = 0; i < self->program->instruction_count; i++)
        write_instruction(self, i);
    for (int i = 0; i < self->program->result_count; i++) {
        const lin_fused_result *result = &self->program->results[i];
        lin_text_printf(self->out, "result%d.take(job.results[%d], at, counts, r%d", i, i,
                        result->operand);
        if (result->other >= 0) lin_text_printf(self->out, ", r%d", result->other);
        lin_text_add(self->out, ");\n");
    }
    lin_text_add(self->out, "}\n");
}

static void write_results(const writer *self)
{
    for (int i = 0; i < self->program->result_count; i++) {
        write_result_type(self, i);
        lin_text_printf(self->out, " result%d;\n", i);
    }
    lin_text_add(self->out, "INLINE void finish(arguments job) {\n");
    for (int i = 0; i < self->program->result_count; i++)
        lin_text_printf(self->out, "result%d.finish(job.results[%d]);\n", i, i);
    lin_text_add(self->out, "}\n");
}

void lin_fused_source(const lin_fused_program *program, const lin_fused_layout *layout,
                      bool single_precision, lin_text *out)
{
    const writer self = {program, layout, out};
    lin_text_printf(out,
                    "#define LIN_REAL %s\n"
                    "constexpr int LANES = %d, UNROLL = %d, CHUNK = %d, CHUNKS = %d;\n"
                    "#include \"cuda/fused/results.cuh\"\n"
                    "using arguments = const lin_kernel_arguments &;\n"
                    "struct program {\n",
                    single_precision ? "float" : "double", layout->lanes, layout->unroll,
                    layout->chunk, layout->chunks);
    write_fetch(&self);
    write_start(&self);
    write_run(&self);
    write_results(&self);
    lin_text_add(out, "};\n"
                      "extern \"C\" __global__ void __launch_bounds__(THREADS)\n"
                      "fused(const lin_kernel_arguments job) { sweep<program>(job); }\n");
}
