"""The passage aligner beside a plain table."""

import numpy as np
import pytest

from patstore.alignment.passage import Costs, interval_costs, match_ends, moves_into
from patstore.demo.synthetic import generate
from patstore.music.melodies import lay_out

COSTS = Costs(interval_costs((0, 0.3, 0.7), (0, 1)), accent=0.4, skip=1.0, skip_repeated=0.6, rhythm=0.0)


def plain_move(interval, other):
    apart = abs(interval - other)
    return 0 if apart == 0 else 1 if interval * other <= 0 else 0.3 if apart == 1 else 0.7


def plain_costs(songs, passage):
    table, pitch = np.full((len(songs), len(passage)), np.inf), songs.pitch
    for end, row in np.ndindex(table.shape):
        here, best = passage[row], 0 if row == 0 else np.inf
        for back, other in [(1, 1), (1, 2), (2, 1)]:
            if back <= row and other <= songs.index[end]:
                cost = plain_move(pitch[here] - pitch[here - back], pitch[end] - pitch[end - other])
                if back + other > 2:
                    skipped = here - 1 if back == 2 else end - 1
                    cost += 0.6 if pitch[skipped] == pitch[skipped - 1] else 1
                best = min(best, table[end - other, row - back] + cost)
        table[end, row] = best + 0.4 * abs(songs.strength[here] - songs.strength[end])
    return table[:, -1]


@pytest.mark.parametrize("seed", range(5))
def test_costs_equal_a_plain_table(seed):
    songs, passage = lay_out(generate(1, 3, seed).notes), range(seed, 6 + 5 * seed)
    moves = moves_into(songs, songs.strength, COSTS)
    cost, start = match_ends(moves, moves, passage, COSTS)
    assert cost == pytest.approx(plain_costs(songs, passage), abs=1e-6)
    assert (cost[passage[-1]], start[passage[-1]]) == (0, passage[0])


@pytest.mark.parametrize("block", [1, 70])
def test_blocks_of_songs_give_what_all_at_once_do(block, monkeypatch):
    songs = lay_out(generate(2, 4).notes)
    moves = moves_into(songs, songs.strength, COSTS)
    arguments = moves, moves, range(3, 12), COSTS._replace(rhythm=0.2), np.linspace(0, 1, len(songs))
    at_once = match_ends(*arguments)
    monkeypatch.setattr("patstore.alignment.passage._BLOCK_NOTES", block)
    assert np.array_equal(match_ends(*arguments), at_once)
