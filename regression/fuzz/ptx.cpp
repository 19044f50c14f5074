/* ptx.cpp: any text as the PTX of a source file, whose function `kernel` is decoded. */
#include "../gpu/ptx/error.h"
#include "../gpu/ptx/memory.h"
#include "../gpu/ptx/program.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ptx::module source({reinterpret_cast<const char *>(data), size});
    try {
        for (const ptx::instruction &each : source.find_function("kernel").code)
            source.describe(each.site);
    } catch (const ptx::error &) { /* a refusal is a right answer */
    }
    for (const auto &[name, address] : source.global_addresses)
        ptx::memory().release(address);
    return 0;
}
