-- Each bar belongs to a song, once.
select song_id, bar_index
from bars
group by all
having count(*) > 1 or song_id not in (select song_id from songs);
