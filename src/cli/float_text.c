#include "cli/trees.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

void cli_add_float(lin_text *text, float value)
{
    char digits[32];
    for (int count = FLT_DIG + 1; count <= FLT_DECIMAL_DIG; count++) {
        (void)snprintf(digits, sizeof digits, "%.*g", count, (double)value);
        if (strtof(digits, NULL) == value) break;
    }
    lin_text_add(text, digits);
}
