-- The voices of a piece are in one family.
select piece_id, list(distinct family) as families
from songs
group by piece_id
having count(distinct family) > 1;
