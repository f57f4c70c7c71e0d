-- A formula's counts are those of its stored occurrences, which lie in stored songs.
with stored as (
    select formula_id, song_group, count(*) as occurrences, count(distinct song_id) as songs
    from formula_occurrences
    join songs using (song_id)
    where last_note < note_count
    group by all
)

select formulas.formula_id, group_name
from formulas
left join stored on stored.formula_id = formulas.formula_id and song_group is not distinct from group_name
where occurrences is distinct from occurrence_count or songs is distinct from song_count;
