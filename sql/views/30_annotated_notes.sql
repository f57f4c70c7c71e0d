-- A row a note of an annotated occurrence, whether that was given as a span or as a set.
create or replace view annotated_notes as
with numbered as (
    select
        attached_annotations.*,
        pattern_key(pattern_home(family, piece_id, note_set), label, pattern) as pattern_id,
        row_number() over (
            partition by piece_id, pattern
            order by coalesce(split_part(note_set, ':', 1)::double, onset), song_id, last_note, note_set, label, annotator
        )::integer as occurrence
    from attached_annotations
    join (select song_id, note_index as first_note, onset from notes) using (song_id, first_note)
    where label in ('significant', 'trivial')
),

points as (
    select *, split_part(point, ':', 1)::double as point_onset, split_part(point, ':', 2)::smallint as pitch
    from (select *, unnest(string_split(note_set, ' ')) as point from numbered)
),

of_sets as (
    select pattern_id, points.piece_id, pattern, occurrence, transformation, label, mark_id, min_by(note_id, (piece_notes.song_id != points.song_id, note_id)) as note_id
    from points
    join piece_notes on (piece_notes.piece_id, piece_notes.pitch) = (points.piece_id, points.pitch) and abs(onset - point_onset) < 1e-5
    group by pattern_id, points.piece_id, pattern, occurrence, transformation, label, mark_id, point
),

of_spans as (
    select pattern_id, numbered.piece_id, pattern, occurrence, transformation, label, mark_id, note_id
    from numbered
    join piece_notes on piece_notes.song_id = numbered.song_id and note_index between first_note and last_note
    where note_set is null
)

select
    pattern_id, -- The pattern, as in `patterns`.
    piece_id, -- The piece.
    pattern, -- The pattern's name.
    occurrence, -- From 1 for each piece and name, in order of time.
    transformation, -- Such as inverted, if its table says so.
    note_id, -- The row of `piece_notes`.
    onset, -- In quarter notes.
    pitch, -- Sounding MIDI pitch.
    label, -- significant or trivial.
    mark_id -- The mark that made it. Null if it is from a table.
from (from of_sets union all from of_spans)
join piece_notes using (piece_id, note_id);
