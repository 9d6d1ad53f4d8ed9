/* Records NVTX ranges as zones. The collector implements NVTX's injection interface without CUPTI,
 * so that a range is a zone around its launches, and is recorded even without a driver. */
#ifndef ZOE_CUDA_NVTX_H
#define ZOE_CUDA_NVTX_H

#include <zoe/zoe.h>

typedef const void *zoe_nvtx_export_table_getter(uint32_t id);

/* Lets NVTX find this library. `frame_range` is copied; NULL means ZOE_NVTX_FRAME. */
void zoe_nvtx_enable_injection(const char *frame_range);
/* Fills in the function tables of one copy of NVTX; each library has its own. 0 on failure. */
ZOE_API int zoe_detail_nvtx_attach(zoe_nvtx_export_table_getter *get_export_table);

#endif
