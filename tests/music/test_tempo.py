import pytest

from patstore.music.tempo import begins_with_tempo_word, usual_tempo


@pytest.mark.parametrize(
    ("words", "meter", "expected"),
    [
        ("Allegro", "4/4", 132),
        ("ALLEGRO MODERATO.", None, 116),
        ("Allegro", "2/2", 187),
        ("Adagio", "9/8", 73),
        ("Andante", "3/8", 57),
        ("Andante", "3/4", 80),
        ("Menuetto. Allegretto", "3/4", 112),
        ("Tempo di Menuetto", "3/4", 120),
        ("Mäßig", None, 100),
        ("Modéré", None, 100),
        ("dolce", "4/4", None),
        ("rallentando", "4/4", None),
        ("Tempo I", "4/4", None),
        ("", None, None),
    ],
)
def test_words_have_their_usual_tempo(words, meter, expected):
    assert usual_tempo(words, meter) == expected


def test_qualifiers_move_a_tempo_the_right_way():
    rising = ["Molto adagio", "Adagio", "Poco adagio", "Nicht schnell", "Schnell", "Sehr schnell"]
    speeds = [usual_tempo(words, None) for words in rising]
    assert speeds == sorted(set(speeds))


def test_expression_and_jumps_are_no_tempo_indications():
    assert all(map(begins_with_tempo_word, ["Un poco più vivace", "IV. Finale: Presto", "Tempo primo"]))
    others = ["molto cantabile", "Menuetto D.C.", "Trio", "a tempo", "attacca l'Allegro", "Lentil"]
    assert not any(map(begins_with_tempo_word, others))
