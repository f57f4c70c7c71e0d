-- The motifs of the families in $1, with the notes of those occurrences that `discover` found as sets.
select
    family, motif_id, rank, score, name, kind, share_elsewhere, phrase_position, cohesion, marked_as, occurrence_id,
    song_id, first_note, last_note, distance, is_prototype, is_added, transformation, note_ids
from (from motifs where family in (select unnest($1::varchar[]))) as motifs
left join (select cluster_id as motif_id, segment_id, note_ids from clusters where note_ids is not null) using (motif_id, segment_id)
order by family, rank, song_id, first_note, last_note;
