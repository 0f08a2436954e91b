/* leaves.h: how data from outside are known, and written in a trace. */
#ifndef LIN_ENGINE_LEAVES_H
#define LIN_ENGINE_LEAVES_H

#include "base/text.h"
#include "engine/run.h"

enum { LIN_KEY_TEXT_SIZE = 33 };

/* For a sparse matrix, or one from lin_matrix_new_in_blocks, whose blocks are its cells in order.
 */
LIN_CHECKED lin_status lin_hash_content(lin_engine *engine, const lin_value *matrix, lin_key *out,
                                        lin_error *err);
void lin_format_key(lin_key key, char text[LIN_KEY_TEXT_SIZE]);
/* Appends each of the file's options as a "name=value" field. */
void lin_trace_add_options(lin_text *text, const lin_file *file);
/* The key that a leaf's cells have when they are stored the other way, sparse or dense. */
LIN_CHECKED lin_status lin_other_leaf_key(lin_run *run, const lin_node *leaf, lin_key *out,
                                          lin_error *err);

#endif
