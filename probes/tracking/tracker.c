/* Matches patterns against whole modules at once, so that a later call of one of their functions,
 * which may come from a signal handler or from inside an allocator, only reads the table. */
#include "probes/tracking/tracker.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/resource.h>
#include <zoe/probes.h>

#include "core/client/client.h"
#include "core/format/probe_records.h"
#include "core/os/demangle.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "core/os/sanitizers.h"
#include "core/os/thread.h"
#include "probes/common/startup.h"
#include "probes/elfutils/loader.h"
#include "probes/tracking/functions.h"
#include "stacks/symbols/modules.h"

ZOE_NEEDS_PROCESS_HOOKS;

typedef struct pattern {
    char *glob;
    bool has_matched;
} pattern;

static struct {
    zoe_mutex mutex;
    bool is_prepared;
    char *text; /* all the patterns, as they were given */
    ZOE_ARRAY(pattern) patterns;
    bool includes_arguments;
    zoe_modules modules;
    bool has_instrumented_module;
    bool allows_uninstrumented;
    bool is_forked;
    _Atomic bool can_demangle;
} tracker;

static thread_local uint32_t mode_before_lock __attribute__((tls_model("initial-exec")));

/* The tracker's own work may call the program's malloc, which may be tracked or recorded. */
static void lock_tracker(void) {
    mode_before_lock = zoe_thread_set_mode(ZOE_THREAD_MUTED);
    zoe_mutex_lock(&tracker.mutex);
    zoe_sanitizer_suspend_checks(true);
}

/* After a fork, the thread's block is gone. */
static void unlock_tracker(void) {
    zoe_sanitizer_suspend_checks(false);
    zoe_mutex_unlock(&tracker.mutex);
    zoe_thread_set_mode(mode_before_lock == ZOE_THREAD_READY ? ZOE_THREAD_SLOW : mode_before_lock);
}

static void unlock_in_child(void) {
    tracker.is_forked = true;
    unlock_tracker();
}

/* An exact match comes first, so that "operator[]" and "char*" need no escapes. */
static bool matches_full_name(const char *glob, const char *name) {
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

/* `glob` may omit outer scopes, but not those inside template or function arguments. */
static bool matches_in_any_scope(const char *glob, const char *name) {
    if (strncmp(glob, "::", 2) == 0) {
        return matches_full_name(glob + 2, name);
    }
    int depth = 0;
    for (const char *cursor = name; *cursor; cursor++) {
        depth += (*cursor == '<' || *cursor == '(') - (*cursor == '>' || *cursor == ')');
        if (!depth && strncmp(cursor, "::", 2) == 0 && matches_full_name(glob, cursor + 2)) {
            return true;
        }
    }
    return matches_full_name(glob, name);
}

static bool match_patterns(const char *name) {
    bool has_match = false;
    for (size_t i = 0; name && i < tracker.patterns.count; i++) {
        pattern *candidate = &tracker.patterns.items[i];
        if (matches_in_any_scope(candidate->glob, name)) {
            if (!candidate->has_matched) {
                ZOE_FACT(ZOE_FACT_TRACKED, tracker.text);
            }
            has_match = candidate->has_matched = true;
        }
    }
    return has_match;
}

static uint32_t classify_symbol(zoe_module *module, const zoe_symbol *symbol) {
    char *name = zoe_os_demangle(symbol->name, false);
    bool is_tracked = match_patterns(name);
    if (tracker.includes_arguments) {
        free(name);
        name = zoe_os_demangle(symbol->name, true);
        is_tracked |= match_patterns(name);
    }
    uint32_t action = ZOE_FUNCTION_UNTRACKED;
    if (is_tracked) {
        zoe_site_desc site = {name, ZOE_STRLEN, name, ZOE_STRLEN, .file_length = ZOE_STRLEN};
        site.file = zoe_module_find_line(module, symbol->start, &site.line);
        action = zoe_site_create(&site);
    }
    free(name);
    return action;
}

static bool classify_module(zoe_module *module) {
    bool ok = true;
    uint32_t action = ZOE_FUNCTION_UNTRACKED;
    for (size_t i = 0; ok && i < module->symbols.count; i++) {
        const zoe_symbol *symbol = &module->symbols.items[i];
        /* Of several names for one function, the first that matches counts. */
        bool is_alias = i > 0 && symbol[-1].start == symbol->start;
        uint32_t symbol_action = classify_symbol(module, symbol);
        action = is_alias && action != ZOE_FUNCTION_UNTRACKED ? action : symbol_action;
        ok = zoe_functions_set(symbol->start, action);
    }
    return ok;
}

static bool has_cpp_names(const zoe_module *module) {
    for (size_t i = 0; i < module->symbols.count; i++) {
        if (strncmp(module->symbols.items[i].name, "_Z", 2) == 0) {
            return true;
        }
    }
    return false;
}

static void update_modules(void) {
    if (zoe_modules_update(&tracker.modules)) {
        for (size_t i = 0; i < tracker.modules.entries.count; i++) {
            const zoe_module_entry *entry = &tracker.modules.entries.items[i];
            if (!entry->is_loaded) {
                zoe_functions_evict_range(entry->module->info.start, entry->module->info.end);
            }
        }
        zoe_modules_prune(&tracker.modules);
    }
}

/* A module with `has_symbols` is already classified. This may release the lock temporarily. */
static bool classify_new_modules(void) {
    bool ok = true;
    update_modules();
    for (size_t i = 0; i < tracker.modules.entries.count; i++) {
        zoe_module *module = tracker.modules.entries.items[i].module;
        if (module->has_symbols) {
            continue;
        }
        if (!zoe_module_is_instrumented(module)) {
            module->has_symbols = true;
            continue;
        }
        zoe_module_read_symbols(module);
        if (!tracker.can_demangle && has_cpp_names(module)) {
            /* Loading the demangler waits for any constructor, which may be waiting for the lock.
             */
            module->has_symbols = false;
            zoe_array_free(&module->symbols);
            zoe_mutex_unlock(&tracker.mutex);
            free(zoe_os_demangle("_Z1fv", false));
            tracker.can_demangle = true;
            zoe_mutex_lock(&tracker.mutex);
            i = SIZE_MAX;
            continue;
        }
        tracker.has_instrumented_module = true;
        ok &= classify_module(module);
        zoe_array_free(&module->symbols);
    }
    return ok;
}

uint32_t zoe_tracker_classify_function(uintptr_t function) {
    if (zoe_is_inside_profiler()) {
        return ZOE_FUNCTION_UNTRACKED;
    }
    int saved_errno = errno;
    lock_tracker();
    if (tracker.patterns.count) {
        classify_new_modules();
    }
    uint32_t action = zoe_function_get_action(zoe_functions, function);
    if (action == ZOE_FUNCTION_UNKNOWN) {
        action = ZOE_FUNCTION_UNTRACKED;
        zoe_functions_set(function, action);
    }
    unlock_tracker();
    errno = saved_errno;
    return action;
}

void zoe_tracker_evict_unloaded(void) {
    if (zoe_functions && !zoe_is_inside_profiler()) {
        lock_tracker();
        update_modules();
        unlock_tracker();
    }
}

void zoe_tracker_allow_uninstrumented(void) {
    lock_tracker();
    tracker.allows_uninstrumented = true;
    unlock_tracker();
}

/* A script runs children, and the patterns may be meant for those. */
static bool has_run_children(void) {
    struct rusage usage;
    return getrusage(RUSAGE_CHILDREN, &usage) == 0 && usage.ru_maxrss > 0;
}

static void report_unmatched_patterns(void) {
    const char *program = program_invocation_short_name;
    if (!tracker.patterns.count || tracker.is_forked) {
        return;
    }
    if (!tracker.has_instrumented_module && (tracker.allows_uninstrumented || has_run_children())) {
        return;
    }
    for (size_t i = 0; i < tracker.patterns.count; i++) {
        if (!tracker.patterns.items[i].has_matched) {
            zoe_log("no function of %s matches \"%s\"; %s", program, tracker.patterns.items[i].glob,
                    tracker.has_instrumented_module
                        ? "check the name, and do not strip the program"
                        : "it was not compiled with -finstrument-functions");
        }
    }
}

static void clear_patterns(void) {
    report_unmatched_patterns();
    for (size_t i = 0; i < tracker.patterns.count; i++) {
        free(tracker.patterns.items[i].glob);
    }
    zoe_array_free(&tracker.patterns);
    free(tracker.text);
}

/* Commas inside brackets, as in "mix(int, int)" or "map<int, *>::find", do not end a pattern. */
static size_t get_pattern_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || text[length] != ','); length++) {
        char character = text[length];
        if (character == '<' && length >= 8 && strncmp(text + length - 8, "operator", 8) == 0) {
            length += text[length + 1] == '<';
        } else {
            depth += (character == '(' || character == '<') -
                     (depth && (character == ')' || character == '>'));
        }
    }
    return length;
}

static bool add_patterns(const char *text) {
    tracker.text = text ? strdup(text) : nullptr;
    for (; text && *(text += strspn(text, ", ")); text += get_pattern_length(text)) {
        size_t length = get_pattern_length(text);
        while (text[length - 1] == ' ') {
            length--;
        }
        char *glob = strndup(text, length);
        if (!glob || !zoe_array_push(&tracker.patterns, (pattern){glob})) {
            free(glob);
            return false;
        }
    }
    return true;
}

__attribute__((destructor)) static void report_at_exit(void) {
    if (zoe_functions && !zoe_is_inside_profiler()) {
        lock_tracker();
        report_unmatched_patterns();
        unlock_tracker();
    }
}

zoe_status zoe_track(const char *patterns, uint32_t flags) {
    if (!zoe_elfutils_check_loaded()) {
        return ZOE_ERROR_SYSTEM;
    }
    zoe_redirect_tracking_functions();
    lock_tracker();
    if (!tracker.is_prepared) {
        tracker.is_prepared = true;
        zoe_hooks_prepare();
        zoe_os_add_fork_handlers(lock_tracker, unlock_tracker, unlock_in_child);
    }
    clear_patterns();
    zoe_modules_free(&tracker.modules);
    zoe_functions_evict_range(0, UINTPTR_MAX);
    tracker.includes_arguments = flags & ZOE_TRACK_ARGUMENTS;
    tracker.allows_uninstrumented = tracker.is_forked = false;
    /* The dummy entry creates the table, which enables the hooks. */
    bool ok = add_patterns(patterns) && zoe_functions_set(1, ZOE_FUNCTION_UNTRACKED) &&
              (!tracker.patterns.count || classify_new_modules());
    unlock_tracker();
    if (!ok) {
        zoe_log("zoe_track: out of memory for the patterns or the function table");
    }
    return ok ? ZOE_OK : ZOE_ERROR_SYSTEM;
}
