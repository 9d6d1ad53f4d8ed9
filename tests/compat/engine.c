/* An engine's use of Tracy's C macros. */
#include "tracy/TracyC.h"

static void update(void) {
    TracyCZone(zone, 1);
    TracyCZoneN(skipped, "skipped", 0) TracyCZoneText(skipped, "unseen", 6) TracyCZoneEnd(skipped)
        TracyCZoneNCS(inner, "physics", 0xff0000, 8, 1);
    TracyCZoneValue(inner, 7);
    TracyCZoneEnd(inner);
    TracyCZoneEnd(zone);
}

int main(void) {
#ifdef TRACY_ENABLE
    static char block;
    TracyCLockCtx assets;
#endif
    TracyCSetThreadName("game");
    TracyCLockAnnounce(assets);
    for (int frame = 0; frame < 10 && (TracyCIsConnected || !TracyCIsStarted); frame++) {
        update();
        TracyCLockBeforeLock(assets);
        TracyCLockAfterLock(assets);
        TracyCLockMark(assets);
        TracyCLockAfterUnlock(assets);
        TracyCSecureAllocN(&block, 1, "arena");
        TracyCSecureFreeNS(&block, 8, "arena");
        TracyCPlotI("frame", frame);
        TracyCMessageLCS("hello", 0xff0000, 8);
        TracyCFrameMark
    }
    TracyCLockTerminate(assets);
    return 0;
}
