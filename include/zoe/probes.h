/* Zoetrope: tracked functions and sampling, which explain the time that no zone covers.
 * Link zoe::probes. `zoe record --track` and `--sample` do the same for any program.
 *
 *     zoe_sampling_start("loading.zoe", 0);
 *     load_level();
 *     zoe_sampling_stop();
 *
 * The rules at the top of <zoe/zoe.h> apply, except that signal handlers must not call
 * these functions. Failures are logged. */
#ifndef ZOE_PROBES_H
#define ZOE_PROBES_H

#include "zoe.h"

ZOE_DECLARATIONS_BEGIN

enum {
    /* Names keep their argument types, "draw(Mesh const&)", so that overloads are distinct. */
    ZOE_TRACK_ARGUMENTS = 1
};

/* Records a zone for every later call of a function whose name matches one of `patterns`:
 * comma-separated globs, such as "update_*,Scene::render". Only code compiled with
 * -finstrument-functions is tracked, including in libraries that are loaded later. It replaces the
 * earlier patterns, and NULL ends tracking. A pattern that has matched nothing when it is replaced,
 * or at the program's exit, is reported. Fails with ZOE_ERROR_SYSTEM when memory runs out. */
ZOE_API zoe_status zoe_track(const char *patterns, uint32_t flags) ZOE_IF_DISABLED(ZOE_OK);

#define ZOE_MAX_SAMPLING_HZ 10000

/* Samples each thread's stack `rate_hz` times per second of its CPU time; 0 means 1,000. With a
 * `path`, all that is recorded until zoe_sampling_stop also goes to that file, as a capture of its
 * own. It installs a SIGURG handler, which forwards the signals that it did not cause.
 *   ZOE_ERROR_ARGUMENT  `rate_hz` exceeds ZOE_MAX_SAMPLING_HZ
 *   ZOE_ERROR_STATE     sampling is on already, or the profiler is stopped
 *   ZOE_ERROR_SYSTEM    no memory or thread, or `path` exists or cannot be opened */
ZOE_API zoe_status zoe_sampling_start(const char *path, uint32_t rate_hz) ZOE_IF_DISABLED(ZOE_OK);
/* Returns once the samples are recorded and the file is closed. zoe_stop and the program's exit
 * stop sampling too. */
ZOE_API void zoe_sampling_stop(void) ZOE_IF_DISABLED();

ZOE_DECLARATIONS_END

#endif
