/* The C library repeats each change of a user or group id on all threads, and aborts the process if
 * their results differ. Capabilities decide the result, and belong to each thread. */
#ifndef ZOE_OS_CREDENTIALS_H
#define ZOE_OS_CREDENTIALS_H

/* Whether another thread of this process differs from the calling one in CAP_SETUID or CAP_SETGID.
 * Without /proc it compares only the profiler's threads. It preserves errno, and makes only system
 * calls, none of them a cancellation point. */
bool zoe_os_do_capabilities_differ(void);

#endif
