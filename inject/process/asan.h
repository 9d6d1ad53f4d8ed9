/* Lets a program with AddressSanitizer's shared runtime start behind a preload. */
#ifndef ZOE_INJECT_PROCESS_ASAN_H
#define ZOE_INJECT_PROCESS_ASAN_H

#define ZOE_ASAN_OPTION "verify_asan_link_order=0"

#endif
