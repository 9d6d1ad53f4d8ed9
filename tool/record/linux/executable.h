/* Whether libraries can be injected into a program. */
#ifndef ZOE_TOOL_RECORD_LINUX_EXECUTABLE_H
#define ZOE_TOOL_RECORD_LINUX_EXECUTABLE_H

typedef enum zoe_injection_error {
    ZOE_INJECTION_ERROR_NONE, /* also for a script, and for a file that cannot be read */
    ZOE_INJECTION_ERROR_STATIC,
    ZOE_INJECTION_ERROR_PRIVILEGED,
    ZOE_INJECTION_ERROR_ARCHITECTURE, /* 32-bit, or for another CPU */
} zoe_injection_error;

/* `program` is found as execvp would find it. */
zoe_injection_error zoe_find_injection_error(const char *program);
/* Static strings: a predicate such as "is statically linked", and the remedy. */
const char *zoe_describe_injection_error(zoe_injection_error injection_error);
const char *zoe_get_injection_error_advice(zoe_injection_error injection_error);

#endif
