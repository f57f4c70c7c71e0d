-- A row a motif that a `discover` run returned, with the facts that explain it.
create sequence motif_ids;

create table motif_facts (
    run_id integer not null, -- The discover run.
    motif_id integer not null, -- Never used twice in a warehouse.
    family varchar not null, -- The family.
    rank integer not null, -- Its place in the family's list, from 1.
    score float not null, -- How strongly it is recommended, from 0 to 1.
    name varchar not null, -- The prototype's notes.
    song_count integer not null, -- How many of the family's songs have it.
    family_size integer not null, -- How many songs the family has.
    share_elsewhere float, -- Share of the model's background songs that have the prototype's intervals.
    phrase_position varchar not null -- Where most occurrences sit: opening, middle, ending or whole phrase.
);
