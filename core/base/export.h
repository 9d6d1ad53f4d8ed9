/* Marks a function that one of the project's libraries exports for the others. It is no part of the
 * public API, so all the libraries of a process must come from one build. */
#ifndef ZOE_CORE_BASE_EXPORT_H
#define ZOE_CORE_BASE_EXPORT_H

#include <zoe/detail/api.h>

#define ZOE_INTERNAL_API ZOE_API

#endif
