-- A row a bar. With `notes`, it is enough to engrave a song whose file is gone.
create table bars (
    song_id varchar not null, -- The melody.
    bar_index integer not null, -- Its place in the melody, from 0.
    bar integer, -- The score's number, which can repeat; a pickup is bar 0.
    onset double not null, -- Its start, in quarter notes.
    length double not null, -- Its length as written, in quarter notes.
    meter varchar, -- Such as 6/8. Null where the file states none.
    key_sharps tinyint, -- Sharps in the key signature; flats are negative.
    mode varchar -- Such as major or dorian, where the file states it.
);
