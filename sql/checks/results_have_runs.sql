-- Each result comes from a run in the ledger.
select relation, run_id
from (
    select 'builds' as relation, run_id from builds
    union select 'models', run_id from models
    union select 'losses', run_id from losses
    union select 'discoveries', run_id from discoveries
    union select 'embeddings', run_id from embeddings
    union select 'clusters', run_id from clusters
    union select 'metrics', run_id from metrics
    union select 'formulas', run_id from formulas
    union select 'aligned_notes', run_id from aligned_notes
)
anti join runs using (run_id);
