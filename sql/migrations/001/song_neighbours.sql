-- A row a song and one of the songs most like it, whatever their keys and note values.
create table song_neighbours (
    song_id varchar not null, -- The melody.
    neighbour_id varchar not null, -- A melody of another piece.
    rank integer not null, -- 1 is the nearest.
    similarity float not null -- From 0 to 1.
);
