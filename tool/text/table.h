/* Tables that fit the printer's width. Cells may contain unescaped text. One thread at a time may
 * use a table. */
#ifndef ZOE_TOOL_TEXT_TABLE_H
#define ZOE_TOOL_TEXT_TABLE_H

#include "core/base/array.h"
#include "tool/text/printer.h"

#define ZOE_TABLE_MAX_COLUMNS 16

typedef struct zoe_column {
    const char *heading;
    bool is_text;           /* left-aligned, and may be truncated; numbers are right-aligned */
    unsigned drop_priority; /* if not 0, it may be dropped to fit the width, the highest first */
} zoe_column;

typedef struct zoe_table_cell {
    char *text;
    zoe_style style;
    bool is_title;
} zoe_table_cell;

/* Set the first three fields and leave the rest zero. A column whose cells are all empty is not
 * printed. */
typedef struct zoe_table {
    const zoe_column *columns;
    size_t column_count;
    size_t indent;
    ZOE_ARRAY(zoe_table_cell) cells;
    bool failed;
} zoe_table;

/* Appends a cell, in row-major order. */
ZOE_PRINTF(3, 4)
void zoe_table_add_cell(zoe_table *table, zoe_style style, const char *format, ...);
/* Appends a cell with the default style. */
void zoe_table_add_text(zoe_table *table, const char *text);
/* Appends a row that is one line of text, outdented from the table. Not for Markdown. */
ZOE_PRINTF(2, 3) void zoe_table_add_title(zoe_table *table, const char *format, ...);
/* Pads the current row with empty cells. */
void zoe_table_end_row(zoe_table *table);
/* Prints the table, unless it has no rows, and frees its cells. */
void zoe_table_print(zoe_table *table, zoe_printer *printer);

#endif
