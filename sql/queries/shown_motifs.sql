-- The motifs of the families in $1, or all, with the notes of those occurrences that `discover` found as sets.
select
    family, motif_id, rank, score, name, kind, share_elsewhere, phrase_position, cohesion, marked_as, occurrence_id,
    song_id, first_note, last_note, distance, is_prototype, is_added, transformation, note_ids
from (from motifs where $1::varchar[] is null or list_contains($1, family)) as motifs
left join (select cluster_id as motif_id, segment_id, note_ids from clusters where note_ids is not null) using (motif_id, segment_id)
order by family, rank, song_id, first_note, last_note;
