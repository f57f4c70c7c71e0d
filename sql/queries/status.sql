-- What `patstore status` prints, as one row.
with attached as materialized (
    select family, pattern, label, segment_id from attached_annotations
)

select
    (select count(*) from songs) as songs,
    (select count(distinct family) from songs) as families,
    (select count(*) from notes) as notes,
    (select count(distinct (family, pattern, label)) from attached where label in ('significant', 'trivial')) as "annotated patterns",
    (select count(*) from (select distinct * from attached where label in ('significant', 'trivial'))) as "annotated occurrences",
    (select count(*) from segments) as segments,
    (select count(*) from mined_occurrences where pipeline = $pipeline) as "SIARCT-C occurrences",
    (select count(*) from motif_facts join newest_discoveries using (family, run_id)) as motifs,
    (select count(*) from songs where family is null) as ungrouped,
    (
        select count(distinct family) from songs
        where family not in (select family from newest_discoveries where pipeline = $pipeline)
    ) as undiscovered,
    (select count(*) from newest_discoveries where pipeline = $pipeline and model != $model) as by_other_models,
    (select count(*) from ingest_failures) as failures,
    (select count(*) from detached_annotations) as detached,
    (
        select max_by(format('{} {} at {} UTC', stage, run_id, strftime(finished_at, '%Y-%m-%d %H:%M')), run_id)
        from runs
    ) as last_run;
