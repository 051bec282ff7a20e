/* The C locale, so that nothing depends on that of the program which evotrade is part of. */
#pragma once

#include <locale.h>

/* The C library keeps one such object for good, so this allocates nothing and cannot fail. */
static inline locale_t c_locale(void) { return newlocale(LC_ALL_MASK, "C", (locale_t)0); }
