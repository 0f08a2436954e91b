/* document.h: a record as the JSON that the page's scripts read. */
#ifndef LIN_REPORT_DOCUMENT_H
#define LIN_REPORT_DOCUMENT_H

#include "report/view.h"

/* It shares the record's notes, so release it before the view ends. NULL for want of memory. */
json_object *lin_report_document(const lin_view *view);

#endif
