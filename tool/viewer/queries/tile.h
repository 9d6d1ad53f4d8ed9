/* A tile: the contents of the timeline in one time range, at one zoom level. */
#ifndef ZOE_TOOL_VIEWER_QUERIES_TILE_H
#define ZOE_TOOL_VIEWER_QUERIES_TILE_H

#include "tool/viewer/queries/view_model.h"

typedef struct zoe_tile {
    const zoe_view_model *model;
    unsigned level;
    int64_t start_ns;
    int64_t end_ns; /* exclusive */
    zoe_lod_grid grid;
    zoe_styles styles;
    bool exact;     /* no zones are merged, so no finer tile has more detail */
    bool refinable; /* built from the overview; `refine` would decode the zones */
    bool decoded;
} zoe_tile;

/* With `refine`, it may take about a second. False if allocation fails; free the tile in either
 * case. */
[[nodiscard]] bool zoe_tile_build(zoe_tile *tile, const zoe_view_model *model, unsigned level,
                                  int64_t index, bool refine);
void zoe_tile_free(zoe_tile *tile);

/* Fills the tile from the chunks that overlap it. */
void zoe_tile_decode(zoe_tile *tile);
/* Adds the styles that are recorded in chunks outside the tile. Call it after all zones are
 * added. */
void zoe_tile_add_boundary_styles(zoe_tile *tile, uint32_t stream);
/* Writes the members of its JSON object. */
[[nodiscard]] bool zoe_tile_write(const zoe_tile *tile, zoe_json *json);

#endif
