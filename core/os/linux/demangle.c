#include "core/os/demangle.h"

#include <stdlib.h>
#include <string.h>

#include "core/os/error_state.h"
#include "core/os/library.h"

typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

/* Loaded late and never linked, so that a program which ships a newer runtime gets its own. */
static demangler *find_demangler(void) {
    static demangler *_Atomic cached;
    demangler *found = cached;
    if (!found) {
        ZOE_PRESERVE_LOADER_ERROR();
        zoe_library *runtime = zoe_os_load_library("libstdc++.so.6");
        found = runtime ? (demangler *)zoe_os_find_function(runtime, "__cxa_demangle") : nullptr;
        cached = found;
    }
    return found;
}

/* Where the argument list opens, or the end of a name that has none. */
static size_t find_arguments(const char *name) {
    const char *last = strrchr(name, ')');
    if (last && !strstr(last, "::")) {
        int depth = 0;
        for (size_t index = (size_t)(last - name); index > 0; index--) {
            depth += (name[index] == ')') - (name[index] == '(');
            if (depth == 0) {
                return index;
            }
        }
    }
    return strlen(name);
}

/* Only template names include a return type. It ends at the last space outside all brackets. */
static size_t skip_return_type(const char *name, size_t end) {
    if (end == 0 || name[end - 1] != '>') {
        return 0;
    }
    size_t start = 0;
    int depth = 0;
    for (size_t index = 0; index < end; index++) {
        bool is_word_start = index == 0 || name[index - 1] == ' ' || name[index - 1] == ':';
        if (depth == 0 && is_word_start && strncmp(name + index, "operator", 8) == 0) {
            break;
        }
        depth += (strchr("<({", name[index]) != nullptr) - (strchr(">)}", name[index]) != nullptr);
        if (depth == 0 && name[index] == ' ' && strncmp(name + index, " const::", 8) != 0) {
            start = index + 1;
        }
    }
    return start;
}

char *zoe_os_demangle(const char *symbol, bool with_arguments) {
    /* "step.constprop.0", "memcpy@GLIBC_2.14" */
    size_t length = strcspn(symbol, ".@");
    char *base_symbol = length ? strndup(symbol, length) : strdup(symbol);
    demangler *demangle =
        base_symbol && strncmp(base_symbol, "_Z", 2) == 0 ? find_demangler() : nullptr;
    int status = 0;
    char *name = demangle ? demangle(base_symbol, nullptr, nullptr, &status) : nullptr;
    if (!name) {
        return base_symbol;
    }
    free(base_symbol);

    size_t end = find_arguments(name);
    size_t start = skip_return_type(name, end);
    if (!with_arguments) {
        name[end] = '\0';
    }
    memmove(name, name + start, strlen(name + start) + 1);
    return name;
}
