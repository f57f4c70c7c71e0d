-- The occurrences of $motif, or of all motifs in $piece, with their times and with those of their notes that their melody has.
with shown as (
    select
        occurrence_id,
        coalesce(list(note_index order by note_index) filter (piece_notes.song_id = motifs.song_id and note_index is not null), []) as indexes,
        len(indexes) < count(distinct motif_notes.onset) as is_partial
    from motif_notes
    join motifs using (motif_id, occurrence_id)
    join piece_notes using (piece_id, note_id)
    where motif_id = $motif or piece_id = $piece
    group by occurrence_id
)

select motifs.*, piece_count, onset, end_onset as "end", indexes, is_partial
from motifs
join shown using (occurrence_id)
join motif_places using (occurrence_id)
join families using (family)
order by is_prototype desc, is_partial, song_id, first_note;
