#include "tests/fuzz/text_fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return import_text("measureme", "", data, size);
}
