/* inert_json.h: JSON that is safe anywhere, whatever bytes its strings hold. */
#ifndef LIN_REPORT_INERT_JSON_H
#define LIN_REPORT_INERT_JSON_H

#include "base/json.h"

/* Appends `value` and releases it; NULL fails the text. The result is ASCII without `<`, so it can
 * neither end a script element nor open a comment. A byte that is not UTF-8 becomes U+FFFD. */
void lin_add_inert_json(lin_text *text, json_object *value);

#endif
