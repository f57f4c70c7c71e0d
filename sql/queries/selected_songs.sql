-- What `formulas` and `compare` read of each song in `chosen`, which gives its group.
select
    song_id, piece_id, family, group_name, has_rhythm, note_count, notes_digest, song_tonics.tonic,
    (7 * fifths_of(coalesce(song_tonics.tonic, 'C')) + 130) % 12 as tonic_pitch
from chosen
join songs using (song_id)
join song_tonics using (song_id)
order by song_id;
