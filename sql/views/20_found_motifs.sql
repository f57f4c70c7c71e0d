-- A row an occurrence in each family's newest `discover` result, less rejected ones. `motifs` adds the marks.
create or replace view found_motifs as
select
    family, -- The family.
    motif_id, -- The motif.
    segment_id, -- The occurrence.
    distance, -- Its distance from the prototype.
    is_prototype, -- Whether `discover` chose it as the prototype.
    transformation, -- As in `motifs`.
    transposition -- As in `motifs`.
from motif_facts
semi join newest_discoveries using (family, run_id)
join clusters on cluster_id = motif_id
anti join (select segment_id from attached_annotations where label = 'rejected') using (segment_id);
