// How a zone's name appears in a panel.
import { selectZoneKey } from "../actions";
import type { ZoneKey } from "../data/queries";
import { createElement, createSwatch } from "../dom";
import { getZoneColor } from "../theme";
import { createLink } from "./panel";

/** A link that opens the zone's histogram. */
export function createZoneLink(zone: ZoneKey & { wait?: string | null }): HTMLElement {
    return createElement(
        "span.named",
        createSwatch(getZoneColor(zone.name, 0, Boolean(zone.wait))),
        createLink(zone.name, () => selectZoneKey(zone)),
        zone.kind === "gpu" && createElement("span.tag", "GPU"),
    );
}
