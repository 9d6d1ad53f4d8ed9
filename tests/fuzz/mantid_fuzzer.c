/* The importer of Mantid's list. */
#include "tests/fuzz/fuzz.h"

void fuzz_make_seeds(void) {
    zoe_buffer seed = {0};
    zoe_put_bytes(
        &seed, zoe_slice_from_text("START_POINT: 1700000000000000000 MAX_THREAD: 4\r\n"
                                   "ThreadID=1403, AlgorithmName=Rebin, StartTime=5, EndTime=9\n\n"
                                   "ThreadID=1403, AlgorithmName=Load, StartTime=1, EndTime=12\n"
                                   "ThreadID=77, AlgorithmName=Merge, StartTime=6, EndTime=2e9\n",
                                   SIZE_MAX));
    fuzz_add_seed(&seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_import((zoe_slice){data, size});
    return 0;
}
