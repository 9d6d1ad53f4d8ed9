#include "tool/report/comparison.h"

#include <math.h>

#include "tool/report/sections.h"

constexpr size_t DEFAULT_ZONES = 12;
constexpr int ZONES_IN_VERDICT = 3;

static const char *const metric_labels[ZOE_DIFF_METRICS] = {
    "typical frame", "typical CPU time", "typical GPU busy", "p99 frame", "hitches per 1,000"};

static const zoe_style classification_styles[] = {[ZOE_CHANGE_NONE] = ZOE_STYLE_FAINT,
                                                  [ZOE_CHANGE_BETTER] = ZOE_STYLE_GOOD,
                                                  [ZOE_CHANGE_WORSE] = ZOE_STYLE_BAD,
                                                  [ZOE_CHANGE_UNCLEAR] = ZOE_STYLE_WARNING};

typedef zoe_formatted value_formatter(double value);

static value_formatter *get_formatter(size_t metric) {
    return metric == ZOE_DIFF_HITCHES ? zoe_format_number : zoe_format_duration;
}

/* A percentage of the base, or the absolute change if the base is 0. */
static zoe_formatted format_growth(const zoe_change *change, value_formatter *format) {
    double growth = change->after - change->before;
    return zoe_add_plus_sign(change->before > 0 ? zoe_format_percent(growth / change->before)
                                                : format(growth));
}

static bool is_regressed_zone(const zoe_zone_change *zone) {
    return zone->self_ns.classification == ZOE_CHANGE_WORSE && !zone->site.wait;
}

static void print_regressed_zones(const zoe_comparison *comparison, zoe_printer *printer) {
    size_t count = 0;
    while (count < ZOE_MIN(comparison->zones.count, ZONES_IN_VERDICT) &&
           is_regressed_zone(&comparison->zones.items[count])) {
        const zoe_zone_change *zone = &comparison->zones.items[count];
        zoe_print_text(printer, count++ ? "," : " What grew:");
        zoe_printer_printf(printer, zoe_get_kind_style(zone->kind), " %s", zone->site.name);
        zoe_print_text(printer, " (%s%s)", zone->kind == ZOE_KIND_GPU ? "GPU, " : "",
                       format_growth(&zone->self_ns, zoe_format_duration).text);
    }
    const zoe_zone_change *cause = comparison->spike_cause;
    zoe_print_text(printer, "%s", count ? "." : cause ? "" : " No single zone accounts for it.");
    if (cause && !(count && cause == comparison->zones.items)) {
        zoe_print_text(printer, " The worst frames grew most in");
        zoe_printer_printf(printer, zoe_get_kind_style(cause->kind), " %s", cause->site.name);
        zoe_print_text(printer, "%s.", cause->kind == ZOE_KIND_GPU ? " (GPU)" : "");
    }
}

static void print_verdict(const zoe_comparison *comparison, zoe_printer *printer) {
    zoe_printer_printf(printer, comparison->regression ? ZOE_STYLE_BAD : ZOE_STYLE_GOOD,
                       comparison->regression ? "Regression" : "No regression");
    size_t named_count = 0;
    bool unclear = false;
    for (size_t i = 0; i < ZOE_DIFF_METRICS; i++) {
        const zoe_change *change = &comparison->metrics[i];
        uint32_t classification =
            comparison->has_metric[i] ? change->classification : ZOE_CHANGE_NONE;
        unclear |= classification == ZOE_CHANGE_UNCLEAR;
        if (classification == (comparison->regression ? ZOE_CHANGE_WORSE : ZOE_CHANGE_BETTER)) {
            zoe_print_text(printer, "%s %s %s", named_count++ ? "," : ":", metric_labels[i],
                           format_growth(change, get_formatter(i)).text);
        }
    }
    for (size_t i = 0; !comparison->per_frame && i < comparison->zones.count; i++) {
        const zoe_zone_change *zone = &comparison->zones.items[i];
        unclear |= zone->self_ns.classification == ZOE_CHANGE_UNCLEAR && !zone->site.wait;
    }
    zoe_print_text(printer, ".");
    if (comparison->regression) {
        print_regressed_zones(comparison, printer);
    } else if (unclear) {
        zoe_printer_printf(
            printer, ZOE_STYLE_WARNING,
            " Some metrics grew, but noise could explain that; record longer or more runs.");
    }
    zoe_printer_end_line(printer);
}

static void print_side(const char *label, const zoe_comparison_side *side, zoe_printer *printer) {
    zoe_printer_move_to_column(printer, ZOE_SECTION_INDENT);
    zoe_printer_printf(printer, ZOE_STYLE_FAINT, "%-5s", label);
    zoe_print_text(printer, " %s%s%s · %u run%s", side->process->program,
                   *side->process->build ? ", build " : "", side->process->build, side->runs,
                   zoe_get_plural_suffix(side->runs));
    if (side->frames) {
        zoe_print_text(printer, " · %s frames", zoe_format_count(side->frames).text);
    }
    zoe_printer_end_line(printer);
}

static void print_machines(const zoe_comparison *comparison, zoe_printer *printer) {
    for (size_t i = 0; i < comparison->differences.count; i++) {
        const zoe_machine_difference *difference = &comparison->differences.items[i];
        zoe_print_line(printer, ZOE_SECTION_INDENT, ZOE_STYLE_WARNING,
                       "Different machines: the %s is %s in one run and %s in another.",
                       difference->property, difference->first, difference->other);
    }
}

static void add_change(zoe_table *table, const zoe_change *change, value_formatter *format) {
    zoe_style style = classification_styles[change->classification];
    zoe_table_add_text(table, format(change->before).text);
    zoe_table_add_text(table, format(change->after).text);
    zoe_table_add_cell(table, change->classification == ZOE_CHANGE_NONE ? ZOE_STYLE_DEFAULT : style,
                       "%s", format_growth(change, format).text);
    zoe_table_add_cell(table, ZOE_STYLE_DEFAULT, "%s to %s",
                       zoe_add_plus_sign(format(change->low)).text,
                       zoe_add_plus_sign(format(change->high)).text);
    zoe_table_add_cell(table, style, "%s", zoe_get_change_class_name(change->classification));
}

static void print_metrics(const zoe_comparison *comparison, zoe_printer *printer) {
    static const zoe_column columns[] = {{"", true}, {"base", false, 2},         {"new", false, 1},
                                         {"change"}, {"95% interval", false, 3}, {""}};
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    for (size_t i = 0; i < ZOE_DIFF_METRICS; i++) {
        if (comparison->has_metric[i]) {
            zoe_table_add_text(&table, metric_labels[i]);
            add_change(&table, &comparison->metrics[i], get_formatter(i));
        }
    }
    zoe_print_section(printer, "Frames", &table);
}

static void add_zone(zoe_table *table, const zoe_zone_change *zone) {
    zoe_table_add_cell(table, zoe_get_kind_style(zone->kind), "%s", zone->site.name);
    zoe_table_add_cell(table, ZOE_STYLE_FAINT, "%s", zoe_get_kind_tag(zone->kind, &zone->site));
    add_change(table, &zone->self_ns, zoe_format_duration);
    if (fabs(zone->calls_after - zone->calls_before) > 0.02 * zone->calls_before) {
        zoe_table_add_cell(table, ZOE_STYLE_DEFAULT, "%s → %s",
                           zoe_format_number(zone->calls_before).text,
                           zoe_format_number(zone->calls_after).text);
    } else {
        zoe_table_add_text(table, "");
    }
    zoe_table_add_cell(table, ZOE_STYLE_FAINT, "%s", zoe_format_source(&zone->site).text);
}

static void print_zones(const zoe_comparison *comparison, zoe_presence presence, bool list_all,
                        zoe_printer *printer) {
    static const char *const titles[] = {"Zones", "Added zones", "Removed zones"};
    static const zoe_column columns[] = {{"", true},
                                         {""},
                                         {"base", false, 3},
                                         {"new", false, 2},
                                         {"change"},
                                         {"95% interval", false, 1},
                                         {""},
                                         {"calls", false, 4},
                                         {"source", true, 5}};
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    size_t visible_count = 0;
    size_t omitted_count = 0;
    bool has_changed_zone = false;
    for (size_t i = 0; i < comparison->zones.count; i++) {
        const zoe_zone_change *zone = &comparison->zones.items[i];
        bool has_changed = zone->presence != ZOE_IN_BOTH ||
                           zone->self_ns.classification != ZOE_CHANGE_NONE ||
                           zone == comparison->spike_cause;
        has_changed_zone |= has_changed;
        if (zone->presence == presence &&
            (list_all || (has_changed && visible_count < DEFAULT_ZONES))) {
            add_zone(&table, zone);
            visible_count++;
        } else {
            omitted_count += zone->presence == presence;
        }
    }
    if (visible_count) {
        zoe_printer_write_heading(printer, titles[presence]);
        zoe_printer_printf(printer, ZOE_STYLE_FAINT, " (self time per %s)",
                           comparison->per_frame ? "frame" : "run");
        zoe_printer_end_line(printer);
        zoe_table_print(&table, printer);
        zoe_print_omitted_count(printer, omitted_count, "zone");
    } else if (omitted_count && !has_changed_zone) {
        zoe_printer_write_heading(printer, "No zone changed");
        zoe_printer_end_line(printer);
    }
}

void zoe_print_comparison(const zoe_comparison *comparison, bool list_all, zoe_printer *printer) {
    print_verdict(comparison, printer);
    print_side("base:", &comparison->before, printer);
    print_side("new:", &comparison->after, printer);
    print_machines(comparison, printer);
    print_metrics(comparison, printer);
    print_zones(comparison, ZOE_IN_BOTH, list_all, printer);
    print_zones(comparison, ZOE_ADDED, list_all, printer);
    print_zones(comparison, ZOE_REMOVED, list_all, printer);
}
