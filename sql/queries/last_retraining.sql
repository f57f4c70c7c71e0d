-- The model and runs of a `retrain`, which start together, if it found the newest motifs and earlier ones remain.
select name, trained.run_id, ranked.run_id
from models
join runs as trained using (run_id)
join runs as ranked on ranked.stage = 'discover' and ranked.started_at = trained.started_at
where ranked.run_id = (select max(run_id) from discoveries)
    and ranked.run_id > (select min(run_id) from discoveries);
