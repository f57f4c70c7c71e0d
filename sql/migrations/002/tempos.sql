-- A row a place where a piece's file states a tempo that differs from the one in force.
create table tempos (
    piece_id varchar not null, -- The piece.
    onset double not null, -- In quarter notes, as in `piece_notes`.
    quarters_per_minute double, -- Whatever beat the file counts in. Null where it gives only words.
    words varchar -- Such as Allegro moderato. Null where it gives only a number.
);
