/* search_note.h: what a report shows of a search: its ranked table. */
#ifndef LIN_SEARCH_SEARCH_NOTE_H
#define LIN_SEARCH_SEARCH_NOTE_H

#include "search/search.h"

/* Once they are ranked. Does nothing unless a report is being recorded. */
void lin_note_findings(lin_engine *engine, const lin_findings *found);

#endif
