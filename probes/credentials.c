/* The C library aborts a process in which a change of ids succeeds on one thread and fails on
 * another, and the probes start the profiler's threads in unmodified programs. These wrappers first
 * give those threads the caller's capabilities. Each library that starts the profiler implicitly
 * links them. */
#include <grp.h>
#include <unistd.h>

#include "core/client/emit.h"
#include "probes/common/next_function.h"

#if !defined(ZOE_BUILDING_STATIC)

#define ID_FUNCTIONS(X)                                                              \
    X(setuid, (user), uid_t user)                                                    \
    X(seteuid, (user), uid_t user)                                                   \
    X(setreuid, (real, effective), uid_t real, uid_t effective)                      \
    X(setresuid, (real, effective, saved), uid_t real, uid_t effective, uid_t saved) \
    X(setgid, (group), gid_t group)                                                  \
    X(setegid, (group), gid_t group)                                                 \
    X(setregid, (real, effective), gid_t real, gid_t effective)                      \
    X(setresgid, (real, effective, saved), gid_t real, gid_t effective, gid_t saved) \
    X(setgroups, (count, groups), size_t count, const gid_t *groups)                 \
    X(initgroups, (user, group), const char *user, gid_t group)

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
#define DEFINE_WRAPPER(name, arguments, ...)                       \
    static void *_Atomic cached_##name;                            \
    __attribute__((visibility("default"))) int name(__VA_ARGS__) { \
        typeof(name) *next;                                        \
        zoe_find_next_function(&cached_##name, #name, &next);      \
        zoe_match_capabilities();                                  \
        return next arguments;                                     \
    }
ID_FUNCTIONS(DEFINE_WRAPPER)
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */

#define FIND_NEXT(name, ...) zoe_find_next_function(&cached_##name, #name, &unused);

/* A signal handler or a raw child may be the first to call a wrapper, and must not call dlsym. */
__attribute__((constructor)) static void find_next_functions(void) {
    void *unused;
    ID_FUNCTIONS(FIND_NEXT)
}

#endif
