-- A row a `formulas`, `compare` or `discover` run, with a sentence that says what made its result.
create or replace view citations as
with described as (
    select
        run_id, stage, finished_at,
        versions ->> 'patstore' as version,
        coalesce(
            parameters ->> 'command',
            concat_ws(' ', stage, '--pipeline ' || pipeline, '--top ' || (parameters ->> 'top'))
        ) as command,
        parameters ->> 'model' as model,
        parameters ->> 'method' as method,
        parameters -> 'selection' as selection
    from runs
    where stage in ('formulas', 'compare', 'discover')
)

select
    run_id, -- The run. `runs.parameters` has all its settings.
    stage, -- formulas, compare or discover.
    version, -- patstore's.
    command, -- The command, with its selection and settings.
    model, -- The model's name. Null for `formulas` and `compare`, which use none.
    selection ->> 'digest' as digest, -- Of the selected songs' ids, notes, keys, families and groups.
    concat_ws(
        ', ', 'patstore ' || version, '`' || command || '`', 'method ' || method, coalesce('model ' || model, 'no model'),
        'songs: ' || (selection ->> 'songs'), 'families: ' || (selection ->> 'families'),
        'digest ' || (selection ->> 'digest'), format('run {} of {}.', run_id, strftime(finished_at, '%Y-%m-%d'))
    ) as citation -- All of this in a sentence.
from described;
