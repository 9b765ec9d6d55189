/* Knows the spans that only repeat, or sum up, the time of others. They count in no total. */
#ifndef ANALYZER_READERS_CHROME_SUMMARY_H
#define ANALYZER_READERS_CHROME_SUMMARY_H

#include "analyzer/readers/chrome/event.h"

#include <string.h>
#include <strings.h>

/* Of Bazel and other build tools; and the lines that XLA's profiler derives from the kernels. */
static inline bool is_summary_thread(const char *name, const char *process)
{
    /* These names are too common to tell by themselves. */
    if (name != NULL && process != NULL && strstr(process, "/device:") != NULL &&
        (strcmp(name, "Steps") == 0 || strcmp(name, "Source code") == 0))
        return true;
    static const char *const names[] = {
        "Critical Path",  "critical_path",        "TensorFlow Name Scope",
        "TensorFlow Ops", "Framework Name Scope", "Framework Ops",
        "XLA Modules"};
    for (size_t index = 0; name != NULL && index < COUNT_OF(names); index++)
        if (strcasecmp(name, names[index]) == 0)
            return true;
    return false;
}

/* PyTorch repeats an annotation, under its name, over the kernels that it launched. */
static inline bool is_gpu_annotation(const struct event *event)
{
    return slice_equals(event_text(event, TEXT_CATEGORY), SLICE("gpu_user_annotation"));
}

/* Bazel's; and PyTorch's span over the whole profile, and its copies of annotations on the GPU. */
static inline bool is_summary_span(const struct event *event)
{
    const struct slice category = event_text(event, TEXT_CATEGORY);
    return category.size > 0 &&
           (slice_equals(category, SLICE("critical path component")) || is_gpu_annotation(event) ||
            (slice_equals(category, SLICE("Trace")) &&
             slice_equals(event_text(event, TEXT_PID), SLICE("Spans"))));
}

#endif
