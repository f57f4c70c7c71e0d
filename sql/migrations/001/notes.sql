-- A row a sounding note: ties are merged, and rests and grace notes left out. Times are quarter notes.
create table notes (
    song_id varchar not null, -- The melody.
    note_index integer not null, -- Its place in the melody, from 0.
    onset double not null, -- From the start of the score, pickup included.
    duration double not null, -- How long it sounds.
    pitch smallint not null, -- Sounding MIDI pitch; 60 is middle C.
    spelling varchar, -- Such as F#4 or Bb3. Null where the file doesn't spell.
    bar integer, -- The score's bar number; a pickup is bar 0. Null where the file has no bars.
    beat double, -- The beat in the bar, from 1. Null without a meter.
    beat_strength double not null, -- 1 on a downbeat, less on weaker places, 0 without a meter.
    phrase integer not null, -- The phrase, from 0. A fermata ends one.
    fermata boolean not null, -- Whether it, or a rest straight after it, has a fermata.
    lyric varchar -- Its syllable.
);
