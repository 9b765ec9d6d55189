/* Every stack ends in the C library, whose debug information, where it is installed, takes longer
 * to unpack than many commands take to run. */
#ifndef ANALYZER_SYMBOLS_WARM_UP_H
#define ANALYZER_SYMBOLS_WARM_UP_H

#include "analyzer/symbols/resolver.h"

/* Loads that of this process's own C library, ahead of the questions. */
void resolver_warm_up(struct resolver *resolver);

#endif
