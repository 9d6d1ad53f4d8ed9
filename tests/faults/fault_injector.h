/* Interposes functions of the C library, and makes one kind of them fail. */
#ifndef ZOE_TESTS_FAULTS_FAULT_INJECTOR_H
#define ZOE_TESTS_FAULTS_FAULT_INJECTOR_H

/* `kind` is "memory", "file", "socket" or "thread". Calls of that kind are numbered from 1 over all
 * threads, and those from `first` to `last` fail. */
void fault_injector_enable(const char *kind, long first, long last);
/* Returns the name of the first function that failed, or nullptr. */
const char *fault_injector_disable(void);

#endif
