"""The matcher of statements beside trying every path."""

from itertools import pairwise, product

import numpy as np
import pytest

from patstore.alignment.statements import Template, find_statements
from patstore.music.texture.lines import Lines
from tests.melodies import melody
from tests.pieces import score


def interval_cost(found, wanted):
    apart = abs(found - wanted)
    if apart and found * wanted <= 0:
        return min(0.4 + 0.06 * apart, 1.1)
    return (0, 0.08)[apart] if apart < 2 else min(0.1 + 0.07 * apart, 0.6)


def cost_of(lines, template, path):
    texture, found = lines.texture, [(place, note) for place, note in enumerate(path) if note >= 0]
    cost = 0.9 * (len(path) - len(found))
    for (before, one), (place, other) in pairwise(found):
        cost += interval_cost(
            texture.pitch[other] - texture.pitch[one], template.pitch[place] - template.pitch[before]
        )
        if texture.voice[one] != texture.voice[other]:
            cost += 0.45
        elif min(lines.row[[one, other]]) >= 0 and lines.row[other] - lines.row[one] != place - before:
            cost += 0.2
    return cost


@pytest.mark.parametrize("seed", range(4))
def test_each_start_gets_its_cheapest_path(seed):
    rng, allowed = np.random.default_rng(seed), 1.75
    voices = (melody(rng.integers(58, 66, 25), rng.choice([0.5, 1], 25), name) for name in "aab")
    lines = Lines(score(*voices))
    texture, template = lines.texture, Template.of(lines, 2, 6)
    cheapest = []
    for start in np.union1d(texture.times, texture.times - template.time[1]):
        choices = ([-1, *np.flatnonzero(texture.onset == start + time)] for time in template.time)
        cheapest.append(min(cost_of(lines, template, path) for path in product(*choices)))
    paths, costs = find_statements(lines, template, allowed)
    assert len(costs) > 3 and costs[0] == 0
    assert costs == pytest.approx(sorted(cost for cost in cheapest if cost <= allowed + 1e-9))
    assert costs == pytest.approx([cost_of(lines, template, path) for path in paths])
