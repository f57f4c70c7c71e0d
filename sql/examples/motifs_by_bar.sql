-- Where in the scores is each motif, by bar and beat, and with which notes?
select motifs.family, motifs.rank, song_id, notes.bar, notes.beat, spell_segment(segment_id) as notes
from motifs
join notes using (song_id)
where notes.note_index = motifs.first_note
order by all;
