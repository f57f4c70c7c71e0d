-- The occurrences of motifs in one piece, with the times at which each begins and ends.
select motifs.*, opening.onset, closing.onset + closing.duration as "end"
from motifs
join songs using (song_id)
join notes as opening on opening.song_id = motifs.song_id and opening.note_index = first_note
join notes as closing on closing.song_id = motifs.song_id and closing.note_index = last_note
where piece_id = $1;
