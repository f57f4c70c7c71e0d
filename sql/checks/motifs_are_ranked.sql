-- A family's motifs are ranked from 1, each with one prototype, in a recorded discovery.
with prototypes as (
    select cluster_id as motif_id, count_if(is_prototype) as prototypes from clusters group by cluster_id
)

select run_id, family, motif_id, rank
from motif_facts
left join prototypes using (motif_id)
left join discoveries using (run_id, family)
qualify
    prototypes is distinct from 1
    or signature is null
    or rank != row_number() over (partition by run_id, family order by rank);
