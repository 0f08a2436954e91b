/* reference_page.h: docs/reference/builtins.md, from the builtins' rows. */
#ifndef LIN_DML_REFERENCE_PAGE_H
#define LIN_DML_REFERENCE_PAGE_H

#include "base/text.h"
#include "graph/registry.h"

void dml_describe_builtins(const lin_registry *registry, lin_text *text);

#endif
