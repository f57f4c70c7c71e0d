-- Which song is most like each song, and is it of the same family?
select
    songs.song_id,
    neighbour_id,
    similarity,
    songs.family = neighbours.family as same_family
from song_neighbours
join songs using (song_id)
join songs as neighbours on neighbours.song_id = neighbour_id
where rank = 1
order by same_family, similarity desc, songs.song_id;
