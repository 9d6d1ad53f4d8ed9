/* This process and its machine. */
#ifndef ZOE_OS_PROCESS_H
#define ZOE_OS_PROCESS_H

#include <stddef.h>
#include <stdint.h>

typedef enum zoe_os_property {
    ZOE_OS_PROGRAM,
    ZOE_OS_HOST,
    ZOE_OS_SYSTEM,
    ZOE_OS_CPU,
} zoe_os_property;

/* Writes a NUL-terminated description, which is empty if the system has none. */
void zoe_os_get_property(zoe_os_property property, char *text, size_t size);

uint32_t zoe_os_get_process_id(void);
uint32_t zoe_os_get_parent_id(void);
/* True also for a process of another user. */
bool zoe_os_process_exists(uint32_t process);
/* Whether `ancestor` is this process, its parent, or a further ancestor. */
bool zoe_os_descends_from(uint32_t ancestor);
uint32_t zoe_os_get_core_count(void);
/* Unique enough for an id; not for secrets. */
uint64_t zoe_os_generate_random_id(void);
/* nullptr when the variable is unset or empty, or the program runs with raised privileges. */
const char *zoe_os_get_variable(const char *name);
/* Sets a variable unless it is set. No other thread may be using the environment. */
void zoe_os_set_default_variable(const char *name, const char *value);
/* Replaces the value of a variable that is set, which other threads may be reading. */
void zoe_os_replace_variable(const char *name, const char *value);

void zoe_os_add_fork_handlers(void (*prepare)(void), void (*in_parent)(void),
                              void (*in_child)(void));

#endif
