#include <zoe/probes.h>

int start_sampling(void) {
    return zoe_sampling_start(NULL, 0) != ZOE_OK;
}
