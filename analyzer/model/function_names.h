/* Functions in the views that are no program's own. */
#ifndef ANALYZER_MODEL_FUNCTION_NAMES_H
#define ANALYZER_MODEL_FUNCTION_NAMES_H

/* A stack that was not recorded, or the callers of one that was cut short. */
#define UNKNOWN_FUNCTION "(unknown)"

/* It has the time in the recorder, and no caller. */
#define RECORDER_FUNCTION "(passtrace)"

#endif
