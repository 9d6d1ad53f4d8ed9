/* A CUDA program with NVTX ranges. It calls the profiler only if OWN_START is defined. */
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include "tests/gpu/cuda/fake_cuda.h"

#if defined(OWN_START)
#include <zoe/cuda.h>
#endif

int main(void) {
#if defined(OWN_START)
    zoe_cuda_start(&(zoe_cuda_options){.frame_range = "iteration"});
#endif
    fake_cuda_initialize();
    nvtxNameOsThreadA((uint32_t)gettid(), "trainer");
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t relax = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .colorType = NVTX_COLOR_ARGB,
        .color = 0xff336699,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, "relax"),
    };
    nvtxRangeId_t load = nvtxRangeStartA("load");
    nvtxRangeId_t decode = nvtxRangeStartA("decode");
    nvtxRangeEnd(load);
    nvtxRangeEnd(decode);

    for (int i = 0; i < 10; i++) {
        nvtxRangePushA("iteration");
        nvtxDomainRangePushEx(domain, &relax);
        fake_cuda_launch((fake_work){"_Z5relaxPd", .stream = 7, .duration_ns = 10000});
        nvtxDomainRangePop(domain);
        nvtxRangePushW(L"größe ≤ 😀");
        fake_cuda_synchronize();
        nvtxRangePop();
        nvtxRangePop();
    }
    nvtxRangePop();
    nvtxRangePushA("crossed");
    nvtxDomainRangePushEx(domain, &relax);
    nvtxRangePop();
    nvtxRangePushA("after the crossing");
    nvtxRangePop();
    nvtxDomainRangePop(domain);
    nvtxMarkA("converged");
    return 0;
}
