/* Prints human-readable text to a terminal, a pipe or a Markdown document, from one thread at a
 * time. All text is escaped for the destination, so callers may pass users' text unchanged. */
#ifndef ZOE_TOOL_TEXT_PRINTER_H
#define ZOE_TOOL_TEXT_PRINTER_H

#include <stdio.h>
#include <zoe/detail/api.h>

#include "core/base/bytes.h"

typedef enum zoe_style {
    ZOE_STYLE_DEFAULT,
    ZOE_STYLE_BOLD,
    ZOE_STYLE_FAINT,
    ZOE_STYLE_GOOD,
    ZOE_STYLE_WARNING,
    ZOE_STYLE_BAD,
    ZOE_STYLE_CPU,
    ZOE_STYLE_GPU,
} zoe_style;

typedef struct zoe_printer {
    FILE *file;
    size_t width; /* in columns; SIZE_MAX for no truncation or wrapping */
    bool color;
    bool markdown;
    bool failed;   /* an allocation failed */
    size_t column; /* of the cursor */
    size_t indent; /* the column at which a wrapped line continues */
} zoe_printer;

/* The width is COLUMNS, or else the terminal's. Colour is used only on a terminal, unless NO_COLOR
 * or TERM=dumb is set. A printer needs no clean-up. */
zoe_printer zoe_printer_from_file(FILE *file);

/* Appends to the line, wrapping between words. A newline in the text is escaped. */
ZOE_PRINTF(3, 4)
void zoe_printer_printf(zoe_printer *printer, zoe_style style, const char *format, ...);
/* Appends `text` to the line, truncated to `max_columns` and never wrapped. */
void zoe_printer_write_truncated(zoe_printer *printer, zoe_style style, zoe_slice text,
                                 size_t max_columns);
/* Pads the line to `column`, which becomes the indent of its wrapped continuation. */
void zoe_printer_move_to_column(zoe_printer *printer, size_t column);
void zoe_printer_end_line(zoe_printer *printer);
/* Prints an empty line and `title`. The caller may append to the line, and must end it. */
void zoe_printer_write_heading(zoe_printer *printer, const char *title);

#endif
