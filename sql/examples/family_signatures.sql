-- Which motifs mark their family out: in most of its songs, and rare in the model's background?
select family, name, song_count / family_size as share_here, share_elsewhere
from motifs
where is_prototype and song_count / family_size >= 0.6 and share_elsewhere < 0.1
order by share_here desc, family, rank;
