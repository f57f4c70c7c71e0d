-- The occurrences of motifs in one piece, with the times at which each begins and ends.
select motifs.*, onset, end_onset as "end"
from motifs
join motif_places using (occurrence_id)
where piece_id = $1;
