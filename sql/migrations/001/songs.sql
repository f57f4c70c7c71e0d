-- A row a melody: a tune, or one voice of a piece.
create sequence song_keys;

create table songs (
    song_id varchar primary key, -- The file's stem, with a suffix where needed. It never changes.
    piece_id varchar not null, -- Shared by the voices of one piece.
    family varchar, -- The tune family. Null until `build` infers one for a song that was given none.
    family_source varchar, -- Where the family came from: table, layout, folder, file or inferred.
    title varchar, -- The title in the file.
    source varchar not null, -- The file that it was read from.
    place varchar, -- Which of the file's tunes it is, such as X:12.
    voice varchar, -- The name of the part or voice.
    metadata json, -- Other facts in the file's header, such as the composer.
    remarks json, -- What was reduced or dropped in reading its piece, and how often.
    note_count integer not null, -- The number of notes.
    notes_digest varchar not null, -- Digest of the notes and bars, to tell when a score has changed.
    song_key integer not null -- Leads its segments' ids. Changed notes get a new key, and none is used twice.
);
