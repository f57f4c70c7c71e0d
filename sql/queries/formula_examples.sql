-- Up to $1 occurrences of each row of `formulas` in its own group, a family at a time, in an order as good as random.
with placed as (
    select
        formula_id, song_group as group_name, song_id, first_note, last_note,
        row_number() over (partition by formula_id, song_group, family order by md5(song_id), first_note) as turn
    from formula_occurrences
    join songs using (song_id)
    semi join chosen using (family)
)

select formula_id, group_name, placed.song_id, first_note, last_note, rtrim(note_name, '-0123456789') as first_name
from placed
join notes on notes.song_id = placed.song_id and note_index = first_note
qualify row_number() over (partition by formula_id, group_name order by turn, md5(placed.song_id)) <= $1
order by formula_id, group_name, turn, md5(placed.song_id);
