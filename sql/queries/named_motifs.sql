-- The occurrences of the motifs that have one of the names $1, their own or a marked pattern's. Prototypes come first.
select song_id, first_note, last_note, is_prototype
from motifs
where list_contains($1, name) or list_contains($1, marked_as)
order by not is_prototype, rank, family, distance, song_id, first_note, last_note;
