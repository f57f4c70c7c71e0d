-- An aligned song is in its family, and has each of its notes in a column of its own.
select aligned.family, song_id
from (select family, song_id, count(distinct column_index) as note_count from aligned_notes group by all) as aligned
anti join songs using (family, song_id, note_count);
