#include "tests/fuzz/text_fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return import_text(
        "scalac-console",
        "a,run ns = 1,idle ns = 0,cpu ns = 1,user ns = 1,allocated = 1,heap at end = 1\n", data,
        size);
}
