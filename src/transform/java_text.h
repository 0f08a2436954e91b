/* java_text.h: what Java says of a string, for one in UTF-8. Java counts in UTF-16 units. */
#ifndef LIN_TRANSFORM_JAVA_TEXT_H
#define LIN_TRANSFORM_JAVA_TEXT_H

#include "base/text.h"
#include "data/names.h"
#include "io/lines.h"

/* Takes a character off text that is not empty. A stray byte stands for itself. */
uint32_t lin_next_character(lin_span *rest);
void lin_text_add_character(lin_text *text, uint32_t character);

int64_t lin_java_length(lin_span text);
/* Where that unit starts, or the character after it if it is half of one; at most the end. */
const char *lin_java_unit_at(lin_span text, int64_t index);
int32_t lin_java_hash(lin_span text);

/* The names' codes in the order of a HashMap that got them one by one. The caller frees *out. */
LIN_CHECKED lin_status lin_java_map_order(const lin_names *names, int32_t **out, lin_error *err);

#endif
