#include "stacks/elfutils/elfutils.h"

#if defined(ZOE_BUILDING_STATIC)
zoe_elfutils_functions zoe_elfutils = {ZOE_ELFUTILS_FUNCTIONS(ZOE_ELFUTILS_INITIALIZER)};
#else
zoe_elfutils_functions zoe_elfutils;
#endif
