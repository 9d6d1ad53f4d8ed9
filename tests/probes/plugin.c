#include "tests/probes/work.h"

DISTINCT static void STEP(int ms) {
    spin_ms(ms);
}

void plugin_run(int calls, int ms) {
    for (int i = 0; i < calls; i++) {
        STEP(ms);
    }
}
