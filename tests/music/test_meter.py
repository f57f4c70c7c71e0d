import pytest
from music21.meter import TimeSignature

from patstore.errors import InputError
from patstore.music.meter import Meter, beat_and_strength
from tests.benchmarks.whole_meters import strengths_differ

PLAIN = [f"{count}/{unit}" for count in (*range(1, 13), 15, 18) for unit in (2, 4, 8, 16)]
ADDITIVE = ["2+3/8", "3+3+2/8", "2+2/4", "2/4+3/8", "6/8+3/4"]


@pytest.mark.parametrize("name", PLAIN + ADDITIVE)
def test_the_counted_beats_are_music21s(name):
    signature = TimeSignature(name)
    assert Meter(name).beats == [beat.duration.quarterLength for beat in signature.beatSequence]
    assert Meter(name).length == sum(Meter(name).groups) == signature.barDuration.quarterLength


@pytest.mark.parametrize("name", [*PLAIN[2::4], *ADDITIVE, "3/4", "4+3/8", "6+3/8", "3/64", "16/1", "4/6"])
def test_the_strengths_are_music21s(name):
    assert strengths_differ(name) == []


@pytest.mark.parametrize(
    ("name", "length", "sign"),
    [("3/1%2", 24, ("6", "1")), ("3/3%2", 8, ("2", "1")), ("3/3%4", 16, ("4", "1"))],
)
def test_a_fractional_unit_counts_as_any_other_and_is_printed_as_whole_notes(name, length, sign):
    assert (Meter(name).length, Meter(name).signs) == (length, [sign])
    places = [beat_and_strength(name, length * sixth / 6) for sixth in range(4)]
    assert places == [(1, 1), (1.5, 0.25), (2, 0.5), (2.5, 0.25)]


@pytest.mark.parametrize(
    ("name", "beats", "groups"),
    [("7/8", 7, [1, 1, 1.5]), ("5/8", 5, [1, 1.5]), ("3/8", 1, [1.5]), ("3/4+3/8", 2, [1, 1, 1, 1.5])],
)
def test_beats_are_counted_one_way_and_grouped_another(name, beats, groups):
    assert (len(Meter(name).beats), Meter(name).groups) == (beats, groups)


def test_an_overlong_bar_counts_on_and_repeats_its_strengths():
    assert [beat_and_strength("2/4", offset) for offset in (1, 2, 3.5)] == [(2, 0.5), (3, 1), (4.5, 0.25)]


def test_levels_run_from_the_bar_down():
    assert Meter("12/8").levels()[:4] == [6, 3, 1.5, 0.5]
    assert Meter("3/4").levels() == [3, 1, 0.5, 0.25]


@pytest.mark.parametrize("name", ["", "C", "0/4", "3/0", "65/4", "60+5/8", "3/128", "3/1%0", "0+3/8"])
def test_an_impossible_meter_is_refused(name):
    with pytest.raises(InputError, match="two numbers from 1 to 64"):
        Meter(name)
