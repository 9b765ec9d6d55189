#include "tests/fuzz/text_fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return import_text("ghc", "Parser: alloc=1 time=1.0\n", data, size);
}
