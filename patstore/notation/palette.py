"""The motifs' colours, by rank."""

# After Okabe and Ito's colours for colour-blind readers, darkened to carry a white numeral.
# Colour never stands alone: a motif's number goes with it.
COLOURS = (
    "#0072B2",
    "#C4500A",
    "#007D5C",
    "#A84A80",
    "#8F6B00",
    "#4B3FA0",
    "#247C94",
    "#7A3B2E",
    "#C2185B",
    "#55751B",
    "#8E35B8",
    "#37526B",
)


def colour_of(rank: int) -> str:
    return COLOURS[(rank - 1) % len(COLOURS)]
