/* The entry points that the CUDA driver and NVTX look for in the libraries named by
 * CUDA_INJECTION64_PATH and NVTX_INJECTION64_PATH. */
#include <zoe/cuda.h>

#include "gpu/cuda/nvtx.h"

#define ENTRY_POINT __attribute__((visibility("default")))

ENTRY_POINT int InitializeInjection(void);
ENTRY_POINT int InitializeInjectionNvtx2(zoe_nvtx_export_table_getter *get_export_table);

/* It always reports success, so that the program runs even if it cannot be recorded. */
int InitializeInjection(void) {
    zoe_cuda_start(&(zoe_cuda_options){.no_nvtx = true});
    return 1;
}

int InitializeInjectionNvtx2(zoe_nvtx_export_table_getter *get_export_table) {
    return zoe_detail_nvtx_attach(get_export_table);
}
