-- Each clef is on a staff that has notes, and is alone at its onset.
select piece_id, staff, onset
from clefs
anti join piece_notes using (piece_id, staff)
union
select piece_id, staff, onset
from clefs
group by all
having count(*) > 1;
