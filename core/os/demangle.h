/* Readable names for symbols. */
#ifndef ZOE_OS_DEMANGLE_H
#define ZOE_OS_DEMANGLE_H

/* The name of a C or C++ function as its source has it, with no return type and no suffix of the
 * optimiser's: "ns::step<float>", or with `with_arguments`, "ns::step<float>(float*)". The caller
 * passes it to zoe_os_deallocate or free. nullptr when memory runs out. The first C++ name loads
 * the C++ runtime, so hold no lock that a library's constructor may need. */
char *zoe_os_demangle(const char *symbol, bool with_arguments);

#endif
