/* page_files.h: the files of page/, which the build puts into the library. */
#ifndef LIN_REPORT_PAGE_FILES_H
#define LIN_REPORT_PAGE_FILES_H

typedef struct lin_page_file {
    const char *name, *text;
} lin_page_file;

/* It ends in a row without a name. */
extern const lin_page_file lin_page_files[];

#endif
