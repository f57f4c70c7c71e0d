-- The variants of a formula in a group, the commonest first, each with one of its occurrences there.
select formula_variants.*, song_id, first_note, last_note
from formula_variants
join formula_variant_occurrences using (variant_id)
where formula_id = $1 and group_name is not distinct from $2 and song_group is not distinct from $2
qualify row_number() over (partition by variant_id order by md5(song_id), first_note) = 1
order by song_count desc, variant_id;
