/* Keeps the profiler's calls from being cancellation points of the host's threads. */
#ifndef ZOE_OS_CANCELLATION_H
#define ZOE_OS_CANCELLATION_H

int zoe_os_disable_cancellation(void);
void zoe_os_restore_cancellation(const int *state);

/* Defers cancellation of the calling thread to the end of the scope. */
#define ZOE_DISABLE_CANCELLATION()                                                   \
    __attribute__((cleanup(zoe_os_restore_cancellation), unused)) int cancel_state = \
        zoe_os_disable_cancellation()

#endif
