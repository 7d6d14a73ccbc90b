"""Families that only some methods read. Unless its profile has them, an index gains each on first use."""

from edgewise.analysis.family import Family
from edgewise.analysis.features import objects, regions
from edgewise.analysis.features.colour_layouts import COLOUR_LAYOUTS, layout_codes
from edgewise.analysis.features.crawled import OBJECTS, object_summaries

APPEARANCE = Family(
    "appearance",
    version=1,
    needs=(regions.FAMILY,),
    spaces=(regions.APPEARANCE,),
    record=(regions.region_codes,),
)
LAYOUTS = Family(
    "layouts", version=1, needs=(objects.FAMILY,), spaces=(COLOUR_LAYOUTS,), record=(layout_codes,)
)
CEDD = Family("cedd", version=1, needs=(regions.FAMILY,), spaces=(regions.CEDD,))
BAG_OF_REGIONS = Family("bor", version=1, needs=(regions.FAMILY,), spaces=(regions.BAG_OF_REGIONS,))
CRAWLER = Family("crawler", version=1, needs=(objects.FAMILY,), spaces=(OBJECTS,), record=(object_summaries,))

FAMILIES = APPEARANCE, LAYOUTS, CEDD, BAG_OF_REGIONS, CRAWLER
