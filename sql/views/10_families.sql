-- A row a tune family.
create or replace view families as
select
    family, -- Its name.
    count(*)::integer as song_count, -- How many melodies it has.
    count(distinct piece_id)::integer as piece_count, -- How many pieces; 1 makes it a single piece.
    sum(note_count)::integer as note_count, -- How many notes.
    bool_or(family_source = 'inferred') as inferred -- Whether it was grouped by similarity, not given.
from songs
where family is not null
group by family;
