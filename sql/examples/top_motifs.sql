-- What is each family's leading motif, and in how many of its songs is it?
select family, name, score, song_count, family_size, phrase_position
from motifs
where rank = 1 and is_prototype
order by family;
