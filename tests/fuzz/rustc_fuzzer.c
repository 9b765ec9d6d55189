#include "tests/fuzz/text_fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return import_text("rustc", "time: 0.001; rss: 1MB -> 2MB (+1MB) total\n", data, size);
}
