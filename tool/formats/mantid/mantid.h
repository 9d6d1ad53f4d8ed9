/* Mantid's algotimeregister.out: the algorithms of a run become zones. */
#ifndef ZOE_TOOL_FORMATS_MANTID_MANTID_H
#define ZOE_TOOL_FORMATS_MANTID_MANTID_H

#include "tool/formats/common/source.h"

/* False after setting the import's error. */
bool zoe_read_mantid(zoe_import *import, zoe_source *source);

#endif
