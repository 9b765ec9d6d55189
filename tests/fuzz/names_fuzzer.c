/* The input is lines, each a symbol, a span's detail, or a name to group and to shorten. */
#include "analyzer/base/memory.h"
#include "analyzer/base/text/brackets.h"
#include "analyzer/base/text/short_name.h"
#include "analyzer/symbols/demangle/demangle.h"
#include "analyzer/symbols/demangle/detail.h"
#include "analyzer/symbols/demangle/filter.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>

static void try_line(const char *text)
{
    char *line = memory_format("%s", text); /* so that reading past its end is seen */
    char *family = without_arguments(line);
    if (family != NULL && strstr(family, "<$>") == NULL)
        abort();
    free(family);
    free(short_name(line, 10));
    free(demangle_function(line, NAME_BARE));
    free(demangle_detail(line));
    free(line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = memory_copy_text((const char *)data, size);
    FILE *out = memory_checked(fopen("/dev/null", "w"));
    struct symbol_filter *filter = filter_new(NULL, out);
    filter_write(filter, text, size);
    filter_end_text(filter);
    filter_free(filter);
    fclose(out);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) != NULL;)
        try_line(line);
    free(text);
    return 0;
}
