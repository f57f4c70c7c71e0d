-- A row a note of an occurrence in `motifs`. In a piece it may cross voices, skip notes and have doublings.
create or replace view motif_notes as
with listed as materialized (
    select motif_id, occurrence_id, piece_id, kind, song_id, segment_id, first_note, last_note, note_ids
    from motifs
    join (select song_id, piece_id from songs) using (song_id)
    left join (select cluster_id as motif_id, segment_id, note_ids from clusters) using (motif_id, segment_id)
),

-- One that is here only by a mark has the notes that were marked.
marked as (
    select segment_id, min(note_set) as note_set
    from attached_annotations
    where mark_id is not null and note_set is not null
    group by segment_id
),

of_marks as (
    select motif_id, occurrence_id, piece_id, note_id
    from (select *, unnest(string_split(note_set, ' ')) as point from listed join marked using (segment_id) where note_ids is null) as points
    join piece_notes using (piece_id)
    where pitch = split_part(point, ':', 2)::smallint and abs(onset - split_part(point, ':', 1)::double) < 1e-5
    -- Of a unison, a section has both notes.
    qualify kind = 'section' or row_number() over (partition by occurrence_id, point order by piece_notes.song_id != points.song_id, note_id) = 1
),

of_spans as (
    select motif_id, occurrence_id, spans.piece_id, note_id
    from (
        select *, unnest(range(first_note, last_note + 1)) as note_index
        from listed anti join marked using (segment_id)
        where note_ids is null
    ) as spans
    join piece_notes using (song_id, note_index)
)

select
    motif_id, -- The motif.
    occurrence_id, -- The occurrence.
    piece_id, -- The piece.
    note_id, -- The row of `piece_notes`.
    onset, -- In quarter notes.
    pitch -- Sounding MIDI pitch.
from (
    select motif_id, occurrence_id, piece_id, unnest(note_ids) as note_id from listed
    union all from of_marks
    union all from of_spans
)
join piece_notes using (piece_id, note_id);
