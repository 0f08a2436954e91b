/* options.h: settings, from the text in which users give them. */
#ifndef LIN_API_OPTIONS_H
#define LIN_API_OPTIONS_H

#include "base/text.h"
#include "engine/settings.h"
#include "lineal.h"

struct lin_options {
    lin_settings settings;
    int heavy_hitters; /* how many the statistics list */
    bool has_communicator;
    int64_t communicator;
    lin_text unused; /* the keys that were accepted but have no effect, joined by commas */
};

#define LIN_DEFAULT_OPTIONS ((lin_options){.heavy_hitters = 10})

#endif
