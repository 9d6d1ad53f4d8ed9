/* Two versions of a plugin. The second has one zone on another line, and one renamed zone. */
#include <zoe/zoe.h>

void update_game(void);

void update_game(void) {
#if VERSION == 1
    ZOE_ZONE("update");
    ZOE_ZONE("old code");
#else
    ZOE_ZONE("update");
    ZOE_ZONE("new code");
#endif
}
