-- Each tempo belongs to a piece, says something, and is alone at its onset.
select piece_id, onset
from tempos
group by all
having
    count(*) > 1
    or count(quarters_per_minute) + count(words) = 0
    or piece_id not in (select piece_id from songs);
