-- A row a stated clef or change of clef. A tune of one line that has only the treble clef has none.
create table clefs (
    piece_id varchar not null, -- The piece.
    staff integer not null, -- As in `piece_notes`.
    onset double not null, -- In quarter notes, as in `piece_notes`.
    clef varchar not null -- Shape, line from the bottom, and any octaves by which it is displaced: G2, C3, F4, G2-1.
);
