/* The output of `zoe diff`, as text or Markdown. */
#ifndef ZOE_REPORT_COMPARISON_H
#define ZOE_REPORT_COMPARISON_H

#include "tool/analysis/diff/compare.h"
#include "tool/text/printer.h"

/* With `list_all`, it lists the zones that did not change too. */
void zoe_print_comparison(const zoe_comparison *comparison, bool list_all, zoe_printer *printer);

#endif
