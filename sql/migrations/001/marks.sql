-- A row a mark that hasn't been undone. Its passages are in `annotations`, under its `mark_id`.
create table marks (
    mark_id integer primary key, -- The run that made it.
    action varchar not null, -- significant or trivial for a motif; remove, add or new for a passage.
    family varchar not null, -- The family, as it was called then.
    pattern varchar not null, -- The pattern's name in `annotations`.
    description varchar not null -- What was done, as a sentence.
);
