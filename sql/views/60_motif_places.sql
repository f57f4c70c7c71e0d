-- A row an occurrence in `motifs`, placed as a musician would cite it.
create or replace view motif_places as
with sounding as (
    select motif_id, occurrence_id, piece_notes.*, songs.voice as named
    from motif_notes
    join piece_notes using (piece_id, note_id)
    join songs using (song_id)
),

entries as (
    select occurrence_id, string_agg(named, ' + ' order by entry) as instruments
    from (select occurrence_id, named, min((onset, -pitch)) as entry from sounding group by all)
    group by occurrence_id
)

select
    motif_id, -- The motif.
    occurrence_id, -- The occurrence.
    piece_id, -- The piece.
    instruments, -- The parts that play it, in the order in which they enter, joined by +. Null where the file names none.
    arg_min_null(bar, note_id) as first_bar, -- The bar of its first note.
    arg_min_null(beat, note_id) as first_beat, -- That note's beat, from 1.
    arg_max_null(bar, note_id) as last_bar, -- The bar in which its last note starts.
    arg_max_null(beat, note_id) as last_beat, -- That note's beat.
    min(onset) as onset, -- When it starts, in quarter notes.
    max(onset + coalesce(duration, 1)) as end_onset, -- When it ends.
    count(*)::integer as note_count -- How many notes it has.
from sounding
join entries using (occurrence_id)
group by motif_id, occurrence_id, piece_id, instruments;
