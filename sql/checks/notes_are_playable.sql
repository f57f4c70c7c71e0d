-- Notes have a MIDI pitch, a positive duration and a beat strength from 0 to 1, and follow each other in time.
select song_id, note_index, onset, duration, pitch
from notes
qualify
    pitch not between 0 and 127
    or not (duration > 0 and isfinite(duration) and onset >= 0 and isfinite(onset))
    or beat_strength not between 0 and 1
    or onset <= lag(onset) over (partition by song_id order by note_index);
