-- A row a close variant of a row of `formulas`: one note is changed, added or left out. It is counted apart.
create table formula_variants (
    formula_id integer not null, -- The formula.
    group_name varchar, -- The group in which it is counted.
    variant_id integer not null, -- The variant. No formula has the same id, unless it is the same figure.
    name varchar not null, -- As in `formulas`.
    definition varchar not null, -- As in `formulas`.
    note_count integer not null, -- How many notes it has.
    degrees varchar, -- As in `formulas`.
    occurrence_count integer not null, -- How often it occurs in the group.
    song_count integer not null, -- How many of the group's songs have it.
    family_count integer not null -- How many families those songs are of.
);
